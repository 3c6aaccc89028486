/* A piece of work, such as a stretch of a trace, done on a thread of its own. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

/* Each stretch in hand takes about 20 MB. */
enum { TASK_MAX = 5 };

/* Zero it. */
struct task {
    pthread_t thread;
    bool running;
};

/* How many stretches to have in hand, to keep every core busy while one is filled or emptied. */
size_t task_useful_count(void);

/* If the host allows no more threads, the work is done before this returns. */
void task_start(struct task *task, void *(*work)(void *context), void *context);
/* Returns at once if it is not running. */
void task_wait(struct task *task);
