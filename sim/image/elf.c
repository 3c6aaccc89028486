/* Opens an ELF file as an image, and finds its code. The file is copied, not mapped: it may be
 * rebuilt or cut short while the run goes on. */
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sim/image/internal.h"

enum { MAX_FILE_SIZE = 2047 << 20 };

static bool read_file(struct image *image, int fd, struct error *error)
{
    char magic[SELFMAG];
    struct stat status;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) ||
        pread(fd, magic, SELFMAG, 0) != SELFMAG || memcmp(magic, ELFMAG, SELFMAG) != 0)
        return error_set_kind(error, ERROR_CANNOT_RUN, "%s is not an ELF file", image->path);
    if (status.st_size > MAX_FILE_SIZE)
        return error_set_kind(error, ERROR_CANNOT_RUN, "%s is over 2 GB; strip it", image->path);

    size_t size = (size_t)status.st_size;
    uint8_t *bytes = buffer_extend(&image->bytes, size);
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(fd, bytes + done, size - done, (off_t)done);
        if (got > 0)
            done += (size_t)got;
        else if (got == 0 || errno != EINTR)
            return error_set_kind(error, ERROR_CANNOT_RUN, "cannot read %s: %s", image->path,
                                  got ? strerror(errno) : "it shrank while being read");
    }
    return true;
}

static void add_code(struct image *image, guest_addr start, uint64_t offset, uint64_t size)
{
    if (offset > image->bytes.size || start % INSN_BYTES)
        return;
    size = MIN(size, image->bytes.size - offset) / INSN_BYTES * INSN_BYTES;
    if (size && size < IMAGE_END - start)
        ARRAY_PUSH(image->code,
                   (struct code_range){start, start + size, image->bytes.data + offset});
}

static int compare_ranges(const void *left, const void *right)
{
    const struct code_range *a = left, *b = right;
    return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->end, b->end);
}

/* Only a damaged file has ranges that overlap, or more code than bytes. */
static void drop_impossible_code(struct image *image)
{
    ARRAY_SORT(image->code, compare_ranges);
    size_t kept = 0, room = image->bytes.size;
    ARRAY_EACH (range, image->code) {
        uint64_t size = range->end - range->start;
        if (size <= room && (!kept || range->start >= image->code.items[kept - 1].end)) {
            image->code.items[kept++] = *range;
            room -= size;
        }
    }
    image->code.count = kept;
}

/* Sections tell code from constants, which share a segment; but a file need have none. */
static void find_code(struct image *image)
{
    const uint64_t code_flags = SHF_ALLOC | SHF_EXECINSTR;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_type != SHT_NOBITS &&
            (header.sh_flags & code_flags) == code_flags)
            add_code(image, header.sh_addr, header.sh_offset, header.sh_size);

    GElf_Phdr segment;
    if (!image->code.count)
        for (int i = 0; gelf_getphdr(image->elf, i, &segment); i++)
            if (segment.p_type == PT_LOAD && segment.p_flags & PF_X)
                add_code(image, segment.p_vaddr, segment.p_offset, segment.p_filesz);
    drop_impossible_code(image);
}

static bool open_elf(struct image *image, struct error *error)
{
    GElf_Ehdr header;
    elf_version(EV_CURRENT);
    image->elf = elf_memory((char *)image->bytes.data, image->bytes.size);
    if (!image->elf || !gelf_getehdr(image->elf, &header))
        return error_set_kind(error, ERROR_CANNOT_RUN,
                              "%s is damaged or cut short; build or copy it again", image->path);
    find_code(image);
    return true;
}

struct image *image_create_from_elf(const struct isa *isa, int fd, const char *path,
                                    struct error *error)
{
    struct image *image = image_create_empty(isa, path);
    if (read_file(image, fd, error) && open_elf(image, error))
        return image;
    image_destroy(image);
    return NULL;
}

Elf_Scn *image_find_section(const struct image *image, const char *name, GElf_Shdr *header)
{
    size_t names = 0;
    if (elf_getshdrstrndx(image->elf, &names) != 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
        const char *its_name =
            gelf_getshdr(section, header) ? elf_strptr(image->elf, names, header->sh_name) : NULL;
        if (its_name && strcmp(its_name, name) == 0)
            return section;
    }
    return NULL;
}
