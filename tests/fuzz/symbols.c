/* Lists of symbols, as in System.map and /proc/kallsyms. */
#include "tests/fuzz/support/fuzz.h"
#include "tests/fuzz/support/scene.h"

/* A board takes far longer than all else, so only some sizes of input get one. */
enum { SIZES_PER_BOARD = 64 };

static void check_image(struct image *image)
{
    size_t count;
    const struct symbol *symbols = image_symbols(image, &count);
    for (const struct symbol *symbol = symbols; symbol < symbols + count; symbol++) {
        const struct procedure *procedure = image_procedure_at(image, symbol->address);
        assert(procedure->start <= symbol->address && symbol->address < procedure->end);
        assert(image_symbol_at(image, symbol->address)->address == symbol->address);
        assert(symbol_name_matches(symbol->name, symbol->name));
        procedure_is_named(procedure, symbols->name);
    }
    for (struct extent part = {0}; (part = image_extent_after(image, part.end)).end;)
        assert(part.start < part.end);
    scene_check_encoding(image);
}

static void use_on_board(void)
{
    scene_bring("firmware");
    FUZZ_QSIM("--engine=interp", "--machine=malta", "--memory=4M", "--max-events=300", "--batch",
              "--symbols=map", "--trace=trace", "--profile=profile", "-ex", "break start_kernel",
              "-ex", "stepi 300", "-ex", "backtrace", "-ex", "x/4i $pc", "-ex", "print name", "-ex",
              "info maps", "firmware");
    FUZZ_QSIM("report", "profile");
    FUZZ_QSIM("dump", "--count=20", "trace");
}

void fuzz_one(const uint8_t *data, size_t size)
{
    fuzz_write_file("map", data, size);
    FILE *file = fopen("map", "r");
    struct image *image =
        image_create_from_symbol_list(isa_find("mips32el"), file, "map", &(struct error){0});
    fclose(file);
    if (image)
        check_image(image);
    if (image && size % SIZES_PER_BOARD == 0)
        use_on_board();
    image_destroy(image);
}
