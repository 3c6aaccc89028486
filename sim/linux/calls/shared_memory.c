/* System V's shared memory. It belongs to the run: no process outside sees it, and it ends with the
 * run. Flags and commands are the same on every ABI. */
#include <sys/shm.h>

#include "sim/linux/backing.h"
#include "sim/linux/calls/calls.h"

enum { SHARED_IDS_MAX = 4096 }; /* Linux's kernel.shmmni */
enum { NEW_LAYOUT = 0x100 };    /* IPC_64, which C libraries add to every command */
/* For the `ipc` call, from linux/ipc.h. */
enum { CALL_BITS = 0xffff, CALL_SHMAT = 21, CALL_SHMDT, CALL_SHMGET, CALL_SHMCTL };

static struct backing *find_by_id(const struct call *call, int64_t id)
{
    ARRAY_EACH (backing, call->process->system->commons.backings)
        if (id > 0 && (*backing)->shm.id == id)
            return *backing;
    return NULL;
}

static int64_t get(struct call *call, int key, uint64_t size, int64_t flags)
{
    struct process *process = call->process;
    struct commons *commons = &process->system->commons;
    ARRAY_EACH (each, commons->backings) {
        const struct backing *backing = *each;
        if (key == IPC_PRIVATE || backing->shm.key != key)
            continue;
        if (flags & IPC_CREAT && flags & IPC_EXCL)
            return -EEXIST;
        return size > backing->shm.size ? -EINVAL : backing->shm.id;
    }
    if (key != IPC_PRIVATE && !(flags & IPC_CREAT))
        return -ENOENT;
    if (!size || size > SEGMENT_MAX_BYTES)
        return -EINVAL;
    if (commons->backings.count >= SHARED_IDS_MAX || commons->last_shared_id == INT_MAX)
        return -ENOSPC;
    struct error error;
    struct backing *backing =
        backing_create(process->system, process_page_up(process, size), &error);
    if (!backing) {
        process_warn(process, "shmget returns ENOMEM: %s", error.message);
        return -ENOMEM;
    }
    backing->shm.id = ++commons->last_shared_id;
    backing->shm.key = key;
    backing->shm.creator = process->id;
    backing->shm.mode = flags & ACCESSPERMS;
    backing->shm.size = size;
    return backing->shm.id;
}

static int64_t attach(struct call *call, int64_t id, guest_addr wish, int64_t flags)
{
    struct process *process = call->process;
    struct backing *backing = find_by_id(call, id);
    if (!backing)
        return -EINVAL;
    uint64_t size = process_page_up(process, backing->shm.size);
    if (flags & SHM_RND)
        wish -= wish % call->abi->shared_alignment;
    int64_t start = memory_choose_address(process, wish, size, wish != 0);
    TRY(start);
    if (!(flags & SHM_REMAP) && !memory_is_free(process->memory, start, size))
        return -EINVAL;
    struct mapping mapping = {start, start + size, .backing = backing,
                              .is_read_only = flags & SHM_RDONLY};
    unsigned permissions = MEMORY_READ | (flags & SHM_RDONLY ? 0 : MEMORY_WRITE) |
                           (flags & SHM_EXEC ? MEMORY_EXEC : 0);
    backing->shm.last_user = process->id;
    return mappings_make(process, mapping, permissions) ? start : -ENOMEM;
}

static int64_t detach(struct process *process, guest_addr start)
{
    struct mapping first = mappings_part(process, start, 1);
    if (!first.backing || !first.backing->shm.id || first.offset)
        return -EINVAL;
    first.backing->shm.last_user = process->id;
    first.backing->references++;
    /* It may have been split or partly unmapped since. */
    struct mappings *mappings = &process->space->mappings;
    for (size_t i = mappings->list.count; i-- > 0;) {
        struct mapping part = mappings->list.items[i];
        if (part.backing == first.backing && part.start - part.offset == start)
            mappings_unmap(process, part.start, part.end - part.start);
    }
    backing_release(first.backing);
    return 0;
}

static int put_status(struct call *call, const struct backing *backing, guest_addr address)
{
    const struct process *process = call->process;
    const int64_t fields[FIELDS_MAX] = {
        [SHMID_KEY] = backing->shm.key,
        [SHMID_UID] = process->euid,
        [SHMID_GID] = process->egid,
        [SHMID_CUID] = process->euid,
        [SHMID_CGID] = process->egid,
        [SHMID_MODE] = backing->shm.mode | (backing->shm.is_removed ? SHM_DEST : 0),
        [SHMID_SEGSZ] = (int64_t)backing->shm.size,
        [SHMID_CPID] = backing->shm.creator,
        [SHMID_LPID] = backing->shm.last_user,
        [SHMID_NATTCH] = backing->references - !backing->shm.is_removed};
    return call_put_struct(call, address, &call->abi->layouts[LAYOUT_SHMID], fields);
}

static int64_t control(struct call *call, int64_t id, int64_t command, guest_addr address)
{
    struct backing *backing = find_by_id(call, id);
    int64_t fields[FIELDS_MAX] = {0};
    switch (backing ? command & ~NEW_LAYOUT : -1) {
    case IPC_STAT:
        return put_status(call, backing, address);
    case IPC_SET:
        TRY(call_get_struct(call, address, &call->abi->layouts[LAYOUT_SHMID], fields));
        backing->shm.mode = fields[SHMID_MODE] & ACCESSPERMS;
        return 0;
    case IPC_RMID:
        if (backing->shm.is_removed)
            return 0;
        backing->shm.is_removed = true;
        backing->shm.key = IPC_PRIVATE;
        backing_release(backing);
        return 0;
    case SHM_LOCK:
    case SHM_UNLOCK:
        return 0;
    default:
        return -EINVAL;
    }
}

/* key, size, flags */
int64_t sys_shmget(struct call *call)
{
    return get(call, (int)call->args[0], call->args[1], call->args[2]);
}

/* id, address, flags */
int64_t sys_shmat(struct call *call)
{
    return attach(call, call->args[0], call->args[1], call->args[2]);
}

/* address */
int64_t sys_shmdt(struct call *call)
{
    return detach(call->process, call->args[0]);
}

/* id, command, status */
int64_t sys_shmctl(struct call *call)
{
    return control(call, call->args[0], call->args[1], call->args[2]);
}

/* call, first, second, third, pointer: o32's older way to make any of System V's calls */
int64_t sys_ipc(struct call *call)
{
    const int64_t *args = call->args;
    switch (args[0] & CALL_BITS) {
    case CALL_SHMGET:
        return get(call, (int)args[1], args[2], args[3]);
    case CALL_SHMDT:
        return detach(call->process, args[4]);
    case CALL_SHMCTL:
        return control(call, args[1], args[2], args[4]);
    case CALL_SHMAT: {
        int64_t start = attach(call, args[1], args[4], args[2]);
        TRY(start);
        return call_put_number(call, args[3], call->process->isa->word_bytes, start);
    }
    default:
        process_warn(call->process, "System V's semaphores and message queues are not supported; "
                                    "their calls return ENOSYS");
        return -ENOSYS;
    }
}
