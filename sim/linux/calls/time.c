/* Reading the guest's clocks, and sleeping, which takes no real time. */
#include <time.h>

#include "sim/linux/calls/calls.h"

enum { MICROSECOND = 1000 };

int64_t time_deadline(const struct process *process, int64_t clock, int64_t time)
{
    int64_t ahead = time_read_clock(process, clock) - system_now(process->system);
    return time >= WAIT_HORIZON + ahead ? WAIT_FOREVER : MAX(time - ahead, 0);
}

static int64_t fraction_unit(const struct call *call)
{
    enum layout_id id = call->row->layout;
    return id == LAYOUT_TIMEVAL || id == LAYOUT_RUSAGE ? MICROSECOND : 1;
}

int time_get_pair(const struct call *call, guest_addr address, int64_t pair[2])
{
    TRY(call_get_struct(call, address, call_layout(call), pair));
    /* For a 32-bit guest, half of a 64-bit fraction is padding. */
    if (call->process->isa->word_bytes == sizeof(int32_t))
        pair[TIME_FRACTION] = (int32_t)pair[TIME_FRACTION];
    /* Clamped, a fraction that is out of range stays so, and cannot overflow. */
    pair[TIME_FRACTION] = MAX(MIN(pair[TIME_FRACTION], INT32_MAX), INT32_MIN) * fraction_unit(call);
    return 0;
}

int64_t time_get_duration(const struct call *call, guest_addr address)
{
    int64_t pair[2] = {0};
    TRY(time_get_pair(call, address, pair));
    /* select alone takes more than a second's worth of microseconds. */
    if (pair[TIME_SEC] < 0 || pair[TIME_FRACTION] < 0 ||
        (pair[TIME_FRACTION] >= NANOSECONDS && fraction_unit(call) == 1))
        return -EINVAL;
    /* Even as a date, the longest lies beyond the horizon. */
    const int64_t most_seconds = (WAIT_HORIZON + WAIT_HORIZON / 2) / NANOSECONDS;
    return MIN(pair[TIME_SEC], most_seconds) * NANOSECONDS + pair[TIME_FRACTION];
}

int time_put(const struct call *call, guest_addr address, int64_t time)
{
    const int64_t fields[FIELDS_MAX] = {[TIME_SEC] = time / NANOSECONDS,
                                        [TIME_FRACTION] = time % NANOSECONDS / fraction_unit(call)};
    return call_put_struct(call, address, call_layout(call), fields);
}

/* where the seconds go too */
int64_t sys_time(struct call *call)
{
    int64_t seconds = time_read_clock(call->process, CLOCK_REALTIME) / NANOSECONDS;
    if (call->args[0])
        TRY(call_put_number(call, call->args[0], call->process->isa->word_bytes, seconds));
    return seconds;
}

/* time, zone */
int64_t sys_gettimeofday(struct call *call)
{
    if (call->args[0])
        TRY(time_put(call, call->args[0], time_read_clock(call->process, CLOCK_REALTIME)));
    return call->args[1] ? call_put_number(call, call->args[1], 2 * sizeof(int), 0) : 0;
}

/* clock, time */
int64_t sys_clock_gettime(struct call *call)
{
    int64_t now = time_read_clock(call->process, call->args[0]);
    TRY(now);
    return time_put(call, call->args[1], now);
}

/* clock, resolution */
int64_t sys_clock_getres(struct call *call)
{
    TRY(time_read_clock(call->process, call->args[0]));
    return call->args[1] ? time_put(call, call->args[1], 1) : 0;
}

/* clock, flags, time, remainder. A sleep by processor time lasts as long as any other. */
int64_t sys_clock_nanosleep(struct call *call)
{
    struct wait *wait = &call->task->wait;
    bool is_absolute = call->args[1] & TIMER_ABSTIME;
    if (!wait->tries) {
        int64_t time = time_get_duration(call, call->args[2]);
        TRY(time_read_clock(call->process, call->args[0]));
        TRY(time);
        wait->progress = is_absolute ? time_deadline(call->process, call->args[0], time)
                                     : wait_deadline(call, time);
    }
    int64_t deadline = (int64_t)wait->progress, left = deadline - system_now(call->process->system);
    if (left <= 0)
        return 0;
    wait_until(call, deadline);
    int result = wait_block(call, WAIT_INTERRUPTED);
    if (result == -ESIGNALLED && !is_absolute && call->args[3])
        TRY(time_put(call, call->args[3], left));
    return result;
}

/* four longs: the user and system times, and then the children's. No time is the system's. */
int64_t sys_times(struct call *call)
{
    enum { TICK = NANOSECONDS / GUEST_TICKS_PER_SECOND };
    const struct process *process = call->process;
    const int64_t times[] = {process_time(process), 0, process->time_of_children, 0};
    unsigned size = process->isa->word_bytes;
    for (uint64_t i = 0; call->args[0] && i < COUNT_OF(times); i++)
        TRY(call_put_number(call, call->args[0] + i * size, size, times[i] / TICK));
    return system_now(process->system) / TICK;
}

/* whose, usage */
int64_t sys_getrusage(struct call *call)
{
    switch (call->args[0]) {
    case RUSAGE_SELF:
        return time_put(call, call->args[1], process_time(call->process));
    case RUSAGE_THREAD:
        return time_put(call, call->args[1], task_time(call->task));
    case RUSAGE_CHILDREN:
        return time_put(call, call->args[1], call->process->time_of_children);
    default:
        return -EINVAL;
    }
}
