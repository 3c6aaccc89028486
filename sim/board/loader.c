/* The boot loader. It leaves memory and registers as the Malta's own, YAMON, does. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sim/base/random.h"
#include "sim/board/malta.h"
#include "sim/board/raw_image.h"
#include "sim/linux/elf_file.h"

enum {
    WORD_BYTES = sizeof(uint32_t),
    REVISION_OFFSET = 0x10,      /* in the boot flash */
    REVISION = 0x420,            /* a CoreLV card, which has a GT-64120 */
    ARGUMENTS_START = 0x2000,    /* unless the program lies there */
    STACK_BYTES = 0x1000,        /* below the arguments */
    STACK_ARGUMENT_BYTES = 0x40, /* that a callee may use above the stack pointer */
    ARGUMENT_COUNT = 2,
    MOST_APPEND_BYTES = 4000,
    INITRD_ALIGNMENT = 0x10000, /* the largest page that Linux may use */
};

struct loader {
    const struct board_options *options;
    struct board *board;
    struct memory *memory;
    uint32_t low_ram;
    uint32_t start, end; /* what the program takes of it */
    uint32_t initrd_start, initrd_bytes;
};

int board_open_file(const char *path, const char *what, uint64_t *size, struct error *error)
{
    struct stat status;
    int fd = open(path, O_RDONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0) {
        error_set_kind(error, errno == ENOENT ? ERROR_NOT_FOUND : ERROR_CANNOT_RUN,
                       "cannot read %s: %s; give the path of %s", path, strerror(errno), what);
    } else if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) || !status.st_size) {
        error_set_kind(error, ERROR_CANNOT_RUN, "%s is empty or no plain file; give the path of %s",
                       path, what);
        close(fd);
        fd = -1;
    } else {
        *size = (uint64_t)status.st_size;
    }
    return fd;
}

bool board_is_elf(int fd)
{
    char magic[SELFMAG] = "";
    return pread(fd, magic, SELFMAG, 0) == SELFMAG && !memcmp(magic, ELFMAG, SELFMAG);
}

static bool copy_in(struct loader *loader, int fd, const char *path, uint64_t offset,
                    uint32_t place, uint64_t size, struct error *error)
{
    uint8_t *bytes = alloc_resize(NULL, size + 1, 1);
    bool whole = pread(fd, bytes, size, (off_t)offset) == (ssize_t)size;
    if (whole)
        memory_poke(loader->memory, place, bytes, size);
    free(bytes);
    return whole || error_set_kind(error, ERROR_CANNOT_RUN, "cannot read all of %s", path);
}

/* The program. */

static bool load_raw(struct loader *loader, int fd, uint64_t size, struct error *error)
{
    const char *path = loader->options->path;
    size_t taken = MIN(size, FLASH_BYTES);
    if (!copy_in(loader, fd, path, 0, FLASH_IN_MEMORY, taken, error))
        return false;
    const uint8_t *bytes = memory_view(loader->memory, FLASH_IN_MEMORY, taken, 0);
    if (!raw_image_check(path, bytes, taken, error))
        return false;
    if (size > FLASH_BYTES)
        return error_set_kind(error, ERROR_CANNOT_RUN,
                              "%s is no ELF file, and is too large for the boot flash of %d MB; "
                              "give a kernel as an ELF file, such as vmlinux",
                              path, FLASH_BYTES >> 20);
    struct machine *machine = loader->board->machine;
    bool big_endian = loader->board->big_endian;
    if (raw_image_looks_swapped(bytes, taken, big_endian))
        machine_notice(machine, "%s looks like %s-endian code; if it is, use --machine %s", path,
                       big_endian ? "little" : "big", big_endian ? "malta" : "malta-be");
    struct image *image = image_create_anonymous(machine_isa(machine), path);
    uint32_t start = KSEG1 + BOOT_FLASH_START;
    machine_add_image(machine, image);
    machine_place_image(machine, &(struct placement){start, start + size, 0, image});
    machine_set_pc(machine, start);
    return true;
}

static uint32_t physical_of(uint64_t linked)
{
    uint32_t address = (uint32_t)linked;
    return address >= KSEG0 && address < KSEG2 ? address % KSEG_BYTES : address;
}

/* Firmware copies its variables from the flash to RAM, and those that start as zero are only there.
 */
static uint64_t stored_bytes(const struct board *board, const GElf_Phdr *segment)
{
    uint32_t place, physical = physical_of(segment->p_paddr);
    bool is_copied = physical != physical_of(segment->p_vaddr) &&
                     bus_find_memory(board, physical, &place) && place >= FLASH_IN_MEMORY;
    return is_copied ? segment->p_filesz : segment->p_memsz;
}

