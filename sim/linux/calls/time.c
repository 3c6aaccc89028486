/* The guest's clocks. An instruction takes one nanosecond, and sleeping takes no real time. */
#include <time.h>

#include "sim/linux/calls/calls.h"

enum { MICROSECOND = 1000 };

/* Every run starts at 2025-01-01 00:00:00 UTC, on a machine that has just booted. */
static const int64_t epoch = 1735689600LL * NANOSECONDS;
/* Durations and the time slept stop at about 146 years, so that no clock overflows. */
static const int64_t duration_max = INT64_MAX / 2;

int64_t time_read_clock(const struct process *process, int64_t clock)
{
    int64_t running = (int64_t)machine_now(process->machine);
    switch (clock) {
    case CLOCK_REALTIME:
    case CLOCK_REALTIME_COARSE:
    case CLOCK_TAI:
        return epoch + running + (int64_t)process->system->slept;
    case CLOCK_MONOTONIC:
    case CLOCK_MONOTONIC_RAW:
    case CLOCK_MONOTONIC_COARSE:
    case CLOCK_BOOTTIME:
        return running + (int64_t)process->system->slept;
    case CLOCK_PROCESS_CPUTIME_ID:
    case CLOCK_THREAD_CPUTIME_ID:
        return running;
    default:
        /* A negative number names the processor time of a given process or thread. */
        return clock < 0 ? running : -EINVAL;
    }
}

void time_sleep(struct process *process, int64_t duration)
{
    if (duration > 0)
        process->system->slept = MIN(process->system->slept + duration, duration_max);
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
    return MIN(pair[TIME_SEC], duration_max / NANOSECONDS) * NANOSECONDS + pair[TIME_FRACTION];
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

/* clock, flags, time. No sleep is cut short, so there is never a remainder to store. */
int64_t sys_clock_nanosleep(struct call *call)
{
    int64_t now = time_read_clock(call->process, call->args[0]);
    int64_t time = time_get_duration(call, call->args[2]);
    TRY(now);
    TRY(time);
    time_sleep(call->process, call->args[1] & TIMER_ABSTIME ? time - now : time);
    return 0;
}

static int64_t ticks_of(const struct process *process, int64_t clock)
{
    return time_read_clock(process, clock) / (NANOSECONDS / GUEST_TICKS_PER_SECOND);
}

/* four longs: the user time, then the system's and the children's, which are 0 */
int64_t sys_times(struct call *call)
{
    enum { TIMES = 4 };
    unsigned size = call->process->isa->word_bytes;
    for (uint64_t i = 0; call->args[0] && i < TIMES; i++)
        TRY(call_put_number(call, call->args[0] + i * size, size,
                            i ? 0 : ticks_of(call->process, CLOCK_PROCESS_CPUTIME_ID)));
    return ticks_of(call->process, CLOCK_MONOTONIC);
}

/* whose, usage */
int64_t sys_getrusage(struct call *call)
{
    int64_t who = call->args[0];
    if (who != RUSAGE_SELF && who != RUSAGE_THREAD && who != RUSAGE_CHILDREN)
        return -EINVAL;
    int64_t used = time_read_clock(call->process, CLOCK_PROCESS_CPUTIME_ID);
    return time_put(call, call->args[1], who == RUSAGE_CHILDREN ? 0 : used);
}
