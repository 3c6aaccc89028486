/* The address space: the heap, and mappings. */
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>

#include "sim/linux/backing.h"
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
        mappings_unmap(process, new, old - new);
    process->space->heap_end = wanted;
    return (int64_t)wanted;
}

int64_t memory_choose_address(const struct process *process, guest_addr wish, uint64_t size,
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
        wish = mappings_find_room(process, size);
    return wish && may_grow_by(process, size) ? (int64_t)wish : -ENOMEM;
}

static bool is_sealed(const struct file *file)
{
    int seals = fcntl(file->host, F_GET_SEALS);
    return seals > 0 && seals & (F_SEAL_WRITE | F_SEAL_FUTURE_WRITE);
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
    if (!S_ISREG(status->st_mode) || (*file)->host < 0)
        return -ENODEV;
    if ((*file)->flags & O_PATH)
        return -EBADF;
    if (!file_allows(*file, O_RDONLY) || (stores_reach_it && !file_allows(*file, O_WRONLY)))
        return -EACCES;
    return stores_reach_it && is_sealed(*file) ? -EPERM : 0;
}

static int make(struct process *process, struct mapping mapping, unsigned permissions)
{
    uint64_t size = mapping.end - mapping.start;
    if (mapping.backing && mapping.offset + size > mapping.backing->segment->size)
        return -ENOMEM;
    /* A shared mapping costs qsim two copies of the file's bytes, however few the guest touches. */
    struct stat status;
    if (mapping.backing && mapping.file && fstat(mapping.file->host, &status) == 0 &&
        MIN((int64_t)size, status.st_size - (int64_t)mapping.offset) > (int64_t)SHARED_GIGABYTES_MAX
                                                                           << 30) {
        process_warn(process,
                     "a shared mapping may hold %d GB of a file at most; it returns ENOMEM",
                     SHARED_GIGABYTES_MAX);
        return -ENOMEM;
    }
    return mappings_make(process, mapping, permissions) ? 0 : -ENOMEM;
}

