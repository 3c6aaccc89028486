/* epoll, over simulated and host files alike. Each wait polls the whole list of interests. */
#include <string.h>
#include <sys/epoll.h>

#include "sim/linux/calls/calls.h"
#include "sim/linux/kinds/kinds.h"
#include "sim/linux/saved/saving.h"

enum { NESTING_MAX = 4, EVENT_BITS = 0xffff };

static_assert(EPOLLIN == POLLIN && EPOLLWRNORM == POLLWRNORM && EPOLLRDHUP == POLLRDHUP,
              "epoll's events, which are the same on every ABI, serve as the host's");

const struct layout epoll_event_layout = {
    .size = 16, .fields = {[EPOLL_EVENTS] = {0, 4}, [EPOLL_DATA] = {8, 8}}};

struct interest {
    struct file *file; /* as a watcher: it may have been closed */
    int number;
    uint32_t events;
    uint64_t data;
    bool is_spent; /* by EPOLLONESHOT */
    /* For EPOLLET: the events that have held, with no activity, since they were reported. */
    unsigned reported;
    struct activity seen;
};

struct epoll {
    ARRAY(struct interest) interests;
    size_t next;    /* where the next report starts, so that a short one starves nobody */
    bool is_nested; /* it has been in another's list */
};

static void remove_interest(struct epoll *epoll, size_t index)
{
    struct interest *interest = &epoll->interests.items[index];
    file_drop_watcher(interest->file);
    memmove(interest, interest + 1, (--epoll->interests.count - index) * sizeof *interest);
}

static struct epoll *without_closed(struct file *file)
{
    struct epoll *epoll = file->state;
    for (size_t i = epoll->interests.count; i-- > 0;)
        if (!epoll->interests.items[i].file->references)
            remove_interest(epoll, i);
    return epoll;
}

/* The events to report now, if any. */
static unsigned events_of(struct call *call, struct interest *interest)
{
    if (interest->is_spent)
        return 0;
    unsigned ready = file_poll(call, interest->file, interest->events & EVENT_BITS);
    const struct activity *activity = interest->file->activity;
    interest->reported &= ready;
    if (activity->inputs != interest->seen.inputs)
        interest->reported &= ~FILE_READABLE;
    if (activity->outputs != interest->seen.outputs)
        interest->reported &= ~FILE_WRITABLE;
    interest->seen = *activity;
    return ready & ~interest->reported ? ready : 0;
}

static unsigned poll_epoll(struct call *call, struct file *file, unsigned events)
{
    (void)events;
    struct epoll *epoll = without_closed(file);
    ARRAY_EACH (interest, epoll->interests)
        if (events_of(call, interest))
            return FILE_READABLE;
    return 0;
}

static void watch_epoll(struct call *call, struct file *file, unsigned events)
{
    struct epoll *epoll = without_closed(file);
    ARRAY_EACH (interest, epoll->interests) {
        if (interest->is_spent || !(events & FILE_READABLE))
            continue;
        if (interest->reported)
            wait_on(call, &interest->file->activity->outputs);
        /* The host's poll cannot be told to overlook these two. */
        if (interest->reported & (POLLHUP | POLLERR))
            wait_on(call, interest->file->activity);
        else
            file_watch(call, interest->file, interest->events & EVENT_BITS & ~interest->reported);
    }
}

static void close_epoll(struct file *file)
{
    struct epoll *epoll = file->state;
    ARRAY_EACH (interest, epoll->interests)
        file_drop_watcher(interest->file);
    ARRAY_CLEAR(epoll->interests);
    free(epoll);
}

ARCHIVE_COVERS(struct epoll, 40);
static void archive_epoll(struct archive *archive, struct file *file)
{
    struct epoll *epoll = file->state = archive->reads ? NEW(struct epoll) : without_closed(file);
    ARCHIVE_UNSIGNED(archive, epoll->next);
    ARCHIVE_UNSIGNED(archive, epoll->is_nested);
}

ARCHIVE_COVERS(struct interest, 48);
static void archive_interests(struct archive *archive, struct file *file)
{
    struct epoll *epoll = file->state;
    ARCHIVE_EACH(archive, interest, epoll->interests)
    {
        saving_file_pointer(archive, &interest->file);
        if (!interest->file) {
            epoll->interests.count--;
            return;
        }
        interest->file->watchers += archive->reads;
        ARCHIVE_SIGNED(archive, interest->number);
        ARCHIVE_UNSIGNED(archive, interest->events);
        ARCHIVE_UNSIGNED(archive, interest->data);
        ARCHIVE_UNSIGNED(archive, interest->is_spent);
        ARCHIVE_UNSIGNED(archive, interest->reported);
        saving_activity(archive, &interest->seen);
    }
}

const struct file_kind epoll_kind = {.name = "anon_inode:[eventpoll]",
                                     .poll = poll_epoll,
                                     .watch = watch_epoll,
                                     .close = close_epoll,
                                     .archive = archive_epoll,
                                     .archive_links = archive_interests};

static int add_epoll(struct call *call, int flags)
{
    struct file *file = file_simulate(call, &epoll_kind, NEW(struct epoll), 0, O_RDWR);
    return files_add(call->process, file, 0, flags & O_CLOEXEC);
}

