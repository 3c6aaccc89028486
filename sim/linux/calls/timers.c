/* alarm, interval timers and POSIX timers. A setting is an interval and then a time, each in the
 * row's layout. */
#include <signal.h>
#include <sys/time.h>
#include <time.h>

#include "sim/linux/calls/calls.h"

enum { TIMERS_MAX = 4096, MICROSECOND = 1000 };

struct setting {
    int64_t interval, time;
};

static struct timer *find_timer(const struct process *process, int64_t id)
{
    ARRAY_EACH (timer, process->timers.list)
        if (timer->id == id)
            return timer;
    return NULL;
}

static struct timer *add_timer(struct process *process, struct timer timer)
{
    ARRAY_PUSH(process->timers.list, timer);
    return &process->timers.list.items[process->timers.list.count - 1];
}

static struct setting read_timer(const struct process *process, const struct timer *timer)
{
    timers_fire(process->system);
    return (struct setting){timer->interval,
                            timer->expiry ? timer->expiry - time_read_clock(process, timer->clock)
                                          : 0};
}

static void set_timer(struct process *process, struct timer *timer, struct setting setting,
                      bool is_absolute)
{
    int64_t base = is_absolute ? 0 : time_read_clock(process, timer->clock);
    timer->expiry = setting.time ? base + MIN(setting.time, INT64_MAX - MAX(base, 0)) : 0;
    timer->interval = setting.time ? MIN(setting.interval, WAIT_HORIZON / 2) : 0;
    timer->overrun = 0;
    scheduler_poke(process->system);
}

static int get_setting(const struct call *call, guest_addr address, struct setting *setting)
{
    setting->interval = time_get_duration(call, address);
    setting->time = time_get_duration(call, address + call_layout(call)->size);
    TRY(setting->interval);
    TRY(setting->time);
    return 0;
}

static int put_setting(const struct call *call, guest_addr address, struct setting setting)
{
    /* What is left must not round to 0, which says that the timer is not armed. */
    if (setting.time && call->row->layout == LAYOUT_TIMEVAL)
        setting.time = MAX(setting.time, MICROSECOND);
    TRY(time_put(call, address, setting.interval));
    return time_put(call, address + call_layout(call)->size, setting.time);
}

/* Without a new setting, the timer stops. */
static int exchange(struct call *call, struct timer *timer, guest_addr new, guest_addr old,
                    bool is_absolute)
{
    if (!timer)
        return -EINVAL;
    struct setting setting = {0}, before = read_timer(call->process, timer);
    if (new)
        TRY(get_setting(call, new, &setting));
    set_timer(call->process, timer, setting, is_absolute);
    return old ? put_setting(call, old, before) : 0;
}

/* Interval timers. */

static struct timer *interval_timer(const struct call *call, int64_t which)
{
    static const int host_signals[] = {
        [ITIMER_REAL] = SIGALRM, [ITIMER_VIRTUAL] = SIGVTALRM, [ITIMER_PROF] = SIGPROF};
    if ((uint64_t)which >= COUNT_OF(host_signals))
        return NULL;
    struct timer *timer = find_timer(call->process, ~which);
    if (timer)
        return timer;
    int clock = which == ITIMER_REAL ? CLOCK_MONOTONIC : CLOCK_PROCESS_CPUTIME_ID;
    struct signal_info info = {.number = signals_of_host(call->abi, host_signals[which]),
                               .code = SI_KERNEL};
    return add_timer(call->process,
                     (struct timer){(int)~which, time_pin_clock(call->task, clock), .info = info});
}

/* which, setting */
int64_t sys_getitimer(struct call *call)
{
    const struct timer *timer = interval_timer(call, call->args[0]);
    return timer ? put_setting(call, call->args[1], read_timer(call->process, timer)) : -EINVAL;
}

/* which, new setting, old setting */
int64_t sys_setitimer(struct call *call)
{
    return exchange(call, interval_timer(call, call->args[0]), call->args[1], call->args[2], false);
}