static int make_shared(struct process *process, struct mapping mapping, unsigned permissions)
{
    struct file *file = mapping.file;
    uint64_t size = mapping.end - mapping.start;
    mapping.is_read_only = file && (!file_allows(file, O_WRONLY) || is_sealed(file));
    struct error error;
    mapping.backing = file ? backing_of_file(process->system, file, mapping.offset + size, &error)
                           : backing_create(process->system, size, &error);
    if (!mapping.backing)
        process_warn(process, "mmap returns ENOMEM: %s", error.message);
    int result = mapping.backing ? make(process, mapping, permissions) : -ENOMEM;
    backing_release(mapping.backing);
    return result;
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
    int64_t start = memory_choose_address(process, call->args[0], size,
                                          flags & (MAP_FIXED | MAP_FIXED_NOREPLACE));
    TRY(start);
    if (flags & MAP_FIXED_NOREPLACE && !memory_is_free(process->memory, start, size))
        return -EEXIST;

    struct mapping mapping = {start, start + size, file, .offset = file ? offset : 0};
    TRY((is_shared ? make_shared : make)(process, mapping, permissions));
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
    mappings_unmap(process, call->args[0], size);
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

/* Copies the pages that differ. So those of zeros cost no memory and no log. */
static void copy_pages(struct process *process, guest_addr from, guest_addr to, uint64_t size)
{
    uint64_t page = memory_page_size(process->memory);
    for (uint64_t at = 0; at < size; at += page) {
        const uint8_t *bytes = memory_view(process->memory, from + at, page, 0);
        if (memcmp(bytes, memory_view(process->memory, to + at, page, 0), page) != 0)
            memory_poke(process->memory, to + at, bytes, page);
    }
}

static unsigned permissions_at(const struct process *process, guest_addr address)
{
    return memory_flags_at(process->memory, address) & MEMORY_PERMISSIONS;
}

static bool is_placed(const struct process *process, guest_addr start, guest_addr end)
{
    size_t count = 0;
    const struct placement *placements = machine_placements(process->machine, &count);
    for (size_t i = 0; i < count; i++)
        if (start < placements[i].end && placements[i].start < end)
            return true;
    return false;
}

/* Makes private pages what they were when first mapped: zeros, or their file's bytes. */
static void discard(struct process *process, guest_addr start, guest_addr end)
{
    uint64_t page = memory_page_size(process->memory);
    while (start < end) {
        const struct mapping *mapping = mappings_find(process, start, 1);
        guest_addr limit = mapping ? MIN(end, mapping->end) : end, at = start + page;
        ARRAY_EACH (other, process->space->mappings.list)
            limit = other->start > start ? MIN(limit, other->start) : limit;
        while (at < limit && permissions_at(process, at) == permissions_at(process, start))
            at += page;
        /* Mapping an image's pages afresh would take them from it. */
        if (!(mapping && mapping->backing) && !is_placed(process, start, at))
            mappings_make(process, mappings_part(process, start, at - start),
                          permissions_at(process, start));
        start = at;
    }
}

static int64_t move(struct call *call, guest_addr old, uint64_t old_size, uint64_t size)
{
    struct process *process = call->process;
    int64_t flags = call->args[3];
    guest_addr wish = flags & (MREMAP_FIXED | MREMAP_DONTUNMAP) ? call->args[4] : 0;
    int64_t start = memory_choose_address(process, wish, size, flags & MREMAP_FIXED);
    TRY(start);
    if ((guest_addr)start < old + MAX(old_size, 1) && old < start + size)
        return -EINVAL;
    struct mapping mapping = mappings_part(process, old, size);
    mapping.start = start;
    mapping.end = start + size;
    TRY(make(process, mapping, permissions_at(process, old)));
    if (!mapping.backing)
        copy_pages(process, old, start, MIN(old_size, size));
    if (flags & MREMAP_DONTUNMAP)
        discard(process, old, old + old_size);
    else if (old_size)
        mappings_unmap(process, old, old_size);
    return start;
}

/* address, old size, new size, flags, new address. With an old size of 0, it maps shared memory a
 * second time. */
int64_t sys_mremap(struct call *call)
{
    struct process *process = call->process;
    guest_addr old = call->args[0];
    int64_t old_size = get_range(call), flags = call->args[3];
    int64_t size = (int64_t)process_page_up(process, call->args[2]);
    bool must_move = flags & (MREMAP_FIXED | MREMAP_DONTUNMAP);
    if (old_size == -EINVAL || !size ||
        flags & ~(MREMAP_MAYMOVE | MREMAP_FIXED | MREMAP_DONTUNMAP) ||
        (must_move && !(flags & MREMAP_MAYMOVE)) || (flags & MREMAP_DONTUNMAP && size != old_size))
        return -EINVAL;
    if (old_size < 0 || !memory_flags_at(process->memory, old))
        return -EFAULT;
    if (!is_inside(process, 0, size))
        return -ENOMEM;
    if (!old_size && !mappings_part(process, old, size).backing)
        return -EINVAL;
    if (size <= old_size && !must_move) {
        if (size < old_size && cannot_split_at(process, old + old_size))
            return -ENOMEM;
        if (size < old_size)
            mappings_unmap(process, old + size, old_size - size);
        return (int64_t)old;
    }
    if (must_move || old + size > call->abi->mmap_top || !may_grow_by(process, size - old_size) ||
        !memory_is_free(process->memory, old + old_size, size - old_size))
        return flags & MREMAP_MAYMOVE ? move(call, old, old_size, size) : -ENOMEM;

    struct mapping more = mappings_part(process, old, size);
    more.start += old_size;
    more.offset += old_size;
    TRY(make(process, more, permissions_at(process, old)));
    return (int64_t)old;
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
        if (call->args[2] & PROT_WRITE && mapping->is_read_only && mapping->start < end &&
            start < mapping->end)
            return -EACCES;
    /* This is how a dynamic loader makes the whole stack executable. */
    if (call->args[2] & PROT_GROWSDOWN)
        start = MIN(start, stack);
    if (cannot_split_at(process, start) || cannot_split_at(process, end))
        return -ENOMEM;
    return memory_protect(process->memory, start, end - start, call->args[2]) ? 0 : -ENOMEM;
}

/* address, size, advice. Only MADV_DONTNEED shows. */
int64_t sys_madvise(struct call *call)
{
    int64_t size = get_range(call);
    if (size > 0 && call->args[2] == MADV_DONTNEED)
        discard(call->process, call->args[0], call->args[0] + size);
    return MIN(size, 0);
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
    uint8_t *bytes = memset(files_scratch(call->process, pages), 1, pages);
    return call_put_bytes(call, call->args[2], bytes, pages);
}
