/* Says where a session's guest is, how it got there and why it crashed, in gdb's manner. */
#include <inttypes.h>
#include <string.h>

#include "shell/session.h"
#include "shell/symbols.h"
#include "sim/base/text.h"
#include "sim/source.h"

enum { CRASH_FRAMES = 32 };

static int address_digits(const struct session *session)
{
    return 2 * (int)machine_isa(session->machine)->word_bytes;
}

void session_print_location_at(struct session *session, guest_addr address,
                               const struct source_line *line, FILE *out)
{
    fprintf(out, "0x%0*" PRIx64 " in ", address_digits(session), address);
    struct place place = machine_place_of(session->machine, address);
    bool in_no_file = place.image == machine_images(session->machine, &(size_t){0})[0];
    text_print(out, in_no_file ? "??" : image_procedure_at(place.image, place.address)->name);
    fputs(" ()", out);

    if (line) {
        fputs(" at ", out);
        text_print(out, text_base_name(line->file));
        fprintf(out, ":%u", line->line);
    } else if (!in_no_file) {
        fputs(" from ", out);
        text_print(out, image_name(place.image));
    }
}

void session_print_location(struct session *session, guest_addr address, FILE *out)
{
    struct source_line line;
    bool has_line = symbols_line_at(session->machine, address, &line);
    session_print_location_at(session, address, has_line ? &line : NULL, out);
}

void session_print_backtrace(struct session *session, size_t limit, FILE *out)
{
    const struct calls *calls = profiler_calls(session->profiler);
    size_t count = 1 + calls_depth(calls);
    for (size_t i = 0; i < count && i < limit; i++) {
        fprintf(out, "#%-2zu ", i);
        session_print_location(
            session, i ? calls_frame(calls, i - 1).call : machine_cpu(session->machine)->pc, out);
        fputc('\n', out);
    }
    if (count > limit)
        fprintf(out, "(%zu more frame%s)\n", count - limit, count - limit == 1 ? "" : "s");
}

static void print_source_line(const struct session *session, guest_addr address, FILE *out)
{
    struct source_line line;
    if (!symbols_line_at(session->machine, address, &line))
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
    if (stop->reason == STOP_REFUSED) {
        fputs("The program cannot go on", out);
    } else {
        fprintf(out, "Program %s signal ",
                stop->reason == STOP_FAULT ? "received" : "terminated with");
        print_signal(stop->signal, out);
    }
    fprintf(out, ", at event %" PRIu64 ".\n", machine_now(session->machine));
    if (stop->detail[0]) {
        fputs("Cause: ", out);
        text_print(out, stop->detail);
        fputc('\n', out);
    }
    if (stop->reason == STOP_FAULT)
        fprintf(out, "Address: 0x%0*" PRIx64 "\n", address_digits(session), stop->address);

    guest_addr pc = machine_cpu(session->machine)->pc;
    session_print_location(session, pc, out);
    fputc('\n', out);
    print_source_line(session, pc, out);
    fputs("Backtrace:\n", out);
    session_print_backtrace(session, CRASH_FRAMES, out);
}
