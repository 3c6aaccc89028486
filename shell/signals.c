#include "shell/signals.h"

#include <unistd.h>

static const int terminating[] = {SIGINT, SIGTERM, SIGHUP};

/* A handler has no other way to reach these. */
static struct machine *_Atomic running;
static const char *_Atomic unfinished;
static _Atomic int deferred;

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

void signals_begin_run(struct machine *machine, struct sigaction *earlier)
{
    running = machine;
    sigaction(SIGINT, NULL, earlier);
    if (earlier->sa_handler != defer)
        install(SIGINT, stop_guest);
    if (deferred)
        machine_interrupt(machine);
}

void signals_end_run(const struct sigaction *earlier)
{
    sigaction(SIGINT, earlier, NULL);
    running = NULL;
}

static void remove_and_die(int number)
{
    const char *path = unfinished;
    if (path)
        unlink(path);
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
