#include "profiler/rewrite/counts.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "profiler/rewrite/seal.h"
#include "sim/base/text.h"
#include "sim/container_format.h"
#include "sim/linux/elf_file.h"

struct header {
    uint32_t plan; /* its checksum */
    uint64_t size;
    char path[RECORD_HEADER_BYTES - HEADER_PATH + 1];
};

struct counts_file {
    const char *path;
    int fd;
    uint64_t size;
};

static int open_to_read(const char *path)
{
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

bool counts_is_file(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    char magic[HEADER_VERSION];
    int fd = open_to_read(path);
    if (fd < 0)
        return false;
    bool matches = pread(fd, magic, sizeof magic, 0) == sizeof magic &&
                   memcmp(magic, COUNTS_MAGIC, sizeof magic) == 0;
    close(fd);
    return matches;
}

static bool refuse(const struct counts_file *file, const char *what, struct error *error)
{
    return error_set_kind(error, ERROR_DAMAGED, "%s is %s; copy it again, or run its program again",
                          file->path, what);
}

static bool read_header(const struct counts_file *file, uint64_t offset, struct header *header,
                        struct error *error)
{
    uint8_t bytes[RECORD_HEADER_BYTES];
    if (pread(file->fd, bytes, sizeof bytes, (off_t)offset) != sizeof bytes)
        return refuse(file, "cut short", error);
    *header =
        (struct header){.plan = (uint32_t)bytes_load(bytes + HEADER_PLAN, sizeof(uint32_t), false),
                        .size = bytes_load(bytes + HEADER_SIZE, sizeof(uint64_t), false)};
    memcpy(header->path, bytes + HEADER_PATH, sizeof bytes - HEADER_PATH);
    if (memcmp(bytes, COUNTS_MAGIC, HEADER_VERSION) != 0)
        return refuse(file, "damaged", error);
    if (bytes_load(bytes + HEADER_VERSION, sizeof(uint32_t), false) != PLAN_VERSION)
        return error_set(error,
                         "%s has a format that this qsim does not know; use the qsim that "
                         "rewrote its program",
                         file->path);
    if (!seal_fits_header(bytes) || !header->size || header->size % RECORD_UNIT)
        return refuse(file, "damaged", error);
    return header->size <= file->size - offset || refuse(file, "cut short", error);
}

/* The program. */

/* Leaves `plan` empty if the file is no rewritten program. */
static void read_plan(const char *path, struct buffer *plan)
{
    int fd = open_to_read(path);
    struct stat status;
    if (fd < 0)
        return;
    struct elf_file file;
    const GElf_Phdr *segment = elf_file_read(&file, fd, path, &(struct error){0})
                                   ? elf_file_segment(&file, PT_PLAN)
                                   : NULL;
    if (segment && fstat(fd, &status) == 0 && segment->p_filesz <= (uint64_t)status.st_size &&
        !elf_file_read_segment(&file, segment, buffer_extend(plan, segment->p_filesz),
                               segment->p_filesz))
        plan->size = 0;
    elf_file_clear(&file);
    close(fd);
}

static bool has_record_of(const struct counts_file *file, uint32_t plan)
{
    struct header header;
    for (uint64_t at = 0; read_header(file, at, &header, &(struct error){0}); at += header.size)
        if (header.plan == plan)
            return true;
    return false;
}

enum match { MATCH_NO_PLAN, MATCH_OTHER_PLAN, MATCH_FOUND };

static enum match try_program(const struct counts_file *file, const char *path,
                              struct counts *counts, uint32_t *checksum)
{
    struct buffer bytes = {0};
    read_plan(path, &bytes);
    enum match match = bytes.size ? MATCH_OTHER_PLAN : MATCH_NO_PLAN;
    *checksum = bytes.size ? container_checksum(bytes.data, bytes.size) : 0;
    struct reader in = reader_of(&bytes);
    if (bytes.size && has_record_of(file, *checksum) &&
        (counts->plan = plan_create_from_bytes(&in))) {
        counts->program = alloc_string(path);
        match = MATCH_FOUND;
    }
    buffer_clear(&bytes);
    return match;
}

static bool refuse_program(const struct counts_file *file, const char *path, enum match match,
                           struct error *error)
{
    if (access(path, R_OK) != 0)
        return error_set(error, "cannot open %s: %s", path, strerror(errno));
    if (match == MATCH_NO_PLAN)
        return error_set(error,
                         "%s is not a rewritten program; --image names the output of 'qsim "
                         "rewrite' that made %s",
                         path, file->path);
    return error_set(error,
                     "%s did not make %s, or has been rewritten or damaged since; run it "
                     "again, or name the program that did with --image",
                     path, file->path);
}

/* It is looked for by the name of the counts, where it was written, and by that name beside the
 * counts and in the current folder. */
static bool search_program(const struct counts_file *file, const struct header *header,
                           struct counts *counts, uint32_t *checksum, struct error *error)
{
    const char *name = text_base_name(header->path), *suffix = strrchr(file->path, '.');
    int stem = suffix && strcmp(suffix, COUNTS_SUFFIX) == 0 ? (int)(suffix - file->path) : 0;
    char *paths[] = {
        alloc_printf("%.*s", stem, file->path),
        alloc_string(header->path),
        alloc_printf("%.*s%s", (int)(text_base_name(file->path) - file->path), file->path, name),
        alloc_string(name),
    };
    char *shown = text_harmless(header->path);
    error_set(error, "cannot find %s, the rewritten program that made %s; name it with --image",
              shown, file->path);
    free(shown);
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        if (!counts->plan && try_program(file, paths[i], counts, checksum) == MATCH_OTHER_PLAN)
            refuse_program(file, paths[i], MATCH_OTHER_PLAN, error);
        free(paths[i]);
    }
    return counts->plan;
}

