#include "shell/batch.h"

#include <inttypes.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

#include "shell/keyboard.h"
#include "shell/message.h"
#include "shell/output.h"
#include "shell/session.h"
#include "shell/signals.h"
#include "sim/base/meter.h"

/* The modes of the terminal on stdin, stdout or stderr. */
struct terminal {
    int fd; /* -1 if there is none */
    struct termios modes;
};

static struct terminal save_terminal(void)
{
    struct terminal terminal = {0};
    for (terminal.fd = STDIN_FILENO; terminal.fd <= STDERR_FILENO; terminal.fd++)
        if (tcgetattr(terminal.fd, &terminal.modes) == 0)
            return terminal;
    return (struct terminal){.fd = -1};
}

/* A job in the background leaves the terminal to the one that has it now. */
static void restore_terminal(const struct terminal *terminal)
{
    if (terminal->fd < 0)
        return;
    pid_t foreground = tcgetpgrp(terminal->fd);
    if (foreground < 0 || foreground == getpgrp())
        tcsetattr(terminal->fd, TCSANOW, &terminal->modes);
}

static void open_console(const struct terminal *terminal)
{
    struct termios modes = terminal->modes;
    keyboard_make_raw(&modes);
    tcsetattr(terminal->fd, TCSANOW, &modes);
    message_print("the keyboard is the board's console; " KEYBOARD_ESCAPE " ends the run");
}

static void print_early_end(struct session *session, const char *cause)
{
    fprintf(stderr, "qsim: stopped by %s at event %" PRIu64 ", at ", cause,
            machine_now(session->machine));
    session_print_location(session, machine_cpu(session->machine)->pc, stderr);
    fputc('\n', stderr);
}

/* A replay's status says how the replay went, and not how the recorded run did. */
static int explain_crash(struct session *session, const struct stop *stop)
{
    /* As in a shell, the writer to a closed pipe ends quietly. */
    if (stop->reason != STOP_KILLED || stop->signal != SIGPIPE) {
        struct paint paint = colour_for(stderr, COLOUR_RED);
        fprintf(stderr, "%sqsim:%s ", paint.on, paint.off);
        session_print_crash(session, stop, stderr);
    }
    if (session->replaying)
        return session_has_departed(session, stop) ? STATUS_CHECK_FAILED : STATUS_OK;
    return stop->reason == STOP_REFUSED || stop->reason == STOP_DEADLOCK
               ? STATUS_OWN_ERROR
               : STATUS_SIGNAL_BASE + stop->signal;
}

/* Says why the run ended, unless it simply did. Returns the exit status. */
static int explain_end(struct session *session, const struct stop *stop)
{
    switch (stop->reason) {
    case STOP_EXITED:
        return session->replaying ? STATUS_OK : stop->status;
    case STOP_END_OF_TRACE:
        return STATUS_OK;
    case STOP_LIMIT:
        print_early_end(session, "--max-events");
        return STATUS_MAX_EVENTS;
    case STOP_INTERRUPTED: {
        int number = signals_deferred() ? signals_deferred() : SIGINT;
        char *name = alloc_printf("SIG%s", sigabbrev_np(number));
        print_early_end(session, name);
        free(name);
        return STATUS_SIGNAL_BASE + number;
    }
    default:
        return explain_crash(session, stop);
    }
}

int batch_main(const struct options *options)
{
    /* The guest's output would spoil a profile or trace on stdout. */
    int guest_stdout = output_takes_stdout(options) ? STDERR_FILENO : STDOUT_FILENO;
    struct launch launch = {.stdio = {-1, guest_stdout, STDERR_FILENO}};
    struct error error;
    struct session *session = session_create(options, &launch, &error);
    if (!session)
        return message_fail(&error, options->replay);

    struct terminal terminal = save_terminal();
    signals_defer_termination();
    bool is_board = isa_is_system(machine_isa(session->machine));
    bool is_linux = !is_board && !session->replaying;
    if (is_linux)
        signals_collect_for_guest();
    if (keyboard_is_console(options, session->machine))
        open_console(&terminal);
    struct events never = events_never();
    /* A plain run is to be as the program alone would be. */
    if (options_want_results(options))
        session_start_progress(session, machine_now(session->machine), EVENT_NEVER);
    struct stop stop;
    do
        stop = session_run(session, &never);
    while (stop.reason == STOP_BREAKPOINT || (stop.reason == STOP_INTERRUPTED && is_linux &&
                                              signals_pass_to_guest(session->machine)));
    meter_stop(options->meter);
    /* A guest that exits may have meant to leave the modes changed, as stty does. */
    if (stop.reason != STOP_EXITED || (is_board && !session->replaying))
        restore_terminal(&terminal);

    int status = explain_end(session, &stop);
    if (!session_finish(session, &error))
        status = message_fail(&error, options->replay);
    session_destroy(session);
    return status;
}