static bool load_segment(struct loader *loader, const struct elf_file *elf,
                         const GElf_Phdr *segment, struct error *error)
{
    uint32_t first, last, physical = physical_of(segment->p_paddr);
    uint64_t size = stored_bytes(loader->board, segment);
    if (!size)
        return true;
    if (!bus_find_memory(loader->board, physical, &first) ||
        !bus_find_memory(loader->board, physical + (uint32_t)size - 1, &last) || last < first ||
        last - first != size - 1 || (first < FLASH_IN_MEMORY) != (last < FLASH_IN_MEMORY))
        return elf_file_refuse(elf, error,
                               "has %" PRIu64 " bytes at 0x%08" PRIx64
                               ", which is outside the board's %" PRIu32
                               " MB of RAM and its flash; raise --memory, or link it elsewhere",
                               size, segment->p_paddr, loader->board->ram_bytes >> 20);
    if (first < loader->low_ram) {
        loader->start = MIN(loader->start, first);
        loader->end = MAX(loader->end, last + 1);
    }
    return copy_in(loader, elf->fd, elf->path, segment->p_offset, first, segment->p_filesz, error);
}

static bool load_elf(struct loader *loader, const struct elf_file *elf, struct error *error)
{
    struct machine *machine = loader->board->machine;
    struct image *image = image_create_from_elf(machine_isa(machine), elf->fd, elf->path, error);
    if (!image) {
        error->kind = ERROR_CANNOT_RUN;
        return false;
    }
    machine_add_image(machine, image);
    ARRAY_EACH (segment, elf->segments) {
        if (segment->p_type != PT_LOAD)
            continue;
        if (!load_segment(loader, elf, segment, error))
            return false;
        machine_place_image(
            machine,
            &(struct placement){segment->p_vaddr, segment->p_vaddr + segment->p_memsz, 0, image});
    }
    machine_set_pc(machine, elf->header.e_entry);
    return true;
}

static bool check_elf(const struct elf_file *elf, bool must_be_big_endian, struct error *error)
{
    if (elf->header.e_machine != EM_MIPS || elf->header.e_ident[EI_CLASS] != ELFCLASS32)
        return elf_file_refuse(elf, error,
                               "is not for 32-bit MIPS, which is what the Malta board has; for "
                               "Linux, take the 4kc-malta kernel");
    if (elf_file_segment(elf, PT_INTERP))
        return elf_file_refuse(elf, error,
                               "is a Linux program, not a kernel or firmware; leave out --machine");
    if (must_be_big_endian && !elf->big_endian)
        return elf_file_refuse(elf, error, "is little-endian; use --machine malta");
    return true;
}

/* Whether code that starts in the flash has no jump early enough to pass the revision. */
static bool runs_through_revision(const struct loader *loader)
{
    struct machine *machine = loader->board->machine;
    const struct isa *isa = machine_isa(machine);
    uint32_t start = (uint32_t)machine_cpu(machine)->pc, place;
    if (!bus_find_memory(loader->board, physical_of(start), &place) || place != FLASH_IN_MEMORY)
        return false;
    for (unsigned offset = 0; offset + INSN_BYTES < REVISION_OFFSET; offset += INSN_BYTES) {
        struct insn insn;
        isa->decode(isa, (uint32_t)memory_glance(loader->memory, place + offset, INSN_BYTES),
                    start + offset, &insn);
        if (insn.flow == FLOW_JUMP && !(insn.flags & INSN_CONDITIONAL))
            return false;
    }
    return true;
}

/* The revision register hides a word of the flash, unless the program has put something there,
 * which may be a `nop`. */
static void write_revision(struct loader *loader)
{
    uint64_t old = 0;
    uint8_t bytes[WORD_BYTES];
    bytes_store(bytes, WORD_BYTES, loader->board->big_endian, REVISION);
    memory_load(loader->memory, FLASH_IN_MEMORY + REVISION_OFFSET, WORD_BYTES, &old);
    if (!old && !runs_through_revision(loader))
        memory_poke(loader->memory, FLASH_IN_MEMORY + REVISION_OFFSET, bytes, WORD_BYTES);
}

/* What the program is given. */

/* It goes at the top, since a kernel unpacks and moves itself below. */
static bool load_initrd(struct loader *loader, struct error *error)
{
    const char *path = loader->options->initrd;
    uint64_t size = 0;
    int fd = board_open_file(path, "an initramfs", &size, error);
    bool loaded = fd >= 0;
    /* One unit stays free above it, one may go to its alignment, and one to the arguments. */
    if (loaded && loader->end + size + (uint64_t)3 * INITRD_ALIGNMENT > loader->low_ram)
        loaded = error_set(error,
                           "%s does not fit above the kernel in the first %" PRIu32
                           " MB of RAM; raise --memory, up to 256M, or make it smaller",
                           path, loader->low_ram >> 20);
    loader->initrd_bytes = (uint32_t)size;
    loader->initrd_start =
        ((loader->low_ram - (uint32_t)size) & -INITRD_ALIGNMENT) - INITRD_ALIGNMENT;
    loaded = loaded && copy_in(loader, fd, path, 0, loader->initrd_start, size, error);
    if (fd >= 0)
        close(fd);
    if (!loaded)
        error->kind = ERROR_GENERAL;
    return loaded;
}

