#include "shell/signals.h"

#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

#include "shell/status_line.h"
#include "sim/linux/linux.h"

static const int terminating[] = {SIGINT, SIGTERM, SIGHUP};
static const int passed[] = {SIGUSR1, SIGUSR2, SIGWINCH};

/* A handler has no other way to reach these. */
static struct machine *_Atomic running;
static const char *_Atomic unfinished;
static _Atomic int deferred;
static _Atomic uint64_t collected;                 /* a bit for each signal */
static _Atomic int64_t last_ctrl_c, ctrl_c_before; /* in milliseconds */

/* Without SA_RESTART, so that a guest that is blocked in a read stops. */
static void install(int number, void (*handler)(int))
{
    struct sigaction action = {.sa_handler = handler};
    sigemptyset(&action.sa_mask);
    sigaction(number, &action, NULL);
}

/* Replaces `old` only, so what nohup ignores stays ignored and what is deferred stays deferred. */
static void replace_handlers(void (*old)(int), void (*handler)(int))
{
    for (size_t i = 0; i < COUNT_OF(terminating); i++) {
        struct sigaction present;
        if (sigaction(terminating[i], NULL, &present) == 0 && present.sa_handler == old)
            install(terminating[i], handler);
    }
}

void signals_ignore_failed_writes(void)
{
    install(SIGPIPE, SIG_IGN);
    install(SIGXFSZ, SIG_IGN);
}

static void stop_guest(int number)
{
    (void)number;
    struct machine *machine = running;
    if (machine)
        machine_interrupt(machine);
}

static void defer(int number)
{
    enum { PER_SECOND = 1000, NANOSECONDS = 1000000 };
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    if (number == SIGINT)
        ctrl_c_before =
            atomic_exchange(&last_ctrl_c, now.tv_sec * PER_SECOND + now.tv_nsec / NANOSECONDS);
    deferred = number;
    stop_guest(number);
}

void signals_defer_termination(void)
{
    replace_handlers(SIG_DFL, defer);
}

int signals_deferred(void)
{
    return deferred;
}

void signals_hold_termination(sigset_t *earlier)
{
    sigset_t held;
    sigemptyset(&held);
    for (size_t i = 0; i < COUNT_OF(terminating); i++)
        sigaddset(&held, terminating[i]);
    sigprocmask(SIG_BLOCK, &held, earlier);
}

static void collect(int number)
{
    collected |= (uint64_t)1 << number;
    stop_guest(number);
}

void signals_collect_for_guest(void)
{
    for (size_t i = 0; i < COUNT_OF(passed); i++) {
        struct sigaction present, action = {.sa_handler = collect, .sa_flags = SA_RESTART};
        if (sigaction(passed[i], NULL, &present) == 0 && present.sa_handler == SIG_DFL)
            sigaction(passed[i], &action, NULL);
    }
}

/* To press it twice in quick succession always ends the run. */
static bool is_ctrl_c_for_guest(void)
{
    enum { TWICE_MILLISECONDS = 500 };
    return deferred == SIGINT && tcgetpgrp(STDIN_FILENO) == getpgrp() &&
           last_ctrl_c - ctrl_c_before > TWICE_MILLISECONDS;
}

bool signals_pass_to_guest(struct machine *machine)
{
    if (is_ctrl_c_for_guest() && linux_pass_signal(machine, SIGINT, true))
        atomic_compare_exchange_strong(&deferred, &(int){SIGINT}, 0);
    uint64_t arrived = atomic_exchange(&collected, 0);
    for (size_t i = 0; i < COUNT_OF(passed); i++) {
        bool is_resize = passed[i] == SIGWINCH;
        if (arrived >> passed[i] & 1 && !linux_pass_signal(machine, passed[i], is_resize) &&
            !is_resize)
            deferred = passed[i];
    }
    return !deferred;
}

void signals_begin_run(struct machine *machine, struct sigaction *earlier)
{
    running = machine;
    sigaction(SIGINT, NULL, earlier);
    if (earlier->sa_handler != defer)
        install(SIGINT, stop_guest);
    if (deferred || collected)
        machine_interrupt(machine);
}

void signals_end_run(const struct sigaction *earlier)
{
    sigaction(SIGINT, earlier, NULL);
    if (earlier->sa_handler != stop_guest)
        running = NULL;
}

void signals_tidy_up(void)
{
    status_line_erase();
    const char *path = unfinished;
    if (path)
        unlink(path);
}

static void remove_and_die(int number)
{
    signals_tidy_up();
    install(number, SIG_DFL);
    raise(number);
}

void signals_remove_on_death(const char *path)
{
    unfinished = path;
    if (path)
        replace_handlers(SIG_DFL, remove_and_die);
    else
        replace_handlers(remove_and_die, SIG_DFL);
}
