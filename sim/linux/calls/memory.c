/* The address space: the heap, and mappings. */
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>

#include "sim/linux/calls/calls.h"

enum { MMAP2_UNIT = 4096, ZERO_MAJOR = 1, ZERO_MINOR = 5, SHARED_GIGABYTES_MAX = 2 };
enum { MAPPINGS_MAX = 65530 }; /* Linux's vm.max_map_count */

static_assert(PROT_READ == MEMORY_READ && PROT_WRITE == MEMORY_WRITE && PROT_EXEC == MEMORY_EXEC,
              "a guest's protection bits serve as permissions");

static bool is_aligned(const struct process *process, uint64_t value)
{
    return process_page_down(process, value) == value;
}

static bool is_inside(const struct process *process, guest_addr start, uint64_t size)
{
    return start <= process->memory->size && size <= process->memory->size - start;
}

static bool may_grow_by(const struct process *process, uint64_t size)
{
    rlim_t limit = process->limits[RLIMIT_AS].rlim_cur;
    if (limit == RLIM_INFINITY)
        return true;
    ARRAY_EACH (range, process->memory->ranges)
        size += range->end - range->start;
    return size <= limit;
}

static bool has_most_mappings(const struct process *process)
{
    return process->memory->ranges.count >= MAPPINGS_MAX;
}

/* Whether the address lies within a mapping, and there is no room to make two of that. */
static bool cannot_split_at(const struct process *process, guest_addr address)
{
    unsigned before = memory_flags_at(process->memory, address - 1) & ~MEMORY_CODE;
    unsigned after = memory_flags_at(process->memory, address) & ~MEMORY_CODE;
    return has_most_mappings(process) && before && before == after;
}

static void unmap(struct process *process, guest_addr start, uint64_t size)
{
    mappings_remove(process, start, size);
    memory_unmap(process->memory, start, size);
}

/* end. It returns the end of the heap, whether or not that could be moved. */
int64_t sys_brk(struct call *call)
{
    struct process *process = call->process;
    guest_addr wanted = call->args[0];
    guest_addr old = process_page_up(process, process->space->heap_end);
    guest_addr new = process_page_up(process, wanted);
    if (wanted < process->space->heap_start || wanted > call->abi->mmap_top ||
        (new > old && (!memory_is_free(process->memory, old, new - old) ||
                       !may_grow_by(process, new - old) || has_most_mappings(process))))
        return (int64_t)process->space->heap_end;
    if (new > old)
        memory_map(process->memory, old, new - old, MEMORY_READ | MEMORY_WRITE);
    else if (new < old)
        unmap(process, new, old - new);
    process->space->heap_end = wanted;
    return (int64_t)wanted;
}

/* Returns the address for a new mapping, or minus an errno. */
static int64_t choose_address(const struct process *process, guest_addr wish, uint64_t size,
                              bool is_fixed)
{
    const struct abi *abi = process->abi;
    if (has_most_mappings(process))
        return -ENOMEM;
    if (is_fixed) {
        if (!is_aligned(process, wish))
            return -EINVAL;
        if (!is_inside(process, wish, size))
            return -ENOMEM;
        return wish < abi->mmap_floor ? -EPERM : (int64_t)wish;
    }
    wish = process_page_up(process, wish);
    if (wish < abi->mmap_floor || !memory_is_free(process->memory, wish, size))
        wish = memory_find_free(process->memory, size, abi->mmap_floor, abi->mmap_top);
    return wish && may_grow_by(process, size) ? (int64_t)wish : -ENOMEM;
}

static bool is_writable(const struct file *file)
{
    return (fcntl(file->host, F_GETFL) & O_ACCMODE) == O_RDWR;
}

/* Finds the file to map, which is NULL for /dev/zero. */
static int get_mapped_file(const struct call *call, bool stores_reach_it, struct file **file)
{
    *file = files_get(&call->process->files, call->args[4]);
    if (!*file)
        return -EBADF;
    const struct stat *status = &(*file)->opened;
    if (S_ISCHR(status->st_mode) && status->st_rdev == makedev(ZERO_MAJOR, ZERO_MINOR)) {
        *file = NULL;
        return 0;
    }
    if (!S_ISREG(status->st_mode))
        return -ENODEV;
    int flags = fcntl((*file)->host, F_GETFL);
    if (flags & O_PATH)
        return -EBADF;
    if ((flags & O_ACCMODE) == O_WRONLY || (stores_reach_it && !is_writable(*file)))
        return -EACCES;
    return 0;
}