/* Records. */

static void add_target(struct counts *counts, uint64_t site, const uint8_t *target,
                       const uint8_t *count)
{
    const struct isa *isa = image_isa(counts->plan->image);
    uint64_t address = bytes_load(target, isa->word_bytes, isa->big_endian);
    uint64_t more = bytes_load(count, COUNTER_BYTES, isa->big_endian);
    if (more)
        map_put_number(&counts->targets, site, address,
                       map_get_number(&counts->targets, site, address) + more);
}

static void add_record(struct counts *counts, const uint8_t *record)
{
    const struct plan *plan = counts->plan;
    const struct isa *isa = image_isa(plan->image);
    const struct record_layout layout = plan_layout(plan);
    const size_t slot_bytes = (size_t)SLOT_WORDS * isa->word_bytes;
    for (size_t i = 0; i < plan->counter_count; i++)
        counts->counters[i] += bytes_load(record + layout.counters + i * COUNTER_BYTES,
                                          COUNTER_BYTES, isa->big_endian);
    for (uint64_t at = layout.sites; at < layout.slots; at += WAY_BYTES)
        add_target(counts, SITE_FIRST + (at - layout.sites) / SITE_BYTES, record + at,
                   record + at + WAY_BYTES / 2);
    for (size_t i = 0; i < plan->slot_count; i++) {
        const uint8_t *slot = record + layout.slots + i * slot_bytes;
        add_target(counts, bytes_load(slot, isa->word_bytes, isa->big_endian),
                   slot + isa->word_bytes, slot + slot_bytes / 2);
    }
    counts->records++;
    counts->has_changed |= !seal_fits_counts(record, layout.size, isa);
}

static bool add_records(const struct counts_file *file, uint32_t checksum, struct counts *counts,
                        struct error *error)
{
    const uint64_t size = plan_layout(counts->plan).size;
    if (size > file->size)
        return refuse(file, "damaged", error);
    counts->counters = alloc_zeroed(counts->plan->counter_count, sizeof *counts->counters);
    uint8_t *record = alloc_zeroed(size, 1);
    struct header header = {0};
    bool is_sound = true;
    for (uint64_t at = 0; is_sound && at < file->size; at += header.size) {
        if (!read_header(file, at, &header, error))
            is_sound = false;
        else if (header.plan != checksum)
            counts->strangers++;
        else if (header.size != size || pread(file->fd, record, size, (off_t)at) != (ssize_t)size)
            is_sound = refuse(file, "damaged", error);
        else
            add_record(counts, record);
    }
    free(record);
    return is_sound;
}

static bool read_counts(const struct counts_file *file, const char *image, struct counts *counts,
                        struct error *error)
{
    struct header header;
    uint32_t checksum = 0;
    if (!read_header(file, 0, &header, error))
        return false;
    enum match match = image ? try_program(file, image, counts, &checksum) : MATCH_NO_PLAN;
    bool found = image ? match == MATCH_FOUND || refuse_program(file, image, match, error)
                       : search_program(file, &header, counts, &checksum, error);
    return found && add_records(file, checksum, counts, error);
}

struct counts *counts_create(const char *path, const char *image, struct error *error)
{
    struct counts_file file = {.path = path, .fd = open_to_read(path)};
    if (file.fd < 0) {
        error_set(error, "cannot open %s: %s", path, strerror(errno));
        return NULL;
    }
    off_t end = lseek(file.fd, 0, SEEK_END);
    file.size = (uint64_t)MAX(end, 0);
    struct counts *counts = NEW(struct counts);
    if (!read_counts(&file, image, counts, error)) {
        counts_destroy(counts);
        counts = NULL;
    }
    close(file.fd);
    return counts;
}

bool counts_are_in_doubt(const struct counts *counts)
{
    return counts->plan->mechanism != MECHANISM_CALLS &&
           map_get_number(&counts->targets, SITE_INTERRUPTED, ADDRESS_UNKNOWN) >
               map_get_number(&counts->targets, SITE_RESUMED, ADDRESS_UNKNOWN);
}

void counts_destroy(struct counts *counts)
{
    if (!counts)
        return;
    free(counts->program);
    plan_destroy(counts->plan);
    free(counts->counters);
    map_clear(&counts->targets);
    free(counts);
}
