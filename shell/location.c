/* Says where a session's guest is, how it got there and why it crashed, in gdb's manner. */
#include <inttypes.h>
#include <string.h>

#include "shell/frames.h"
#include "shell/session.h"
#include "shell/symbols.h"
#include "sim/base/text.h"
#include "sim/source.h"

enum { CRASH_FRAMES = 32 };

static int address_digits(const struct session *session)
{
    return 2 * (int)machine_isa(session->machine)->word_bytes;
}

void session_print_location(struct session *session, guest_addr address, FILE *out)
{
    struct source_line line = {0};
    symbols_line_at(view_running(session->machine), address, &line);
    frames_print_location(view_running(session->machine), address, line, out);
}

void session_print_thread(struct view view, FILE *out)
{
    fprintf(out, "process %" PRIu32 " \"", view.thread->process);
    text_print(out, view.thread->name);
    fprintf(out, "\", tid %" PRIu32 ", processor %u", view.thread->id, view.thread->processor);
}

void session_print_thread_heading(struct view view, FILE *out)
{
    fprintf(out, "\nThread %u (", view_thread_id(view));
    session_print_thread(view, out);
    fputs("):\n", out);
}

static void print_backtrace(const struct session *session, struct view view, FILE *out)
{
    frames_print_backtrace(frames_innermost(view, profiler_calls(session->profiler)), CRASH_FRAMES,
                           out);
}

static void print_cause(const struct stop *stop, FILE *out)
{
    if (!stop->detail[0])
        return;
    fputs("Cause: ", out);
    text_print(out, stop->detail);
    fputc('\n', out);
}

static void print_deadlock(struct session *session, const struct stop *stop, FILE *out)
{
    fprintf(out, "Deadlock at event %" PRIu64 ": every thread waits, and nothing can wake one.\n",
            machine_now(session->machine));
    print_cause(stop, out);
    for (struct view view = {.machine = session->machine}; view_next_thread(&view);) {
        if (view.thread->ended)
            continue;
        session_print_thread_heading(view, out);
        print_backtrace(session, view, out);
    }
}

static void print_source_line(const struct session *session, guest_addr address, FILE *out)
{
    struct source_line line;
    if (!symbols_line_at(view_running(session->machine), address, &line))
        return;
    struct source *source = source_create(line.file);
    const char *text = source ? source_line(source, line.line) : NULL;
    if (text) {
        fprintf(out, "%u\t", line.line);
        text_print(out, text);
        fputc('\n', out);
    }
    source_destroy(source);
}

static void print_signal(int number, FILE *out)
{
    const char *name = sigabbrev_np(number);
    if (name)
        fprintf(out, "SIG%s, %s", name, sigdescr_np(number));
    else
        fprintf(out, "%d", number);
}

void session_print_crash(struct session *session, const struct stop *stop, FILE *out)
{
    if (stop->reason == STOP_DEADLOCK) {
        print_deadlock(session, stop, out);
        return;
    }
    if (stop->reason == STOP_REFUSED) {
        fputs("The program cannot go on", out);
    } else {
        fprintf(out, "Program %s signal ",
                stop->reason == STOP_FAULT ? "received" : "terminated with");
        print_signal(stop->signal, out);
    }
    fprintf(out, ", at event %" PRIu64 ".\n", machine_now(session->machine));
    struct view view = view_running(session->machine);
    if (machine_thread_count(session->machine) > 1) {
        fprintf(out, "Thread: %u (", view_thread_id(view));
        session_print_thread(view, out);
        fputs(")\n", out);
    }
    print_cause(stop, out);
    if (stop->reason == STOP_FAULT)
        fprintf(out, "Address: 0x%0*" PRIx64 "\n", address_digits(session), stop->address);

    guest_addr pc = machine_cpu(session->machine)->pc;
    session_print_location(session, pc, out);
    fputc('\n', out);
    print_source_line(session, pc, out);
    fputs("Backtrace:\n", out);
    print_backtrace(session, view, out);
}
