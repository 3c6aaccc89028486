/* What gdb needs to find the program and its libraries by itself: the target's description, the
 * auxiliary vector, and the files of the images that are loaded. It is given no other file. */
#include <elf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "shell/gdb/gdb.h"
#include "shell/symbols.h"
#include "sim/base/text.h"

enum { MOST_FILES = 1024 };

static struct view view_of(const struct gdb *gdb)
{
    return view_running(gdb_machine(gdb));
}

static void write_target(const struct gdb *gdb, FILE *out)
{
    fputs("<?xml version=\"1.0\"?><target>", out);
    fprintf(out, "<architecture>%s</architecture>", gdb_architecture(view_isa(view_of(gdb))));
    fprintf(out, "<osabi>%s</osabi>", view_memory(view_of(gdb))->mmu ? "none" : "GNU/Linux");
    gdb_describe_registers(view_isa(view_of(gdb)), out);
    fputs("</target>", out);
}

static void write_program(const struct gdb *gdb, FILE *out)
{
    const struct image *program = symbols_program(view_of(gdb));
    char *path = program ? realpath(image_path(program), NULL) : NULL;
    fputs(path ? path : "", out);
    free(path);
}

/* The auxiliary vector. A replay has no kernel to ask, so it is worked out from the program's ELF
 * header in memory. */

static const struct placement *placement_of(struct view view, const struct image *image)
{
    size_t count;
    const struct placement *placements = view_placements(view, &count);
    for (size_t i = 0; i < count; i++)
        if (placements[i].image == image)
            return &placements[i];
    return NULL;
}

/* Linux loads it just after the program. */
static const struct placement *loader_of(struct view view, const struct image *program)
{
    size_t count;
    struct image *const *images = machine_images(view.machine, &count);
    for (size_t i = 0; i + 1 < count; i++)
        if (images[i] == program)
            return placement_of(view, images[i + 1]);
    return NULL;
}

static uint64_t peek(struct view view, guest_addr address, unsigned size)
{
    uint8_t bytes[sizeof(uint64_t)] = {0};
    memory_peek(view_memory(view), address, bytes, size);
    return bytes_load(bytes, size, view_isa(view)->big_endian);
}

static void write_auxv(const struct gdb *gdb, FILE *out)
{
    struct view view = view_of(gdb);
    const struct placement *program = placement_of(view, symbols_program(view));
    if (!program || view_memory(view)->mmu)
        return;
    const struct placement *loader = loader_of(view, program->image);
    unsigned word = view_isa(view)->word_bytes;
#define FIELD(name, size)                                                            \
    peek(view,                                                                       \
         program->start + (word == sizeof(Elf64_Addr) ? offsetof(Elf64_Ehdr, name)   \
                                                      : offsetof(Elf32_Ehdr, name)), \
         size)
    const uint64_t entries[][2] = {{AT_PHDR, program->start + FIELD(e_phoff, word)},
                                   {AT_PHENT, FIELD(e_phentsize, sizeof(Elf32_Half))},
                                   {AT_PHNUM, FIELD(e_phnum, sizeof(Elf32_Half))},
                                   {AT_ENTRY, program->bias + FIELD(e_entry, word)},
                                   {AT_BASE, loader ? loader->bias : 0},
                                   {AT_PAGESZ, memory_page_size(view_memory(view))},
                                   {AT_NULL, 0}};
#undef FIELD
    for (size_t i = 0; i < 2 * COUNT_OF(entries); i++) {
        uint8_t bytes[sizeof(uint64_t)];
        bytes_store(bytes, word, view_isa(view)->big_endian, entries[i / 2][i % 2]);
        fwrite(bytes, 1, word, out);
    }
}

static const struct object {
    const char *prefix;
    void (*write)(const struct gdb *gdb, FILE *out);
} objects[] = {
    {"features:read:", write_target},
    {"exec-file:read:", write_program},
    {"auxv:read:", write_auxv},
};

static bool take_prefix(const char **text, const char *prefix)
{
    bool matches = strncmp(*text, prefix, strlen(prefix)) == 0;
    *text += matches ? strlen(prefix) : 0;
    return matches;
}

