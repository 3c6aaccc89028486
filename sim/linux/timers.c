/* The guest's clocks and timers. An instruction takes one nanosecond.
 *
 * A timer does not wake the scheduler while its signal would be dropped or is still queued. It
 * catches up when something else does. */
#include "sim/linux/timers.h"

#include <errno.h>
#include <signal.h>
#include <time.h>

#include "sim/linux/task.h"

/* Every run starts at 2025-01-01 00:00:00 UTC, on a machine that has just booted. */
static const int64_t epoch = 1735689600LL * NANOSECONDS;

/* A negative clock is the processor time of someone, whose id is inverted above these bits. */
enum { CLOCK_KIND_BITS = 3, CLOCK_OF_THREAD = 4, CLOCK_SCHEDULED = 2 };

static int owner_of(int64_t clock)
{
    return (int)~(clock >> CLOCK_KIND_BITS);
}

int time_pin_clock(const struct task *task, int clock)
{
    bool is_own = clock < 0 && !owner_of(clock);
    bool is_thread = clock == CLOCK_THREAD_CPUTIME_ID || (is_own && clock & CLOCK_OF_THREAD);
    if (!is_own && !is_thread && clock != CLOCK_PROCESS_CPUTIME_ID)
        return clock;
    int owner = is_thread ? task->id : task->process->id;
    return ~owner * (1 << CLOCK_KIND_BITS) | (is_thread ? CLOCK_OF_THREAD : 0) | CLOCK_SCHEDULED;
}

static int64_t read_processor_time(const struct system *system, int64_t clock)
{
    if (clock & CLOCK_OF_THREAD) {
        const struct task *task = task_find(system, owner_of(clock));
        return task ? task_time(task) : -EINVAL;
    }
    const struct process *process = process_find(system, owner_of(clock));
    return process ? process_time(process) : -EINVAL;
}

int64_t time_read_clock(const struct process *process, int64_t clock)
{
    const struct system *system = process->system;
    if (system->running)
        clock = time_pin_clock(system->running, (int)clock);
    switch (clock) {
    case CLOCK_REALTIME:
    case CLOCK_REALTIME_COARSE:
    case CLOCK_TAI:
        return epoch + system_now(system);
    case CLOCK_MONOTONIC:
    case CLOCK_MONOTONIC_RAW:
    case CLOCK_MONOTONIC_COARSE:
    case CLOCK_BOOTTIME:
        return system_now(system);
    default:
        return clock < 0 ? read_processor_time(system, clock) : -EINVAL;
    }
}

/* Timers. */

static bool is_ticking(const struct timer *timer, const struct task *running)
{
    if (timer->clock >= 0)
        return true;
    return running && owner_of(timer->clock) ==
                          (timer->clock & CLOCK_OF_THREAD ? running->id : running->process->id);
}

/* The task that would get the signal; NULL for any. One of setitimer's that counts processor time
 * interrupts the task that used it, as a sampling profiler needs. */
static struct task *target_of(const struct process *process, const struct timer *timer)
{
    struct task *running = process->system->running;
    if (timer->id < 0 && timer->clock < 0 && is_ticking(timer, running) &&
        !(running->signals.blocked & signals_set_of(timer->info.number)))
        return running;
    return timer->task ? task_find(process->system, timer->task) : NULL;
}

static struct signal_info *find_queued(struct process *process, const struct timer *timer)
{
    struct task *task = target_of(process, timer);
    struct signal_queue *queue = task ? &task->signals.queue : &process->signals.queue;
    ARRAY_EACH (info, queue->infos)
        if (info->number == timer->info.number &&
            (timer->id < 0 || (info->kind == INFO_TIMER && info->timer == timer->id)))
            return info;
    return NULL;
}

static bool would_be_noticed(struct process *process, const struct timer *timer)
{
    int number = timer->info.number;
    if (!number || (timer->task && !target_of(process, timer)) || find_queued(process, timer))
        return false;
    if (!signals_is_ignored(process, number))
        return true;
    TASKS_OF (task, process)
        if (!((*task)->signals.blocked & signals_set_of(number)))
            return false;
    return true;
}

/* Moves the timer past the present, and returns how often it has expired. */
static int count_expiries(const struct process *process, struct timer *timer)
{
    int64_t late = timer->expiry ? time_read_clock(process, timer->clock) - timer->expiry : -1;
    if (late < 0)
        return 0;
    int64_t count = timer->interval ? late / timer->interval + 1 : 1;
    timer->expiry = timer->interval ? timer->expiry + count * timer->interval : 0;
    return (int)MIN(count, INT32_MAX);
}

static void add_overruns(struct signal_info *info, int count)
{
    info->overrun = (int)MIN((int64_t)info->overrun + count, INT32_MAX);
}

static void fire(struct process *process, struct timer *timer)
{
    int count = count_expiries(process, timer);
    if (!count || !timer->info.number)
        return;
    struct signal_info info = timer->info, *queued = find_queued(process, timer);
    struct task *task = target_of(process, timer);
    info.overrun = count - 1;
    if (queued)
        add_overruns(queued, count);
    else if (task || !timer->task)
        signals_send(process, task, &info);
}

void timers_fire(struct system *system)
{
    ARRAY_EACH (process, system->processes)
        ARRAY_EACH (timer, (*process)->timers.list)
            fire(*process, timer);
}

int64_t timers_time_left(const struct system *system, const struct task *running)
{
    int64_t least = WAIT_FOREVER;
    ARRAY_EACH (process, system->processes) {
        ARRAY_EACH (timer, (*process)->timers.list) {
            if (!timer->expiry || !is_ticking(timer, running) || !would_be_noticed(*process, timer))
                continue;
            int64_t left = MAX(timer->expiry - time_read_clock(*process, timer->clock), 0);
            if (left < WAIT_HORIZON - system_now(system))
                least = MIN(least, left);
        }
    }
    return least;
}

void timers_note_taken(struct process *process, struct signal_info *info)
{
    ARRAY_EACH (timer, process->timers.list) {
        if (timer->info.number != info->number)
            continue;
        scheduler_poke(process->system);
        if (timer->id < 0 ? info->code == SI_KERNEL
                          : info->kind == INFO_TIMER && info->timer == timer->id) {
            add_overruns(info, count_expiries(process, timer));
            timer->overrun = info->overrun;
        }
    }
}
