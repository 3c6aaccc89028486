/* The files of --symbols, and where the kernel's images lie as it unpacks and moves itself. */
#include <string.h>

#include "sim/board/malta.h"
#include "sim/linux/elf_file.h"

enum {
    LEAST_PACKED_BYTES = 1 << 20,
    PAYLOAD_PER_CODE_BYTE = 8,
    MOST_LIST_BYTES = 128 << 20,
    KERNEL_ALIGNMENT = 0x10000, /* Linux moves itself by a multiple of this */
};

static const guest_addr ADDRESSES_END = (guest_addr)1 << 32;

static struct image *const *images_of(const struct board *board, size_t *count)
{
    return machine_images(board->machine, count);
}

/* A program for user mode is placed when it is recognized; see programs.h. */
static void place_whole(struct board *board, struct image *image, guest_addr bias)
{
    struct extent code = image_code_after(image, 0);
    if (code.end && code.end <= KSEG0)
        return;
    for (struct extent part = {0}; (part = image_extent_after(image, part.end)).end;)
        if (part.start + bias < ADDRESSES_END)
            machine_place_image(board->machine,
                                &(struct placement){part.start + bias,
                                                    MIN(part.end + bias, ADDRESSES_END), bias,
                                                    image});
}

static void place_nameless_kernel(struct board *board)
{
    struct image *kernel = images_of(board, &(size_t){0})[IMAGE_KERNEL];
    machine_place_image(board->machine, &(struct placement){KSEG0, ADDRESSES_END, 0, kernel});
}

/* Where the program lies, if it is such as vmlinuz: a little code without names, and a payload. */
static bool find_packed(const struct board *board, struct placement *found)
{
    struct image *program = images_of(board, &(size_t){0})[IMAGE_PROGRAM];
    struct extent code = image_code_after(program, 0), whole = image_extent_after(program, 0);
    size_t count, symbols;
    image_symbols(program, &symbols);
    const struct placement *placements = machine_placements(board->machine, &count);
    for (size_t i = 0; i < count && code.end && !symbols; i++) {
        *found = placements[i];
        uint64_t size = found->end - found->start;
        if (found->image == program && size >= LEAST_PACKED_BYTES &&
            size / PAYLOAD_PER_CODE_BYTE > whole.end - whole.start)
            return true;
    }
    return false;
}

/* Linux starts at the first of these, and after moving itself goes on at the second. */
static bool find_bias(struct image *image, guest_addr pc, guest_addr *bias)
{
    size_t count;
    const struct symbol *symbols = image_symbols(image, &count);
    for (size_t i = 0; i < count; i++) {
        if ((pc - symbols[i].address) % KERNEL_ALIGNMENT == 0 &&
            (!strcmp(symbols[i].name, "kernel_entry") ||
             !strcmp(symbols[i].name, "start_kernel"))) {
            *bias = pc - symbols[i].address;
            return true;
        }
    }
    return false;
}

/* Both happen before the kernel's first exception. */
void symbols_meet_code(struct board *board, guest_addr pc)
{
    size_t count;
    struct image *const *images = images_of(board, &count);
    if (board->state.diversions || count <= IMAGE_KERNEL || pc < KSEG0)
        return;
    struct placement packed;
    bool has_moved =
        !image_word_at(images[IMAGE_PROGRAM], pc, &(uint32_t){0}) && find_packed(board, &packed);
    guest_addr bias = 0;
    if (has_moved || machine_place_of(board->machine, pc).image == images[IMAGE_KERNEL])
        for (size_t i = IMAGE_PROGRAM; i < count; i++)
            has_moved |= find_bias(images[i], pc, &bias);
    if (!has_moved)
        return;
    place_nameless_kernel(board);
    for (size_t i = IMAGE_PROGRAM; i < count; i++) {
        guest_addr own = 0;
        if (find_bias(images[i], pc, &own) || i >= IMAGE_FIRST_GIVEN)
            place_whole(board, images[i], own);
    }
}

/* Reading. */

static struct image *read_elf(const struct board *board, int fd, const char *path,
                              struct error *error)
{
    struct elf_file elf = {0};
    bool suits = elf_file_read(&elf, fd, path, error);
    if (suits && (elf.header.e_machine != EM_MIPS || elf.header.e_ident[EI_CLASS] != ELFCLASS32 ||
                  elf.big_endian != board->big_endian))
        suits = elf_file_refuse(&elf, error,
                                "is not for 32-bit %s-endian MIPS, as this board is; leave it out "
                                "of --symbols",
                                board->big_endian ? "big" : "little");
    elf_file_clear(&elf);
    return suits ? image_create_from_elf(machine_isa(board->machine), fd, path, error) : NULL;
}

static struct image *read_symbols(const struct board *board, const char *path, struct error *error)
{
    uint64_t size = 0;
    int fd = board_open_file(path, "a symbol list or an ELF file", &size, error);
    FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
    if (!file)
        return NULL;
    struct image *image = NULL;
    if (board_is_elf(fd))
        image = read_elf(board, fd, path, error);
    else if (size <= MOST_LIST_BYTES)
        image = image_create_from_symbol_list(machine_isa(board->machine), file, path, error);
    else
        error_set(error,
                  "%s is no ELF file, and a list of symbols has at most %d MB; keep only the lines "
                  "that name symbols",
                  path, MOST_LIST_BYTES >> 20);
    fclose(file);
    return image;
}

bool symbols_load(struct board *board, const struct board_options *options, struct error *error)
{
    struct machine *machine = board->machine;
    size_t count;
    const struct placement *loaded = machine_placements(machine, &count);
    struct placement *own = alloc_copy(loaded, count * sizeof *loaded), packed;
    machine_add_image(machine, image_create_anonymous(machine_isa(machine), "[kernel]"));
    place_nameless_kernel(board);
    for (size_t i = 0; i < count; i++)
        machine_place_image(machine, &own[i]);
    free(own);

    bool is_packed = find_packed(board, &packed);
    for (size_t i = 0; i < options->symbol_file_count; i++) {
        struct image *image = read_symbols(board, options->symbol_files[i], error);
        if (!image) {
            error->kind = ERROR_GENERAL;
            return false;
        }
        machine_add_image(machine, image);
        place_whole(board, image, 0);
    }
    if (is_packed)
        machine_place_image(machine, &packed);
    return true;
}