/* size */
int64_t sys_epoll_create(struct call *call)
{
    return call->args[0] > 0 ? add_epoll(call, 0) : -EINVAL;
}

/* flags */
int64_t sys_epoll_create1(struct call *call)
{
    int flags = kinds_creation_flags(call, call->args[0]);
    return flags & ~O_CLOEXEC ? -EINVAL : add_epoll(call, flags);
}

static bool nests_deeper(struct file *file, unsigned depth)
{
    if (file->kind != &epoll_kind)
        return false;
    struct epoll *epoll = without_closed(file);
    ARRAY_EACH (interest, epoll->interests)
        if (depth && nests_deeper(interest->file, depth - 1))
            return true;
    return !depth;
}

/* An epoll that is in another's list takes no further one. So nesting grows only from the top,
 * where its depth can be seen, and has no cycle. */
static int check_new_interest(const struct epoll *epoll, struct file *file)
{
    if (file->kind != &epoll_kind)
        return 0;
    if (epoll->is_nested || nests_deeper(file, NESTING_MAX))
        return -ELOOP;
    ((struct epoll *)file->state)->is_nested = true;
    return 0;
}

bool epolls_are_sound(struct archive *archive)
{
    ARRAY_EACH (file, saving_of(archive)->files) {
        if ((*file)->kind != &epoll_kind)
            continue;
        struct epoll *epoll = (*file)->state;
        ARRAY_EACH (interest, epoll->interests)
            if (interest->file->kind == &epoll_kind &&
                (!((struct epoll *)interest->file->state)->is_nested ||
                 nests_deeper(interest->file, NESTING_MAX)))
                return false;
    }
    return true;
}

/* epoll, operation, file, event */
int64_t sys_epoll_ctl(struct call *call)
{
    struct file *file = call->files[2];
    int64_t operation = call->args[1], fields[FIELDS_MAX] = {0};
    if (operation != EPOLL_CTL_DEL)
        TRY(call_get_struct(call, call->args[3], &epoll_event_layout, fields));
    if (!file->kind->poll || S_ISREG(file->opened.st_mode) || S_ISDIR(file->opened.st_mode))
        return -EPERM;
    if (call->files[0]->kind != &epoll_kind || call->files[0] == file ||
        operation < EPOLL_CTL_ADD || operation > EPOLL_CTL_MOD)
        return -EINVAL;

    struct epoll *epoll = without_closed(call->files[0]);
    struct interest wanted = {file, (int)call->args[2], fields[EPOLL_EVENTS], fields[EPOLL_DATA],
                              .seen = *file->activity};
    struct interest *found = NULL;
    ARRAY_EACH (interest, epoll->interests)
        if (interest->file == file && interest->number == wanted.number)
            found = interest;
    if ((operation == EPOLL_CTL_ADD) != !found)
        return found ? -EEXIST : -ENOENT;
    if (!found) {
        TRY(check_new_interest(epoll, file));
        file->watchers++;
        ARRAY_PUSH(epoll->interests, wanted);
    } else if (operation == EPOLL_CTL_MOD) {
        *found = wanted;
    } else {
        remove_interest(epoll, found - epoll->interests.items);
    }
    activity_note(call->process->system, call->files[0]->activity, POLLIN);
    return 0;
}

/* Stores the events that there are, and returns how many. */
static int64_t report(struct call *call, struct epoll *epoll)
{
    int64_t count = 0;
    size_t first = epoll->next, total = epoll->interests.count;
    epoll->next = 0;
    for (size_t i = 0; i < total; i++) {
        struct interest *interest = &epoll->interests.items[(first + i) % total];
        if (count == call->args[2]) {
            epoll->next = (first + i) % total;
            break;
        }
        unsigned events = events_of(call, interest);
        if (!events)
            continue;
        const int64_t fields[FIELDS_MAX] = {
            [EPOLL_EVENTS] = events, [EPOLL_DATA] = (int64_t)interest->data};
        if (call_put_struct(call, call->args[1] + count * epoll_event_layout.size,
                            &epoll_event_layout, fields) < 0)
            return count ? count : -EFAULT;
        count++;
        interest->reported = interest->events & EPOLLET ? events : 0;
        interest->is_spent = interest->events & EPOLLONESHOT;
    }
    return count;
}

/* epoll, events, their number, timeout, signal mask, its size. The timeout is in milliseconds
 * unless the row has a layout. */
int64_t sys_epoll_wait(struct call *call)
{
    struct file *file = call->files[0];
    int64_t timeout = poll_get_timeout(call, call->args[3]);
    TRY(timeout);
    if (file->kind != &epoll_kind || call->args[2] <= 0)
        return -EINVAL;
    TRY(wait_with_mask(call, call->args[4], call->args[5]));
    int64_t count = report(call, without_closed(file)), deadline = wait_deadline(call, timeout);
    if (count || system_now(call->process->system) >= deadline)
        return count;
    file_watch(call, file, POLLIN);
    wait_until(call, deadline);
    return wait_block(call, WAIT_INTERRUPTED);
}
