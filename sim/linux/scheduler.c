/* Tasks take turns of random length on one host thread, whatever processors they are said to be on.
 *
 * A turn's length has a logarithm that is uniform, so short turns, which expose races, are common
 * while long ones hold most of the instructions. The longest is about the time since a task was
 * last made or found spinning, so that a short test is interleaved finely and a long run spends
 * little on switches. */
#include "sim/linux/scheduler.h"

#include "sim/base/random.h"
#include "sim/linux/backing.h"
#include "sim/linux/delivery.h"
#include "sim/linux/idle.h"
#include "sim/linux/spinning.h"
#include "sim/linux/task.h"

/* Powers of two: of the shortest turn, and of the bound on turns at first, among tasks that spin,
 * and at last. */
enum { TURN_BITS_MIN = 4, TURN_BITS_FIRST = 8, TURN_BITS_SPINNING = 14, TURN_BITS_MAX = 21 };
/* One turn in this many goes to any task, and not to the one that has waited longest. */
enum { SHUFFLE_ODDS = 4 };
/* How many instructions may run before a host's descriptor is seen to be ready. */
enum { POLL_PERIOD = 1 << 19 };

void scheduler_poke(struct system *system)
{
    system->kernel.alarm = 0;
}

void scheduler_yield(struct system *system)
{
    system->scheduler.turn_end = 0;
    scheduler_poke(system);
}

static bool can_run(const struct task *task)
{
    return task->state == TASK_READY && task->process->state == PROCESS_RUNNING;
}

/* Processors. */

uint64_t scheduler_all_processors(const struct system *system)
{
    return UINT64_MAX >> (MACHINE_MAX_PROCESSORS - system->processors);
}

static bool may_use(const struct task *task, unsigned processor)
{
    return task->affinity >> processor & 1;
}

void scheduler_admit(struct task *task)
{
    struct system *system = task->process->system;
    struct scheduler *scheduler = &system->scheduler;
    do
        scheduler->last_processor = (scheduler->last_processor + 1) % system->processors;
    while (!may_use(task, scheduler->last_processor));
    task->processor = scheduler->last_processor;
    task->last_turn = scheduler->turns;
    scheduler->calm_since = machine_now(system->machine);
    if (scheduler->turn_end) /* the parent's turn is drawn again, to be as short as the child's */
        scheduler->turn_end = EVENT_NEVER;
    scheduler_poke(system);
}

/* A task stays where it is, unless another processor has less to do. */
static void choose_processor(const struct system *system, struct task *task)
{
    unsigned loads[MACHINE_MAX_PROCESSORS] = {0};
    ARRAY_EACH (other, system->tasks)
        loads[(*other)->processor] += *other != task && can_run(*other);
    for (unsigned i = 0; i < system->processors; i++)
        if (may_use(task, i) &&
            (!may_use(task, task->processor) || loads[i] < loads[task->processor]))
            task->processor = i;
}

/* Turns. */

static uint64_t roll(struct scheduler *scheduler, uint64_t sides)
{
    return random_next(&scheduler->random_state) % sides;
}

static void draw_turn(struct scheduler *scheduler, uint64_t now)
{
    unsigned most = TURN_BITS_FIRST;
    while (most < TURN_BITS_MAX && (now - scheduler->calm_since) >> most)
        most++;
    uint64_t least = (uint64_t)1 << (TURN_BITS_MIN + roll(scheduler, most - TURN_BITS_MIN));
    scheduler->turn_end = now + least + roll(scheduler, least);
}

/* A task that spins wastes the rest of its turn. But the last instructions of each turn are
 * stepped, so much shorter ones would cost more time than they save. */
static void shorten_turns_if_spinning(struct scheduler *scheduler, const struct task *task,
                                      uint64_t now)
{
    uint64_t calm = MIN(now - scheduler->calm_since, 1U << TURN_BITS_MAX);
    if (calm >> TURN_BITS_SPINNING &&
        spinning_at(task->process->isa, task->process->memory, task_cpu(task)))
        scheduler->calm_since = now - calm / 2;
}

static bool is_rival(const struct system *system, const struct task *task)
{
    return can_run(task) && task != system->running;
}

static struct task *pick_rival(struct system *system, size_t rivals)
{
    bool shuffles = rivals > 1 && !roll(&system->scheduler, SHUFFLE_ODDS);
    size_t skipped = shuffles ? roll(&system->scheduler, rivals) : 0;
    struct task *chosen = NULL;
    ARRAY_EACH (task, system->tasks) {
        if (!is_rival(system, *task))
            continue;
        if (shuffles && !skipped--)
            return *task;
        if (!chosen || (*task)->last_turn < chosen->last_turn)
            chosen = *task;
    }
    return chosen;
}

