/* Files that are read as one 64-bit count: eventfd, and timerfd on the guest's clocks. */
#include <sys/eventfd.h>
#include <sys/timerfd.h>

#include "sim/linux/calls/calls.h"
#include "sim/linux/kinds/kinds.h"
#include "sim/linux/saved/saving.h"

#define EVENT_COUNT_MAX (UINT64_MAX - 1)

struct counter {
    uint64_t count;
    bool is_semaphore;

    /* A timer's. */
    int clock;
    int64_t due; /* by system_now; WAIT_FOREVER if it is not set */
    int64_t interval;
};

/* Counts the times that a timer has expired since it was last looked at. */
static struct counter *catch_up(struct file *file)
{
    struct counter *counter = file->state;
    int64_t now = system_now(file->system);
    if (now < counter->due)
        return counter;
    int64_t more = counter->interval ? (now - counter->due) / counter->interval : 0;
    counter->count += 1 + more;
    counter->due += more * counter->interval;
    bool repeats = counter->interval && counter->interval < WAIT_FOREVER - counter->due;
    counter->due = repeats ? counter->due + counter->interval : WAIT_FOREVER;
    file->activity->inputs++;
    return counter;
}

static int64_t read_counter(struct call *call, struct file *file, const struct transfer *transfer)
{
    struct counter *counter = catch_up(file);
    uint64_t value = counter->is_semaphore ? 1 : counter->count;
    if (transfer->size < sizeof value)
        return -EINVAL;
    if (!counter->count)
        return -EAGAIN;
    bytes_store(transfer->data, sizeof value, call->process->isa->big_endian, value);
    counter->count -= value;
    activity_note(file->system, file->activity, POLLOUT);
    return sizeof value;
}

static int64_t write_event(struct call *call, struct file *file, const struct transfer *transfer)
{
    struct counter *counter = file->state;
    if (transfer->size < sizeof counter->count)
        return -EINVAL;
    if (call->task->wait.progress)
        return 0; /* one write adds one value */
    uint64_t value = bytes_load(transfer->data, sizeof value, call->process->isa->big_endian);
    if (value > EVENT_COUNT_MAX)
        return -EINVAL;
    if (value > EVENT_COUNT_MAX - counter->count)
        return -EAGAIN;
    counter->count += value;
    activity_note(file->system, file->activity, POLLIN);
    return sizeof value;
}

static unsigned poll_counter(struct call *call, struct file *file, unsigned events)
{
    (void)call, (void)events;
    const struct counter *counter = catch_up(file);
    return (counter->count ? POLLIN : 0) |
           (file->kind->write && counter->count < EVENT_COUNT_MAX ? POLLOUT : 0);
}

static void watch_timer(struct call *call, struct file *file, unsigned events)
{
    const struct counter *counter = catch_up(file);
    if (events & POLLIN && !counter->count)
        wait_until(call, counter->due);
}

static void close_counter(struct file *file)
{
    free(file->state);
}

ARCHIVE_COVERS(struct counter, 32);
static void archive_counter(struct archive *archive, struct file *file)
{
    struct counter *counter = file->state = archive->reads ? NEW(struct counter) : file->state;
    ARCHIVE_UNSIGNED(archive, counter->count);
    ARCHIVE_UNSIGNED(archive, counter->is_semaphore);
    ARCHIVE_UP_TO(archive, counter->clock, CLOCK_BOOTTIME);
    ARCHIVE_UP_TO(archive, counter->due, WAIT_FOREVER);
    ARCHIVE_UP_TO(archive, counter->interval, WAIT_FOREVER);
}

const struct file_kind event_kind = {.name = "anon_inode:[eventfd]",
                                     .read = read_counter,
                                     .write = write_event,
                                     .poll = poll_counter,
                                     .close = close_counter,
                                     .archive = archive_counter};
const struct file_kind timer_kind = {.name = "anon_inode:[timerfd]",
                                     .read = read_counter,
                                     .poll = poll_counter,
                                     .watch = watch_timer,
                                     .close = close_counter,
                                     .archive = archive_counter};

static int add_counter(struct call *call, const struct file_kind *kind, struct counter counter,
                       int64_t guest_flags)
{
    int flags = kinds_creation_flags(call, guest_flags);
    TRY(flags);
    counter.due = WAIT_FOREVER;
    struct file *file =
        file_simulate(call, kind, alloc_copy(&counter, sizeof counter), 0, flags | O_RDWR);
    return files_add(call->process, file, 0, flags & O_CLOEXEC);
}

/* first count, flags */
int64_t sys_eventfd(struct call *call)
{
    struct counter counter = {.count = (uint32_t)call->args[0],
                              .is_semaphore = call->args[1] & EFD_SEMAPHORE};
    return add_counter(call, &event_kind, counter, call->args[1] & ~EFD_SEMAPHORE);
}

/* clock, flags */
int64_t sys_timerfd_create(struct call *call)
{
    int clock = (int)call->args[0];
    if (clock != CLOCK_REALTIME && clock != CLOCK_MONOTONIC && clock != CLOCK_BOOTTIME)
        return -EINVAL;
    return add_counter(call, &timer_kind, (struct counter){.clock = clock}, call->args[1]);
}

/* Stores an itimerspec: the interval, then the time that is left. */
static int put_timer(struct call *call, guest_addr address)
{
    const struct counter *timer = catch_up(call->files[0]);
    int64_t left = timer->due == WAIT_FOREVER ? 0 : timer->due - system_now(call->process->system);
    TRY(time_put(call, address, timer->interval));
    return time_put(call, address + call_layout(call)->size, left);
}

/* file, setting */
int64_t sys_timerfd_gettime(struct call *call)
{
    return call->files[0]->kind == &timer_kind ? put_timer(call, call->args[1]) : -EINVAL;
}

/* file, flags, new setting, old setting */
int64_t sys_timerfd_settime(struct call *call)
{
    struct file *file = call->files[0];
    int64_t interval = time_get_duration(call, call->args[2]);
    TRY(interval);
    int64_t first = time_get_duration(call, call->args[2] + call_layout(call)->size);
    TRY(first);
    if (file->kind != &timer_kind || call->args[1] & ~(TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET))
        return -EINVAL;
    if (call->args[3])
        TRY(put_timer(call, call->args[3]));

    struct counter *timer = file->state;
    int64_t now = system_now(file->system), left = first;
    if (call->args[1] & TFD_TIMER_ABSTIME)
        left = MAX(first - time_read_clock(call->process, timer->clock), -now);
    timer->count = 0;
    timer->interval = interval;
    timer->due = first && left < WAIT_FOREVER - now ? now + left : WAIT_FOREVER;
    wait_wake(file->system, file->activity);
    return 0;
}
