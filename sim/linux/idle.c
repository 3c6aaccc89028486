/* The guest's clock jumps over a time in which nothing runs. Only while a task waits for the host
 * does any real time pass. */
#include "sim/linux/idle.h"

#include <signal.h>
#include <stdio.h>
#include <time.h>

#include "sim/linux/backing.h"

enum {
    MILLISECOND = NANOSECONDS / 1000,
    /* How long a pipe or terminal of the host may hold up every task. A reader or writer that keeps
     * up to within this leaves no mark on the schedule. */
    GRACE_MILLISECONDS = 100,
    /* A sleep beside a task that waits for the host lasts this part of its time, up to a limit, so
     * that a program which ticks while it waits for input does not take a whole processor. */
    SLEEP_SPEEDUP = 64,
    SLEEP_REAL_MAX = 20 * MILLISECOND,
    /* A real wait that is cut short moves the guest's clock by a multiple of this. */
    REAL_GRANULE = 10 * MILLISECOND,
};

static bool is_waiting(const struct task *task)
{
    return task->state == TASK_WAITING && task->process->state == PROCESS_RUNNING;
}

/* Signals get in only during the wait, so one that comes just before it cannot be slept through. */
static int poll_unless_interrupted(const struct machine *machine, struct pollfd *fds, size_t count,
                                   int64_t timeout)
{
    if (!timeout)
        return poll(fds, count, 0);
    struct timespec time = {timeout / NANOSECONDS, timeout % NANOSECONDS};
    sigset_t all, usual;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &usual);
    int ready = machine_is_interrupted(machine)
                    ? -1
                    : ppoll(fds, count, timeout == WAIT_FOREVER ? NULL : &time, &usual);
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    return ready;
}

/* Returns whether the whole time passed with no descriptor ready. */
static bool poll_host(struct system *system, int64_t timeout)
{
    ARRAY(struct pollfd) all = {0};
    ARRAY_EACH (task, system->tasks)
        for (size_t i = 0; is_waiting(*task) && i < (*task)->wait.hosts.count; i++)
            ARRAY_PUSH(all, (*task)->wait.hosts.items[i]);
    if (!all.count)
        return true;

    int count = poll_unless_interrupted(system->machine, all.items, all.count, timeout);
    const struct pollfd *next = all.items;
    ARRAY_EACH (task, system->tasks) {
        size_t own = is_waiting(*task) ? (*task)->wait.hosts.count : 0;
        for (; own; own--, next++)
            if (count > 0 && next->revents)
                (*task)->state = TASK_READY;
    }
    ARRAY_CLEAR(all);
    return count == 0;
}

void idle_poll_host(struct system *system)
{
    poll_host(system, 0);
}

bool idle_host_answers_soon(const struct task *task)
{
    const struct wait *wait = &task->wait;
    if (task->state != TASK_WAITING || task->process->system->tasks.count == 1 ||
        wait->hosts.count != 1 || wait->objects.count || wait->deadline != WAIT_FOREVER)
        return false;
    /* The other end of a socket may be another task. */
    struct stat status;
    return fstat(wait->hosts.items->fd, &status) == 0 && !S_ISSOCK(status.st_mode) &&
           poll(wait->hosts.items, 1, GRACE_MILLISECONDS) > 0;
}

static int64_t real_time(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * NANOSECONDS + time.tv_nsec;
}

static void wait_for_host(struct system *system, int64_t left, bool is_real)
{
    backings_sweep(system); /* the host may be waiting for a guest's store */
    int64_t start = real_time();
    if (poll_host(system, is_real ? left : MIN(left / SLEEP_SPEEDUP, SLEEP_REAL_MAX)))
        system->slept += left;
    else if (is_real && left != WAIT_FOREVER)
        system->slept += MIN(left, (real_time() - start) / REAL_GRANULE * REAL_GRANULE);
}

/* Those outside the tree would continue the first process, and not wait for what it left behind. */
static bool break_deadlock(struct system *system)
{
    struct process *first = process_find(system, GUEST_PID);
    if (!first)
        system_end(system);
    else if (first->state == PROCESS_STOPPED)
        signals_send(first, NULL,
                     &(struct signal_info){.number = signals_of_host(first->abi, SIGCONT)});
    else
        return false;
    return true;
}

bool idle_pass_time(struct system *system)
{
    int64_t now = system_now(system), timer_left = timers_time_left(system, NULL);
    int64_t left = timer_left;
    bool needs_host = false, times_host = false, looks_again = false, sleeps = false;
    ARRAY_EACH (task, system->tasks) {
        const struct wait *wait = &(*task)->wait;
        if (!is_waiting(*task))
            continue;
        needs_host |= wait->hosts.count > 0;
        if (wait->deadline != WAIT_FOREVER) {
            left = MIN(left, wait->deadline - now);
            bool only_looks_again = wait->hosts.count == 1 && wait->hosts.items->fd < 0;
            looks_again |= only_looks_again;
            sleeps |= !wait->hosts.count;
            times_host |= wait->hosts.count && !only_looks_again;
        }
    }
    /* A deadline that is only for looking at the host again does not slow another task's sleep. */
    times_host |= looks_again && !sleeps;
    if (needs_host)
        wait_for_host(system, left, times_host || left == timer_left);
    else if (left != WAIT_FOREVER)
        system->slept += left;
    else
        return break_deadlock(system);
    return true;
}

void idle_describe_deadlock(const struct system *system, struct stop *stop)
{
    const struct task *first = system->tasks.items[0];
    stop->reason = STOP_DEADLOCK;
    if (system->tasks.count == 1)
        snprintf(
            stop->detail, sizeof stop->detail,
            "%s would wait forever: there is no other thread, process or timer to end the wait",
            first->wait.call_name);
    else
        snprintf(stop->detail, sizeof stop->detail,
                 "all %zu threads would wait forever, and there is no timer to end any wait",
                 system->tasks.count);
}