/* Maps the range, with the file's bytes if there is a file. */
static void fill(struct process *process, struct mapping mapping, const struct file *file,
                 unsigned permissions)
{
    uint64_t size = mapping.end - mapping.start;
    mappings_remove(process, mapping.start, size);
    if (file)
        mappings_sync_file(process, file, (int64_t)mapping.offset, size);
    memory_map(process->memory, mapping.start, size, permissions);
    if (file && !mappings_copy_in(process, file->host, mapping.offset, mapping.start, size))
        process_warn(process, "cannot read a file that the guest maps: %s", strerror(errno));
}

/* A shared mapping of a file costs qsim a copy of all of it, however little the guest touches. */
static int check_shared_size(struct process *process, uint64_t size)
{
    if (size <= (uint64_t)SHARED_GIGABYTES_MAX << 30)
        return 0;
    process_warn(process, "a shared mapping of a file may have %d GB at most; it returns ENOMEM",
                 SHARED_GIGABYTES_MAX);
    return -ENOMEM;
}

static int64_t map(struct call *call, int64_t offset)
{
    struct process *process = call->process;
    uint64_t size = process_page_up(process, call->args[1]);
    unsigned permissions = call->args[2] & MEMORY_PERMISSIONS;
    uint64_t flags = abi_flags_to_host(&call->abi->map_flags, call->args[3]);
    bool is_shared = flags & MAP_SHARED;
    if (!size || offset < 0 || !is_aligned(process, offset) || !(flags & MAP_SHARED_VALIDATE))
        return -EINVAL;
    struct file *file = NULL;
    if (!(flags & MAP_ANONYMOUS))
        TRY(get_mapped_file(call, is_shared && permissions & MEMORY_WRITE, &file));
    int64_t start =
        choose_address(process, call->args[0], size, flags & (MAP_FIXED | MAP_FIXED_NOREPLACE));
    TRY(start);
    if (flags & MAP_FIXED_NOREPLACE && !memory_is_free(process->memory, start, size))
        return -EEXIST;
    if (file && is_shared)
        TRY(check_shared_size(process, size));

    struct mapping mapping = {.start = start,
                              .end = start + size,
                              .is_copy = file && !is_shared,
                              .file = is_shared ? file : NULL,
                              .offset = offset};
    fill(process, mapping, file, permissions);
    if (file || is_shared)
        mappings_add(process, mapping);
    libraries_note_mapping(process, file, offset,
                           (struct memory_range){mapping.start, mapping.end, permissions});
    return start;
}

/* address, size, protection, flags, descriptor, offset */
int64_t sys_mmap(struct call *call)
{
    return map(call, call->args[5]);
}

int64_t sys_mmap2(struct call *call)
{
    return map(call, call->args[5] * MMAP2_UNIT);
}

/* address, size */
int64_t sys_munmap(struct call *call)
{
    struct process *process = call->process;
    uint64_t size = process_page_up(process, call->args[1]);
    if (!size || !is_aligned(process, call->args[0]) || !is_inside(process, call->args[0], size))
        return -EINVAL;
    if (cannot_split_at(process, call->args[0]) && cannot_split_at(process, call->args[0] + size))
        return -ENOMEM;
    unmap(process, call->args[0], size);
    return 0;
}

/* Checks that the first two arguments are mapped pages, and returns their size. */
static int64_t get_range(const struct call *call)
{
    const struct process *process = call->process;
    uint64_t size = process_page_up(process, call->args[1]);
    if (!is_aligned(process, call->args[0]))
        return -EINVAL;
    return memory_allows(process->memory, call->args[0], size, MEMORY_MAPPED) ? (int64_t)size
                                                                              : -ENOMEM;
}

/* Copies into fresh memory. Pages of zeros are left out, so they cost no memory and no log. */
static void copy_pages(struct process *process, guest_addr from, guest_addr to, uint64_t size)
{
    uint64_t page = memory_page_size(process->memory);
    for (uint64_t at = 0; at < size; at += page) {
        const uint8_t *bytes = memory_view(process->memory, from + at, page, 0);
        if (bytes[0] || memcmp(bytes, bytes + 1, page - 1) != 0)
            memory_poke(process->memory, to + at, bytes, page);
    }
}

/* Makes the `old_size` bytes at `old` into `size` bytes at `start`. That is either the same address
 * with a larger size, or a range apart from the old one. */
static void remap(struct process *process, guest_addr old, uint64_t old_size, guest_addr start,
                  uint64_t size)
{
    unsigned permissions = memory_flags_at(process->memory, old) & MEMORY_PERMISSIONS;
    const struct mapping *found = mappings_find(process, old, 1);
    struct mapping mapping = found ? *found : (struct mapping){0};
    uint64_t kept = start == old ? old_size : 0;
    mapping.offset += old - mapping.start + kept;
    mapping.start = start + kept;
    mapping.end = start + size;
    if (mapping.file)
        file_share(mapping.file);

    fill(process, mapping, mapping.file, permissions);
    if (start != old) {
        if (!mapping.file)
            copy_pages(process, old, start, MIN(old_size, size));
        unmap(process, old, old_size);
    }
    if (found)
        mappings_add(process, mapping);
    file_release(mapping.file);
}

