/* Finds the file that an image's symbols and DWARF were moved to, by build id and by debug link, in
 * the places that gdb's manual gives. Only local files are tried. */
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "sim/image/internal.h"

enum { BUILD_ID_MAX = 64 };

struct search {
    struct image *image;
    const char *sysroot;
    const uint8_t *id;
    ssize_t id_size;
    const char *link; /* may be NULL */
    GElf_Word crc;
};

/* Build ids spare reading every byte for a checksum. */
static bool belongs(const struct search *search, const struct image *file)
{
    const void *id = NULL;
    ssize_t size = dwelf_elf_gnu_build_id(file->elf, &id);
    if (size > 0 && search->id_size > 0)
        return size == search->id_size && memcmp(id, search->id, (size_t)size) == 0;
    return search->link && crc32_z(0, file->bytes.data, file->bytes.size) == search->crc;
}

static bool tells_more(const struct image *file)
{
    GElf_Shdr header;
    return image_find_section(file, ".symtab", &header) || image_has_dwarf(file);
}

/* Frees `path`. */
static void try_file(struct search *search, char *path)
{
    struct image *image = search->image;
    int fd = image->separate ? -1 : open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd >= 0) {
        struct image *file = image_create_from_elf(image->isa, fd, path, &(struct error){0});
        if (file && tells_more(file) && belongs(search, file))
            image->separate = file;
        else
            image_destroy(file);
        close(fd);
    }
    free(path);
}

/* Debian's cross folders have no usr. */
static void try_debug_folders(struct search *search, const char *folder, const char *name)
{
    try_file(search, alloc_printf("%s/usr/lib/debug%s/%s", search->sysroot, folder, name));
    try_file(search, alloc_printf("%s/lib/debug%s/%s", search->sysroot, folder, name));
    try_file(search, alloc_printf("/usr/lib/debug%s/%s", folder, name));
}

static void try_build_id(struct search *search)
{
    char digits[2 * BUILD_ID_MAX + 1];
    for (ssize_t i = 0; i < search->id_size; i++)
        snprintf(digits + 2 * i, sizeof "ff", "%02x", search->id[i]);
    char *name = alloc_printf("%.2s/%s.debug", digits, digits + 2);
    try_debug_folders(search, "/.build-id", name);
    free(name);
}

static void try_link(struct search *search, int fd)
{
    char *own_name = alloc_printf("/proc/self/fd/%d", fd), *folder = realpath(own_name, NULL);
    free(own_name);
    if (!folder)
        return;
    *strrchr(folder, '/') = '\0';
    try_file(search, alloc_printf("%s/%s", folder, search->link));
    try_file(search, alloc_printf("%s/.debug/%s", folder, search->link));
    size_t root = strlen(search->sysroot);
    bool inside = strncmp(folder, search->sysroot, root) == 0 && strchr("/", folder[root]);
    try_debug_folders(search, folder + (inside ? root : 0), search->link);
    free(folder);
}

void image_find_debug_file(struct image *image, int fd, const char *sysroot)
{
    if (image_has_dwarf(image))
        return;
    struct search search = {.image = image, .sysroot = sysroot};
    search.id_size = dwelf_elf_gnu_build_id(image->elf, (const void **)&search.id);
    search.link = dwelf_elf_gnu_debuglink(image->elf, &search.crc);
    if (search.id_size > 1 && search.id_size <= BUILD_ID_MAX)
        try_build_id(&search);
    if (search.link && !strchr(search.link, '/'))
        try_link(&search, fd);
}
