#include "sim/base/task.h"

#include <sched.h>
#include <signal.h>

#include "sim/base/alloc.h"

size_t task_useful_count(void)
{
    cpu_set_t cpus;
    int count = sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : 1;
    return (size_t)MIN(count + 1, TASK_MAX);
}

void task_start(struct task *task, void *(*work)(void *context), void *context)
{
    /* Ctrl-C must reach the machine's thread, which may be blocked in a call to the host. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    task->running = pthread_create(&task->thread, NULL, work, context) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!task->running)
        work(context);
}

void task_wait(struct task *task)
{
    if (task->running)
        pthread_join(task->thread, NULL);
    task->running = false;
}