/* NULL if no task can run. Nothing random is drawn while a task has no rival. */
static struct task *choose_task(struct system *system)
{
    struct scheduler *scheduler = &system->scheduler;
    uint64_t now = machine_now(system->machine);
    struct task *running = system->running && can_run(system->running) ? system->running : NULL;
    size_t rivals = 0;
    ARRAY_EACH (task, system->tasks)
        rivals += is_rival(system, *task);
    if (!rivals || (rivals == 1 && !running)) {
        scheduler->turn_end = EVENT_NEVER;
        return running ? running : pick_rival(system, rivals);
    }
    if (running && scheduler->turn_end == EVENT_NEVER)
        draw_turn(scheduler, now);
    if (running && now < scheduler->turn_end)
        return running;
    if (running)
        shorten_turns_if_spinning(scheduler, running, now);
    draw_turn(scheduler, now);
    return pick_rival(system, rivals);
}

static void switch_to(struct system *system, struct task *task)
{
    if (may_use(task, task->processor) && task == system->running)
        return;
    if (system->processors > 1)
        choose_processor(system, task);
    task->last_turn = ++system->scheduler.turns;
    system->running = task;
    machine_switch(system->machine, task->thread, task->processor);
}

/* What falls due. */

/* To end one process may doom another. */
static void end_doomed_processes(struct system *system)
{
    for (size_t i = 0; i < system->tasks.count;) {
        struct task *task = system->tasks.items[i++];
        if (task->process->state == PROCESS_DOOMED) {
            process_end_task(task);
            i = 0;
        }
    }
}

static void end_waits(struct system *system)
{
    timers_fire(system);
    int64_t time = system_now(system);
    ARRAY_EACH (task, system->tasks) {
        if ((*task)->state == TASK_WAITING && (*task)->wait.deadline <= time) {
            (*task)->state = TASK_READY;
            (*task)->last_turn = 0; /* it is late already */
            scheduler_yield(system);
        }
    }
}

static void poll_now_and_then(struct system *system)
{
    uint64_t now = machine_now(system->machine);
    if (now >= system->scheduler.next_poll) {
        system->scheduler.next_poll = now + POLL_PERIOD;
        idle_poll_host(system);
    }
}

static void set_alarm(struct system *system)
{
    uint64_t now = machine_now(system->machine);
    int64_t time = system_now(system), left = timers_time_left(system, system->running);
    uint64_t alarm = system->scheduler.turn_end;
    ARRAY_EACH (task, system->tasks) {
        const struct wait *wait = &(*task)->wait;
        if ((*task)->state != TASK_WAITING)
            continue;
        if (wait->deadline != WAIT_FOREVER)
            left = MIN(left, wait->deadline - time);
        if (wait->hosts.count)
            alarm = MIN(alarm, system->scheduler.next_poll);
    }
    left = MIN(left, backings_time_left(system));
    if (delivery_is_due(system->running))
        left = 0;
    if (left != WAIT_FOREVER)
        alarm = MIN(alarm, now + left);
    system->kernel.alarm = MAX(alarm, now + 1);
}

static void report_deadlock(struct system *system, struct stop *stop)
{
    idle_describe_deadlock(system, stop);
    struct task *task = system->running ? system->running : system->tasks.items[0];
    switch_to(system, task);
    /* The user may change something and go on. */
    wait_wake_task(task);
}

void scheduler_run(struct system *system, struct stop *stop)
{
    struct task *task = system->running;
    if (task && task->unfinished) {
        void (*finish)(struct task *) = task->unfinished;
        task->unfinished = NULL;
        finish(task);
    }
    /* The signal that has just ended its call must not wait for its next turn. */
    if (task && can_run(task))
        delivery_start_handlers(task);

    while (stop->reason == STOP_NONE) {
        end_waits(system);
        end_doomed_processes(system);
        if (system->is_over) {
            *stop = system->outcome;
            break;
        }
        poll_now_and_then(system);
        backings_sweep_if_due(system);
        task = choose_task(system);
        if (task) {
            switch_to(system, task);
            if (delivery_start_handlers(task))
                continue;
            set_alarm(system);
            return;
        }
        if (machine_is_interrupted(system->machine))
            stop->reason = STOP_INTERRUPTED;
        else if (!idle_pass_time(system))
            report_deadlock(system, stop);
    }
    scheduler_poke(system);
}
