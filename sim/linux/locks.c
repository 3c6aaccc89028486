/* Taking locks, and waiting for them. */
#include "sim/linux/locks.h"

#include <sys/file.h>
#include <unistd.h>

#include "sim/linux/backing.h"
#include "sim/linux/calls/calls.h"
#include "sim/linux/kinds/kinds.h"

static struct commons *commons_of(const struct process *process)
{
    return &process->system->commons;
}

static struct locker *locker_of_process(const struct process *process, const struct file *file)
{
    ARRAY_EACH (locker, commons_of(process)->lockers)
        if (locker->owner == process && file_is_same(locker->file, file))
            return locker;
    return NULL;
}

static struct locker *add_locker(struct commons *commons, struct locker locker)
{
    ARRAY_EACH (known, commons->lockers)
        if (known->file == locker.file)
            return known;
    ARRAY_PUSH(commons->lockers, locker);
    return &commons->lockers.items[commons->lockers.count - 1];
}

void locks_note_close(struct process *process, const struct file *file)
{
    struct locker *locker = locker_of_process(process, file);
    if (locker)
        file_release(locker->file);
}

void locks_note_release(const struct file *file)
{
    struct commons *commons = &file->system->commons;
    ARRAY_EACH (locker, commons->lockers) {
        if (locker->file == file) {
            *locker = commons->lockers.items[--commons->lockers.count];
            wait_wake(file->system, &commons->lockers);
            return;
        }
    }
}

/* The description through which the process takes its record locks on a file. */
static int get_own_description(struct process *process, struct file **file)
{
    struct locker *locker = locker_of_process(process, *file);
    if (!locker) {
        char link[NAME_MAX];
        path_of_descriptor((*file)->host, link);
        /* Another of its descriptors may later want the other kind of lock. */
        int flags = O_CLOEXEC | O_NONBLOCK | O_NOCTTY;
        int host = S_ISREG((*file)->opened.st_mode) ? open(link, flags | O_RDWR) : -1;
        if (host < 0)
            host = open(link, flags | ((*file)->flags & O_ACCMODE));
        if (host < 0)
            return -ENOLCK;
        struct file *own = file_create(host);
        own->system = process->system;
        locker = add_locker(commons_of(process), (struct locker){.file = own, .owner = process});
    }
    *file = locker->file;
    return 0;
}

/* The guest's locker that holds a lock which F_OFD_GETLK has reported to `asker`, or NULL. A holder
 * is not in its own way, so it is the one that gets another answer, unless two hold just the same.
 */
static const struct locker *holder_of(const struct commons *commons, const struct file *asker,
                                      const struct flock *held)
{
    const struct locker *likely = NULL;
    ARRAY_EACH (locker, commons->lockers) {
        if (held->l_pid != -1 || locker->file == asker || !file_is_same(locker->file, asker))
            continue;
        struct flock seen = {.l_type = F_WRLCK, .l_start = held->l_start, .l_len = held->l_len};
        fcntl(locker->file->host, F_OFD_GETLK, &seen);
        if (seen.l_type != held->l_type || seen.l_start != held->l_start ||
            seen.l_len != held->l_len)
            return locker;
        likely = held->l_type == F_RDLCK ? locker : NULL;
    }
    return likely;
}

static int wait_for_lock(struct call *call, bool is_held_by_guest)
{
    wait_on(call, &commons_of(call->process)->lockers);
    if (!is_held_by_guest)
        host_watch_for_a_moment(call);
    return wait_block(call, WAIT_RESTARTS);
}

static int set_lock(struct call *call, struct file *file, struct flock lock, bool may_wait)
{
    struct commons *commons = commons_of(call->process);
    add_locker(commons, (struct locker){.file = file});
    int result = (int)host_result(fcntl(file->host, F_OFD_SETLK, &lock));
    if (result == 0 && lock.l_type != F_WRLCK)
        wait_wake(call->process->system, &commons->lockers);
    if (result != -EAGAIN || !may_wait)
        return result;
    fcntl(file->host, F_OFD_GETLK, &lock);
    return wait_for_lock(call, lock.l_type == F_WRLCK && holder_of(commons, file, &lock));
}

