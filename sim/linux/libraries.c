/* Noticing that the guest loads a library. A loader reserves the library's whole span, and then
 * maps each segment and the bss over it. */
#include "sim/linux/elf_file.h"
#include "sim/linux/process.h"

struct image *libraries_image_of(struct process *process, const struct file *file,
                                 struct error *error)
{
    const struct stat *status = &file->opened;
    uint64_t identity = status->st_ino ^ status->st_dev << 40;
    uint64_t version = ((uint64_t)status->st_mtim.tv_sec << 30) + status->st_mtim.tv_nsec +
                       ((uint64_t)status->st_size << 32);
    struct image *image = map_get(&process->system->images, identity, version);
    if (image)
        return image;
    image = image_create_from_elf(process->isa, file->host, file->path, error);
    if (!image)
        return NULL;
    image_find_debug_file(image, file->host, process->paths.sysroot);
    machine_add_image(process->machine, image);
    map_put(&process->system->images, identity, version, image);
    return image;
}

static struct image *image_of(struct process *process, const struct file *file)
{
    struct error error;
    struct image *image = libraries_image_of(process, file, &error);
    if (!image)
        process_warn(process, "%s; its code will have no names", error.message);
    return image;
}

/* Where the library lies if `range` is one of its executable segments. */
static struct placement place_by_code(struct process *process, const struct file *file,
                                      const struct elf_file *elf, uint64_t offset,
                                      struct memory_range range)
{
    ARRAY_EACH (segment, elf->segments) {
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X) ||
            process_page_down(process, segment->p_offset) != offset)
            continue;
        guest_addr bias = range.start - process_page_down(process, segment->p_vaddr);
        struct placement placement = {process_page_down(process, elf->start) + bias,
                                      process_page_up(process, elf->end) + bias, bias,
                                      image_of(process, file)};
        if (!memory_allows(process->memory, placement.start, placement.end - placement.start,
                           MEMORY_MAPPED)) {
            placement.start = range.start;
            placement.end = range.start + MIN(range.end - range.start, placement.end - range.start);
        }
        return placement;
    }
    return (struct placement){0};
}

void libraries_note_mapping(struct process *process, const struct file *file, uint64_t offset,
                            struct memory_range range)
{
    struct placement *library = &process->space->mappings.library;
    if (file && file->path && range.permissions & MEMORY_EXEC) {
        struct elf_file elf;
        struct error ignored;
        *library = (struct placement){0};
        if (elf_file_read(&elf, file->host, file->path, &ignored) && elf.abi == process->abi &&
            elf.big_endian == process->isa->big_endian)
            *library = place_by_code(process, file, &elf, offset, range);
        elf_file_clear(&elf);
    } else if (range.start < library->start || range.end > library->end ||
               range.permissions & MEMORY_EXEC) {
        *library = (struct placement){0};
    }
    /* Mapping a later segment has taken that part away from the image, so it is placed again. */
    if (library->image)
        machine_place_image(process->machine, library);
}
