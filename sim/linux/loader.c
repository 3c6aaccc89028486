/* Opening a program and its dynamic loader, and mapping their segments. */
#include "sim/linux/loader.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "sim/linux/call.h"
#include "sim/linux/mistakes.h"

/* Opening a named pipe must not wait for a writer. */
enum { OPEN_FLAGS = O_RDONLY | O_NONBLOCK | O_CLOEXEC };

/* Takes `host` and `path` over. */
static bool read_headers(struct loaded_file *loaded, int host, char *path, struct error *error)
{
    loaded->file = file_create(host);
    loaded->file->path = path;
    return elf_file_read(&loaded->elf, host, path, error) &&
           loaded->elf.abi->check_file(&loaded->elf, error);
}

static bool open_main(struct program *program, const char *path, struct error *error)
{
    int host = open(path, OPEN_FLAGS);
    if (host >= 0)
        return read_headers(&program->main, host, alloc_string(path), error);
    if (errno == ENOENT || errno == ENOTDIR)
        return error_set_kind(error, ERROR_NOT_FOUND,
                              "%s: no such file; give the path of a MIPS or Alpha program", path);
    return error_set_kind(error, ERROR_CANNOT_RUN, "cannot read %s: %s", path, strerror(errno));
}

/* Like any absolute path, the program's is tried in the sysroot first. */
static bool find_main(struct program *program, const struct linux_options *options,
                      struct error *error)
{
    char inside[PATH_MAX];
    bool is_inside =
        options->sysroot && options->path[0] == '/' &&
        snprintf(inside, sizeof inside, "%s%s", options->sysroot, options->path) < PATH_MAX &&
        access(inside, F_OK) == 0;
    return open_main(program, is_inside ? inside : options->path, error);
}

static bool choose_sysroot(struct process *process, const char *chosen, const struct elf_file *main,
                           struct error *error)
{
    char debian[PATH_MAX];
    snprintf(debian, sizeof debian, "/usr/%s", main->abi->triplets[main->big_endian]);
    return paths_start(process, main->fd, chosen ? chosen : debian, error);
}

static bool open_loader(struct process *process, struct program *program, struct error *error)
{
    const struct elf_file *main = &program->main.elf;
    const GElf_Phdr *segment = elf_file_segment(main, PT_INTERP);
    if (!segment)
        return true;
    char path[PATH_MAX] = "";
    if (segment->p_filesz >= sizeof path ||
        !elf_file_read_segment(main, segment, path, segment->p_filesz) || !path[0])
        return elf_file_refuse(main, error, "is a damaged ELF file: it names no usable loader");

    struct location location;
    int host = paths_find(process, AT_FDCWD, path, 0, &location);
    if (host == 0)
        host = location_open(process, &location, OPEN_FLAGS, 0);
    location_close(&location);
    const char *sysroot = process->paths.sysroot;
    if (host < 0)
        return elf_file_refuse(main, error,
                               "needs the loader %s, which is not in the sysroot %s (%s); give -L "
                               "the folder that holds the guest's loader and libraries, or link "
                               "with -static",
                               path, sysroot, strerror(-host));

    const struct elf_file *loader = &program->loader.elf;
    char *name = alloc_printf("%s%s", location.in_sysroot ? sysroot : "", path);
    if (!read_headers(&program->loader, host, name, error)) {
        struct error cause = *error;
        return elf_file_refuse(main, error, "cannot start, as its loader %s (-L chooses another)",
                               cause.message);
    }
    if (loader->abi != main->abi || loader->big_endian != main->big_endian)
        return elf_file_refuse(main, error,
                               "and its loader %s differ in %s; give -L a sysroot for %s", name,
                               loader->abi == main->abi ? "byte order" : "their ABI",
                               main->abi->triplets[main->big_endian]);
    return true;
}

static bool choose_isa(struct program *program, struct error *error)
{
    const struct elf_file *main = &program->main.elf;
    program->isa =
        main->abi->choose_isa(main, program->loader.file ? &program->loader.elf : NULL, error);
    return program->isa != NULL;
}

bool loader_open(struct process *process, const struct linux_options *options,
                 struct program *program, struct error *error)
{
    const struct elf_file *main = &program->main.elf;
    if (!find_main(program, options, error))
        return false;
    process->abi = main->abi;
    return choose_sysroot(process, options->sysroot, main, error) &&
           open_loader(process, program, error) && choose_isa(program, error);
}