static int get_lock(struct call *call, const struct file *file, struct flock lock, int64_t *fields)
{
    TRY(host_result(fcntl(file->host, F_OFD_GETLK, &lock)));
    fields[LOCK_TYPE] = abi_to_guest(&call->abi->lock_types, lock.l_type, 0);
    if (lock.l_type == F_UNLCK)
        return 0;
    const struct locker *holder = holder_of(commons_of(call->process), file, &lock);
    fields[LOCK_WHENCE] = lock.l_whence;
    fields[LOCK_START] = lock.l_start;
    fields[LOCK_LEN] = lock.l_len;
    fields[LOCK_PID] = holder && holder->owner ? holder->owner->id : lock.l_pid;
    return 0;
}

int locks_serve_record(struct call *call, int command)
{
    const struct abi *abi = call->abi;
    const struct layout *layout =
        &abi->layouts[command & FCNTL_WIDE ? LAYOUT_FLOCK64 : LAYOUT_FLOCK];
    command &= ~FCNTL_WIDE;
    struct file *file = call->files[0];
    int64_t fields[FIELDS_MAX] = {0};
    TRY(call_get_struct(call, call->args[2], layout, fields));
    struct flock lock = {.l_type = (short)abi_to_host(&abi->lock_types, fields[LOCK_TYPE], -1),
                         .l_whence = (short)fields[LOCK_WHENCE],
                         .l_start = fields[LOCK_START],
                         .l_len = fields[LOCK_LEN]};
    bool asks = command == F_GETLK || command == F_OFD_GETLK;
    if (file->kind != &host_kind)
        return -EINVAL;
    if (file->flags & O_PATH || (!asks && lock.l_type == F_RDLCK && !file_allows(file, O_RDONLY)) ||
        (!asks && lock.l_type == F_WRLCK && !file_allows(file, O_WRONLY)))
        return -EBADF;
    if (lock.l_whence == SEEK_CUR) {
        if (__builtin_add_overflow(lock.l_start, lseek(file->host, 0, SEEK_CUR), &lock.l_start))
            return -EOVERFLOW;
        lock.l_whence = SEEK_SET;
    }

    /* Processes that share a mapping take turns by locks, so each must see the other's stores. */
    backings_sync_file(call->process->system, file, 0, INT64_MAX);
    if (command == F_GETLK || command == F_SETLK || command == F_SETLKW)
        TRY(get_own_description(call->process, &file));
    if (!asks)
        return set_lock(call, file, lock, command == F_SETLKW || command == F_OFD_SETLKW);
    TRY(get_lock(call, file, lock, fields));
    return call_put_struct(call, call->args[2], layout, fields);
}

/* file, operation */
int64_t sys_flock(struct call *call)
{
    struct commons *commons = commons_of(call->process);
    struct file *file = call->files[0];
    int operation = (int)call->args[1];
    if (file->kind != &host_kind)
        return -EINVAL;
    backings_sync_file(call->process->system, file, 0, INT64_MAX);
    int64_t result = host_result(flock(file->host, operation | LOCK_NB));
    /* A lock that cannot be changed is lost. */
    struct locker *own = add_locker(commons, (struct locker){.file = file});
    if (own->has_flock)
        wait_wake(call->process->system, &commons->lockers);
    own->has_flock = result == 0 && !(operation & LOCK_UN);
    if (result != -EAGAIN || operation & LOCK_NB)
        return result;

    bool is_held_by_guest = false;
    ARRAY_EACH (locker, commons->lockers)
        is_held_by_guest |= locker->has_flock && file_is_same(locker->file, file);
    return wait_for_lock(call, is_held_by_guest);
}
