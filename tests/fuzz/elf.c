/* ELF files. The last byte of the header's padding chooses who reads one. */
#include <elf.h>
#include <fcntl.h>
#include <unistd.h>

#include "sim/debug.h"
#include "tests/fuzz/support/elf_fields.h"
#include "tests/fuzz/support/fuzz.h"
#include "tests/fuzz/support/scene.h"

enum { MOST_ADDRESSES = 512, MOST_TYPE_DEPTH = 3, MOST_MEMBERS = 8 };

/* An image's tables, and its DWARF. Every register and word has some value. */

static bool read_register(struct activation *self, unsigned number, unsigned size, uint64_t *value)
{
    *value = self->address * number + size;
    return true;
}

static bool read_memory(struct activation *self, guest_addr address, unsigned size, uint64_t *value)
{
    return read_register(self, (unsigned)address, size, value);
}

static bool find_address(struct activation *self, guest_addr *address)
{
    return read_register(self, 1, 0, address);
}

static bool read_argument(struct activation *self, unsigned number, uint64_t *value)
{
    return read_register(self, number, 0, value);
}

static void ask_of_type(const struct data_type *type, unsigned depth)
{
    free(data_type_spell(type, 1));
    size_t count;
    const struct data_member *members = data_type_members(type, &count);
    for (size_t i = 0; depth < MOST_TYPE_DEPTH && i < MIN(count, MOST_MEMBERS); i++)
        ask_of_type(members[i].type, depth + 1);
}

static void ask_of_address(struct image *image, guest_addr address)
{
    struct source_line line;
    const struct procedure *procedure = image_procedure_at(image, address);
    image_symbol_at(image, address);
    image_line_at(image, address, &line);
    image_unwind_rules(image, address, &(struct unwind_rules){0});
    struct debug *debug = image_debug(image);
    if (!debug || !image_statement_at(image, address, &line))
        return;
    guest_addr *addresses;
    image_find_line(image, &line, &addresses);
    free(addresses);

    struct activation activation = {
        address, 0, read_register, read_memory, find_address, find_address, read_argument};
    debug_passed_value(debug, &activation, procedure, 0, image_isa(image)->result, &(uint64_t){0});
    size_t inlined, count;
    debug_inlined_at(debug, address, &inlined);
    for (size_t level = 0; level <= inlined; level++) {
        const struct variable *variables = debug_locals_at(debug, address, level, &count);
        for (size_t i = 0; i < MIN(count, MOST_MEMBERS); i++) {
            struct whereabouts where;
            debug_locate(&variables[i], &activation, &where);
            ask_of_type(where.type, 1);
        }
    }
}

static void ask_of_symbols(struct image *image)
{
    size_t count;
    const struct symbol *symbols = image_symbols(image, &count);
    struct debug *debug = image_debug(image);
    for (size_t i = 0; i < MIN(count, MOST_ADDRESSES); i++) {
        struct debug_context context = {symbols[i].address, symbols[count - 1 - i].name};
        symbol_name_matches(symbols[i].name, context.function);
        if (debug)
            debug_find_global(debug, symbols[i].name, &context, &(struct variable){0});
    }
    const struct data_type *type =
        debug ? debug_find_type(debug, "node_t", &(struct debug_context){0}) : NULL;
    if (type)
        ask_of_type(type, 0);
}

static void read_as_image(const uint8_t *header)
{
    static const char *const isas[2][2] = {{"mips32el", "mips32eb"}, {"alpha", "mips64eb"}};
    const char *isa = isas[header[EI_CLASS] == ELFCLASS64][header[EI_DATA] == ELFDATA2MSB];
    int fd = open("file", O_RDONLY);
    struct image *image = image_create_from_elf(isa_find(isa), fd, "file", &(struct error){0});
    if (image) {
        image_find_debug_file(image, fd, ".");
        guest_addr address = 0;
        for (int i = 0; i < MOST_ADDRESSES && image_code_after(image, address).end; i++) {
            address = image_code_after(image, address).start;
            ask_of_address(image, address);
            address += INSN_BYTES;
        }
        ask_of_symbols(image);
        scene_check_encoding(image);
    }
    image_destroy(image);
    close(fd);
}

/* The commands that read one. */

#define LOOK_AROUND                                                                         \
    "--max-events", SCENE_MOST_EVENTS, "--engine=interp", "--batch", "--profile=profile",   \
        "--trace=trace", "-ex", "break leaf", "-ex", "continue", "-ex", "backtrace", "-ex", \
        "info args", "-ex", "up 2", "-ex", "info locals", "-ex", "print *head.next", "-ex", \
        "print text", "-ex", "print wide", "-ex", "list", "-ex", "next", "-ex", "finish"

static void run_as_program(const uint8_t *header)
{
    (void)header;
    scene_bring("loader");
    FUZZ_QSIM(LOOK_AROUND, "--sysroot=.", "file");
}

static void run_on_board(const uint8_t *header)
{
    (void)header;
    FUZZ_QSIM(LOOK_AROUND, "--machine=malta", "--memory=4M", "--symbols=file", "file");
}

static void rewrite(const uint8_t *header)
{
    static const char *const counters[] = {"quick", "slow", "calls"};
    FUZZ_QSIM("rewrite", "file", "-o", "out", "--counters",
              counters[header[EI_PAD] % COUNT_OF(counters)]);
}

void fuzz_one(const uint8_t *data, size_t size)
{
    enum { PATIENCE = 2000 };
    /* In the order of seeds/elf.py. */
    static void (*const readers[])(const uint8_t *) = {read_as_image, run_as_program, run_on_board,
                                                       rewrite};
    if (size < EI_NIDENT)
        return;
    fuzz_write_file("file", data, size);
    fuzz_keep_pressing_ctrl_c(PATIENCE);
    readers[data[EI_NIDENT - 1] % COUNT_OF(readers)](data);
}

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
{
    enum { TURNS_PER_BLIND_ONE = 8 };
    return seed % TURNS_PER_BLIND_ONE && elf_fields_mutate(data, size, seed)
               ? size
               : LLVMFuzzerMutate(data, size, most);
}