/* seconds */
int64_t sys_alarm(struct call *call)
{
    struct timer *timer = interval_timer(call, ITIMER_REAL);
    int64_t left = read_timer(call->process, timer).time;
    int64_t seconds = MIN((uint32_t)call->args[0], INT32_MAX);
    set_timer(call->process, timer, (struct setting){.time = seconds * NANOSECONDS}, false);
    return left ? MAX((left + NANOSECONDS / 2) / NANOSECONDS, 1) : 0;
}

/* POSIX timers. */

static struct timer *posix_timer(const struct call *call)
{
    return call->args[0] < 0 ? NULL : find_timer(call->process, call->args[0]);
}

/* A struct sigevent has a word and then these ints. */
static int get_event(const struct call *call, guest_addr address, struct timer *timer)
{
    enum { SIGNAL, NOTIFY, TASK, INTS };
    unsigned word = call->process->isa->word_bytes;
    uint64_t ints[INTS] = {0};
    TRY(call_get_number(call, address, word, &timer->info.value));
    for (size_t i = 0; i < INTS; i++)
        TRY(call_get_number(call, address + word + i * sizeof(int), sizeof(int), &ints[i]));
    timer->info.number = ints[NOTIFY] == SIGEV_NONE ? 0 : (int)ints[SIGNAL];
    if (ints[NOTIFY] == SIGEV_NONE)
        return 0;
    if (ints[NOTIFY] == SIGEV_THREAD_ID) {
        const struct task *task = task_find(call->process->system, (int)ints[TASK]);
        if (!task || task->process != call->process)
            return -EINVAL;
        timer->task = task->id;
    } else if (ints[NOTIFY] != SIGEV_SIGNAL && ints[NOTIFY] != SIGEV_THREAD) {
        return -EINVAL;
    }
    return signals_is_valid(call->abi, timer->info.number) ? 0 : -EINVAL;
}

/* clock, event, where the id goes */
int64_t sys_timer_create(struct call *call)
{
    struct timers *timers = &call->process->timers;
    const struct isa *isa = call->process->isa;
    int id = timers->next_id;
    /* The value is a union, whose int comes first. */
    unsigned shift = isa->big_endian ? (isa->word_bytes - sizeof id) * CHAR_BIT : 0;
    struct timer timer = {id, time_pin_clock(call->task, (int)call->args[0]),
                          .info = {.kind = INFO_TIMER,
                                   .number = signals_of_host(call->abi, SIGALRM),
                                   .code = call->abi->signal_abi->timer_code,
                                   .timer = id,
                                   .value = (uint64_t)id << shift}};
    TRY(time_read_clock(call->process, timer.clock));
    if (timers->list.count >= TIMERS_MAX || id == INT32_MAX)
        return -EAGAIN;
    if (call->args[1])
        TRY(get_event(call, call->args[1], &timer));
    TRY(call_put_number(call, call->args[2], sizeof id, id));
    timers->next_id++;
    add_timer(call->process, timer);
    return 0;
}

/* timer, flags, new setting, old setting */
int64_t sys_timer_settime(struct call *call)
{
    return exchange(call, call->args[2] ? posix_timer(call) : NULL, call->args[2], call->args[3],
                    call->args[1] & TIMER_ABSTIME);
}

/* timer, setting */
int64_t sys_timer_gettime(struct call *call)
{
    const struct timer *timer = posix_timer(call);
    return timer ? put_setting(call, call->args[1], read_timer(call->process, timer)) : -EINVAL;
}

/* timer */
int64_t sys_timer_getoverrun(struct call *call)
{
    const struct timer *timer = posix_timer(call);
    return timer ? timer->overrun : -EINVAL;
}

/* timer */
int64_t sys_timer_delete(struct call *call)
{
    struct timers *timers = &call->process->timers;
    struct timer *timer = posix_timer(call);
    if (!timer)
        return -EINVAL;
    *timer = timers->list.items[--timers->list.count];
    return 0;
}