bool gdb_read_object(struct gdb *gdb, const char *text)
{
    const struct object *object = objects;
    while (!take_prefix(&text, object->prefix))
        if (++object == objects + COUNT_OF(objects))
            return true;
    uint64_t offset, wanted;
    text = strchr(text, ':');
    if (!text || !take_prefix(&text, ":") || !gdb_take_number(&text, ',', &offset) ||
        !gdb_take_number(&text, '\0', &wanted))
        return false;
    char *bytes = NULL;
    size_t size = 0;
    FILE *out = text_open_stream(&bytes, &size);
    object->write(gdb, out);
    fclose(out);
    offset = MIN(offset, size);
    wanted = MIN(wanted, size - offset);
    gdb_reply(gdb, offset + wanted < size ? "m" : "l");
    buffer_put(&gdb->reply, bytes + offset, wanted);
    free(bytes);
    return true;
}

/* Files. */

static bool refuse_file(struct gdb *gdb)
{
    return gdb_reply(gdb, "F-1,2"); /* the protocol's ENOENT */
}

/* gdb knows a library by the guest's path, and qsim by the host's. A replay's paths come from its
 * trace, so the file must at least be an ELF file. */
static int open_image(const struct gdb *gdb, const char *path)
{
    size_t count;
    struct image *const *images = machine_images(gdb_machine(gdb), &count);
    char *real = NULL;
    const char *found = NULL;
    for (size_t i = count; i-- > 1 && !(real && !strcmp(real, path));) {
        free(real);
        real = realpath(image_path(images[i]), NULL);
        if ((real && !strcmp(real, path)) || !strcmp(image_name(images[i]), text_base_name(path)))
            found = image_path(images[i]);
    }
    free(real);
    struct stat status;
    bool is_plain = found && stat(found, &status) == 0 && S_ISREG(status.st_mode);
    int fd = is_plain ? open(found, O_RDONLY | O_CLOEXEC) : -1;
    char magic[SELFMAG];
    if (fd < 0 || (read(fd, magic, SELFMAG) == SELFMAG && !memcmp(magic, ELFMAG, SELFMAG)))
        return fd;
    close(fd);
    return -1;
}

static bool open_file(struct gdb *gdb, const char *text)
{
    struct buffer path = {0};
    gdb_take_bytes(&text, &path);
    buffer_put(&path, "", 1);
    size_t number = 0;
    while (number < gdb->files.count && gdb->files.items[number] >= 0)
        number++;
    int fd = number < MOST_FILES ? open_image(gdb, (char *)path.data) : -1;
    buffer_clear(&path);
    if (fd < 0)
        return refuse_file(gdb);
    if (number == gdb->files.count)
        ARRAY_PUSH(gdb->files, fd);
    gdb->files.items[number] = fd;
    return gdb_reply(gdb, "F%zx", number);
}

static bool read_file(struct gdb *gdb, int fd, const char *text)
{
    uint8_t bytes[PACKET_MAX / 2 - sizeof "F0000;"];
    uint64_t size, offset;
    if (!gdb_take_number(&text, ',', &size) || !gdb_take_number(&text, '\0', &offset))
        return false;
    ssize_t got = pread(fd, bytes, MIN(size, sizeof bytes), (off_t)offset);
    if (got < 0)
        return refuse_file(gdb);
    gdb_reply(gdb, "F%zx;", (size_t)got);
    buffer_put(&gdb->reply, bytes, (size_t)got);
    return true;
}

bool gdb_use_file(struct gdb *gdb, const char *text)
{
    if (take_prefix(&text, "open:"))
        return open_file(gdb, text);
    bool reads = take_prefix(&text, "pread:");
    if (!reads && !take_prefix(&text, "close:"))
        return true;
    uint64_t number;
    if (!gdb_take_number(&text, ',', &number) || number >= gdb->files.count ||
        gdb->files.items[number] < 0)
        return refuse_file(gdb);
    if (reads)
        return read_file(gdb, gdb->files.items[number], text);
    close(gdb->files.items[number]);
    gdb->files.items[number] = -1;
    return gdb_reply(gdb, "F0");
}

void gdb_close_files(struct gdb *gdb)
{
    ARRAY_EACH (fd, gdb->files)
        if (*fd >= 0)
            close(*fd);
    ARRAY_CLEAR(gdb->files);
}