int loader_open_next(struct process *process, int host, const char *path, struct program *program,
                     struct error *error)
{
    const struct elf_file *main = &program->main.elf;
    const char *triplet = process->abi->triplets[process->isa->big_endian];
    /* Its image is named by where the host has it, as its source and debug files are found so. */
    char link[NAME_MAX];
    path_of_descriptor(host, link);
    char *name = realpath(link, NULL);
    bool is_read = read_headers(&program->main, host, name ? name : alloc_string(path), error);
    if (main->header.e_machine &&
        (main->abi != process->abi || main->big_endian != process->isa->big_endian)) {
        error_set(error,
                  "%s is not a program for %s, as all those of this run must be; put one that is "
                  "under that name in the sysroot %s, or choose another sysroot with -L",
                  path, triplet, process->paths.sysroot);
        return -ENOEXEC;
    }
    if (!is_read)
        return -ENOEXEC;
    if (!open_loader(process, program, error))
        return program->loader.file ? -ELIBBAD : -ENOENT;
    if (!choose_isa(program, error))
        return -ENOEXEC;
    if (program->isa == process->isa)
        return 0;
    elf_file_refuse(main, error,
                    "needs another floating-point mode than the first program; build both alike");
    return -ENOEXEC;
}

void loader_close(struct program *program)
{
    elf_file_clear(&program->main.elf);
    elf_file_clear(&program->loader.elf);
    file_release(program->main.file);
    file_release(program->loader.file);
}

static unsigned permissions_of(const GElf_Phdr *segment)
{
    return (segment->p_flags & PF_R ? MEMORY_READ : 0) |
           (segment->p_flags & PF_W ? MEMORY_WRITE : 0) |
           (segment->p_flags & PF_X ? MEMORY_EXEC : 0);
}

static bool map_segment(struct process *process, const struct loaded_file *loaded,
                        const GElf_Phdr *segment)
{
    struct memory *memory = process->memory;
    guest_addr address = segment->p_vaddr + loaded->bias;
    guest_addr start = process_page_down(process, address);
    guest_addr end = process_page_up(process, address + segment->p_memsz);
    /* A page that it shares with the segment before must serve both. */
    unsigned shared = memory_flags_at(memory, start);
    if (shared) {
        memory_protect(memory, start, memory_page_size(memory), shared | permissions_of(segment));
        start += memory_page_size(memory);
    }
    if (start < end)
        memory_map(memory, start, end - start, permissions_of(segment));
    mappings_add(process,
                 (struct mapping){start, process_page_up(process, address + segment->p_filesz),
                                  loaded->file, .offset = segment->p_offset + start - address});
    return mappings_copy_in(process, loaded->elf.fd, segment->p_offset, address, segment->p_filesz);
}

/* `base` is where a position-independent file goes. */
static struct image *load_file(struct process *process, struct loaded_file *loaded, guest_addr base,
                               struct error *error)
{
    const struct elf_file *elf = &loaded->elf;
    guest_addr start = process_page_down(process, elf->start);
    uint64_t size = process_page_up(process, elf->end) - start;
    loaded->bias = elf->header.e_type == ET_DYN ? base - start : 0;
    start += loaded->bias;
    if (!memory_is_free(process->memory, start, size) ||
        start + size > process_stack_bottom(process)) {
        elf_file_refuse(elf, error,
                        "wants the addresses 0x%" PRIx64 " to 0x%" PRIx64 ", where no Linux "
                        "program can be; for a kernel or firmware, add --machine malta",
                        start, start + size);
        return NULL;
    }
    ARRAY_EACH (segment, elf->segments) {
        if (segment->p_type == PT_LOAD && !map_segment(process, loaded, segment)) {
            elf_file_refuse(elf, error, "cannot be read: %s", strerror(errno));
            return NULL;
        }
    }
    struct image *image = libraries_image_of(process, loaded->file, error);
    if (!image) {
        error->kind = ERROR_CANNOT_RUN;
        return NULL;
    }
    machine_place_image(process->machine,
                        &(struct placement){start, start + size, loaded->bias, image});
    return image;
}

bool loader_load(struct process *process, const struct linux_options *options,
                 struct program *program, struct error *error)
{
    const struct abi *abi = process->abi;
    struct loaded_file *main = &program->main, *first = main;
    if (!load_file(process, main, abi->pie_base, error) ||
        !mistakes_check_program(process, &main->elf, main->bias, error))
        return false;
    process->space->heap_start = process->space->heap_end =
        process_page_up(process, main->elf.end + main->bias);

    if (program->loader.file) {
        first = &program->loader;
        uint64_t size =
            process_page_up(process, first->elf.end) - process_page_down(process, first->elf.start);
        process->space->loader = load_file(process, first, abi->mmap_top - size, error);
        if (!process->space->loader)
            return false;
    }
    machine_set_pc(process->machine,
                   (first->elf.header.e_entry + first->bias) & process->isa->address_mask);
    machine_set_register(process->machine, process->isa->float_status, abi->first_float_status);
    return loader_build_stack(process, options, program, error);
}