static char *command_line(const struct loader *loader)
{
    const char *append = loader->options->append ? loader->options->append : "";
    if (!loader->options->initrd)
        return alloc_string(append);
    return alloc_printf("rd_start=0x%" PRIx32 " rd_size=%" PRIu32 " %s",
                        KSEG0 + loader->initrd_start, loader->initrd_bytes, append);
}

/* Linux counts this as entropy, so that nothing in it waits for more. */
static char *random_seed(uint64_t state)
{
    uint64_t words[4];
    for (size_t i = 0; i < COUNT_OF(words); i++)
        words[i] = random_next(&state);
    return alloc_printf("%016" PRIx64 "%016" PRIx64 "%016" PRIx64 "%016" PRIx64, words[0], words[1],
                        words[2], words[3]);
}

/* Two lists of pointers, each ending with 0: the arguments, and the variables' names and values.
 * The name of the program is a constant, so that its path cannot change the run. */
static void write_arguments(const struct loader *loader, uint32_t start, struct buffer *block)
{
    char *strings[] = {
        alloc_string("qsim"),
        command_line(loader),
        NULL,
        alloc_string("memsize"),
        alloc_printf("%" PRIu32, loader->low_ram),
        alloc_string("ememsize"),
        alloc_printf("%" PRIu32, loader->board->ram_bytes),
        alloc_string("modetty0"),
        alloc_string("38400n8r"),
        alloc_string("rngseed"),
        random_seed(loader->options->seed),
        NULL,
    };
    buffer_extend(block, COUNT_OF(strings) * WORD_BYTES);
    for (size_t i = 0; i < COUNT_OF(strings); i++) {
        bytes_store(block->data + i * WORD_BYTES, WORD_BYTES, loader->board->big_endian,
                    strings[i] ? KSEG0 + start + block->size : 0);
        if (strings[i])
            buffer_put(block, strings[i], strlen(strings[i]) + 1);
        free(strings[i]);
    }
}

static bool pass_arguments(struct loader *loader, struct error *error)
{
    if (loader->options->append && strlen(loader->options->append) > MOST_APPEND_BYTES)
        return error_set(error, "--append is too long; a kernel takes %d bytes at most",
                         MOST_APPEND_BYTES);
    uint32_t start = ARGUMENTS_START;
    if (loader->start < ARGUMENTS_START + 2 * MMU_PAGE_BYTES)
        start = ((loader->end + MMU_PAGE_BYTES - 1) & -MMU_PAGE_BYTES) + STACK_BYTES;
    struct buffer block = {0};
    write_arguments(loader, start, &block);
    bool fits = memory_poke(loader->memory, start, block.data, block.size);
    buffer_clear(&block);

    struct machine *machine = loader->board->machine;
    machine_set_register(machine, MIPS_SP, KSEG0 + start - STACK_ARGUMENT_BYTES);
    machine_set_register(machine, MIPS_A0, ARGUMENT_COUNT);
    machine_set_register(machine, MIPS_A1, KSEG0 + start);
    machine_set_register(machine, MIPS_A2, KSEG0 + start + (ARGUMENT_COUNT + 1) * WORD_BYTES);
    machine_set_register(machine, MIPS_A3, loader->low_ram);
    return fits || error_set(error, "%s leaves no RAM for its arguments; raise --memory",
                             loader->options->path);
}

/* `elf` is NULL for a raw image. */
static bool load(struct board *board, const struct board_options *options, int fd, uint64_t size,
                 const struct elf_file *elf, struct error *error)
{
    struct loader loader = {.options = options,
                            .board = board,
                            .memory = machine_memory(board->machine),
                            .low_ram = MIN(board->ram_bytes, LOW_RAM_BYTES),
                            .start = UINT32_MAX};
    if (!(elf ? load_elf(&loader, elf, error) : load_raw(&loader, fd, size, error)))
        return false;
    write_revision(&loader);
    return (!options->initrd || load_initrd(&loader, error)) && pass_arguments(&loader, error) &&
           symbols_load(board, options, error);
}

struct machine *board_create_machine(const struct board_options *options,
                                     const struct machine_options *machine_options,
                                     struct error *error)
{
    uint64_t size = 0;
    int fd = board_open_file(options->path, "a kernel or firmware", &size, error);
    if (fd < 0)
        return NULL;
    bool is_elf = board_is_elf(fd);
    struct elf_file elf = {.big_endian = options->big_endian};
    struct board *board = NULL;
    if (!is_elf || (elf_file_read(&elf, fd, options->path, error) &&
                    check_elf(&elf, options->big_endian, error)))
        board = board_create(options, elf.big_endian, machine_options, error);
    struct machine *machine = board ? board->machine : NULL;
    if (board && !load(board, options, fd, size, is_elf ? &elf : NULL, error)) {
        machine_destroy(machine);
        machine = NULL;
    }
    elf_file_clear(&elf);
    close(fd);
    return machine;
}