/* address, old size, new size, flags, new address */
int64_t sys_mremap(struct call *call)
{
    struct process *process = call->process;
    guest_addr old = call->args[0];
    int64_t old_size = get_range(call), flags = call->args[3];
    int64_t size = (int64_t)process_page_up(process, call->args[2]);
    bool is_fixed = flags & MREMAP_FIXED;
    if (old_size == -ENOMEM)
        return -EFAULT;
    if (old_size <= 0 || !size || flags & ~(MREMAP_MAYMOVE | MREMAP_FIXED) || flags == MREMAP_FIXED)
        return -EINVAL;
    if (!is_inside(process, 0, size))
        return -ENOMEM;
    if (size <= old_size && !is_fixed) {
        if (size < old_size && cannot_split_at(process, old + old_size))
            return -ENOMEM;
        if (size < old_size)
            unmap(process, old + size, old_size - size);
        return (int64_t)old;
    }
    const struct mapping *mapping = mappings_find(process, old, 1);
    if (size > old_size && mapping && mapping->is_copy) {
        process_warn(process, "mremap cannot grow a private mapping of a file; it returns ENOMEM");
        return -ENOMEM;
    }
    if (mapping && mapping->file)
        TRY(check_shared_size(process, size));

    int64_t start = (int64_t)old;
    if (is_fixed || old + size > call->abi->mmap_top || !may_grow_by(process, size - old_size) ||
        !memory_is_free(process->memory, old + old_size, size - old_size)) {
        if (!(flags & MREMAP_MAYMOVE))
            return -ENOMEM;
        start = choose_address(process, is_fixed ? call->args[4] : 0, size, is_fixed);
        TRY(start);
        if (start < (int64_t)old + old_size && (int64_t)old < start + size)
            return -EINVAL;
    }
    remap(process, old, old_size, start, size);
    return start;
}

/* address, size, protection */
int64_t sys_mprotect(struct call *call)
{
    struct process *process = call->process;
    guest_addr start = call->args[0], stack = process_stack_bottom(process);
    int64_t size = get_range(call);
    if (size <= 0)
        return size;
    guest_addr end = start + size;
    ARRAY_EACH (mapping, process->space->mappings.list)
        if (call->args[2] & PROT_WRITE && mapping->file && mapping->start < end &&
            start < mapping->end && !is_writable(mapping->file))
            return -EACCES;
    /* This is how a dynamic loader makes the whole stack executable. */
    if (call->args[2] & PROT_GROWSDOWN)
        start = MIN(start, stack);
    if (cannot_split_at(process, start) || cannot_split_at(process, end))
        return -ENOMEM;
    return memory_protect(process->memory, start, end - start, call->args[2]) ? 0 : -ENOMEM;
}

static bool is_private_anonymous(const struct process *process, guest_addr page)
{
    size_t count = 0;
    const struct placement *placements = machine_placements(process->machine, &count);
    for (size_t i = 0; i < count; i++)
        if (page >= placements[i].start && page < placements[i].end)
            return false;
    return !mappings_find(process, page, 1);
}

/* address, size, advice. Only MADV_DONTNEED shows: anonymous memory reads as zeros after it. */
int64_t sys_madvise(struct call *call)
{
    struct process *process = call->process;
    int64_t size = get_range(call);
    if (size <= 0 || call->args[2] != MADV_DONTNEED)
        return MIN(size, 0);
    uint64_t page = memory_page_size(process->memory);
    for (guest_addr start = call->args[0], end = start + size; start < end;) {
        unsigned permissions = memory_flags_at(process->memory, start) & MEMORY_PERMISSIONS;
        guest_addr at = start;
        while (at < end && is_private_anonymous(process, at) &&
               (memory_flags_at(process->memory, at) & MEMORY_PERMISSIONS) == permissions)
            at += page;
        if (at > start)
            memory_map(process->memory, start, at - start, permissions);
        start = MAX(at, start + page);
    }
    return 0;
}

/* address, size */
int64_t sys_msync(struct call *call)
{
    int64_t size = get_range(call);
    TRY(size);
    mappings_sync_range(call->process, call->args[0], size);
    return 0;
}

/* address, size, a byte for each page. Every page is resident. */
int64_t sys_mincore(struct call *call)
{
    int64_t size = get_range(call);
    TRY(size);
    size_t pages = (size_t)size >> call->process->isa->page_bits;
    uint8_t *bytes = memset(files_scratch(&call->process->files, pages), 1, pages);
    return call_put_bytes(call, call->args[2], bytes, pages);
}
