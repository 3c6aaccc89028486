#include "shell/repl/reverse.h"

#include <inttypes.h>
#include <limits.h>

#include "shell/repl/code.h"
#include "shell/repl/drive.h"
#include "shell/repl/retrace.h"
#include "shell/repl/show.h"
#include "shell/signals.h"
#include "sim/base/meter.h"
#include "sim/history.h"

/* The user's own stops. */

struct users_stops {
    struct quarry quarry;
    struct repl *repl;
    uint64_t present;
    const struct breakpoint *latest;
    uint8_t *later; /* what a watchpoint held after it was hit */
};

static struct events prepare(struct quarry *quarry)
{
    return breakpoints_prepare(
        &CONTAINER_OF(quarry, struct users_stops, quarry)->repl->breakpoints);
}

/* A watchpoint is judged after the access, as it is going forward, and stops before it. */
static bool is_here(struct quarry *quarry, struct point *point)
{
    struct users_stops *self = CONTAINER_OF(quarry, struct users_stops, quarry);
    struct repl *repl = self->repl;
    repl_select(repl, machine_thread(repl_machine(repl)));
    struct arrival arrival = breakpoints_arrival(&repl->breakpoints);
    const struct breakpoint *found = NULL;
    ARRAY_EACH (breakpoint, repl->breakpoints.all)
        if ((breakpoint->watchpoint ? !found : point->event < self->present) &&
            drive_is_reached(repl, breakpoint, &arrival))
            found = breakpoint;
    if (!found)
        return false;
    self->latest = found;
    if (found->watchpoint) {
        *point = (struct point){point->event - 1, found->watchpoint->watch.thread};
        free(self->later);
        self->later = watchpoint_read(found->watchpoint, repl_machine(repl));
    }
    return true;
}

static bool has_stops(const struct repl *repl)
{
    ARRAY_EACH (breakpoint, repl->breakpoints.all)
        if (!breakpoint->disabled)
            return true;
    return false;
}

/* `most` is 0 if there is no telling how far. */
static void start_searching(const struct repl *repl, uint64_t most)
{
    meter_start(repl->options->meter, (struct meter_job){"searching back", "instructions", most});
}

enum ending { AT_INSTRUCTION, AT_LINE, AT_START, CUT_SHORT };

static void report(struct repl *repl, enum ending ending)
{
    terminal_reclaim(&repl->terminal);
    if (ending == CUT_SHORT) /* the terminal has echoed a Ctrl-C */
        putchar('\n');
    if (ending == AT_START)
        show_stop_at_instruction(repl, "The history starts at");
    else if (ending != AT_LINE)
        show_stop_at_instruction(repl, "Stopped at");
    else
        show_stop_at_line(repl, "Stopped at", code_stop_line(repl_view(repl), repl_pc(repl)));
}

bool reverse_unless_stopped(struct repl *repl, uint64_t origin, struct point point, bool *stopped)
{
    struct session *session = repl->session;
    struct users_stops stops = {{prepare, is_here}, repl, .present = origin};
    struct stop stop;
    bool went = true;
    *stopped = false;
    if (has_stops(repl)) {
        start_searching(repl, origin - point.event);
        went = travel_to(session, origin, &stop, &repl->error) &&
               travel_search(session, point.event, &stops.quarry, stopped, &repl->error);
    }
    travel_start_progress(session, point.event);
    if (went && !*stopped)
        went = point.thread == UINT_MAX ? travel_to(session, point.event, &stop, &repl->error)
                                        : travel_to_point(session, point, &repl->error);
    meter_stop(repl->options->meter);
    drive_note_travel(repl);
    if (went && *stopped)
        drive_report_backward(repl, stops.latest->number, stops.later);
    free(stops.later);
    return went;
}

static bool go_back(struct repl *repl, uint64_t origin, struct point point, enum ending ending)
{
    bool stopped, went = reverse_unless_stopped(repl, origin, point, &stopped);
    if (!stopped)
        report(repl, went ? ending : CUT_SHORT);
    return went;
}

static bool check(struct repl *repl)
{
    struct history *history = repl->session->history;
    if (machine_now(repl_machine(repl)) == history_first(history))
        return REPL_FAIL(repl, NULL, "the history starts here, at event %" PRIu64,
                         history_first(history));
    drive_leave_changed_past(repl);
    return true;
}

bool reverse_events(struct repl *repl, uint64_t count)
{
    uint64_t now = machine_now(repl_machine(repl));
    uint64_t most = now - history_first(repl->session->history);
    return check(repl) && go_back(repl, now, (struct point){now - MIN(count, most), UINT_MAX},
                                  count > most ? AT_START : AT_INSTRUCTION);
}

bool reverse_continue(struct repl *repl)
{
    return reverse_events(repl, UINT64_MAX);
}

/* The moves of one thread. */

struct move {
    bool (*make)(struct retrace *retrace, const struct move *move);
    uint64_t count;
    enum ending ending;
    bool into_calls;
    size_t depth;
};

static bool make_move(struct repl *repl, const struct move *move)
{
    struct retrace retrace = {repl->session, repl->thread->number, .error = &repl->error};
    uint64_t origin = machine_now(repl_machine(repl));
    struct point point = {origin, retrace.thread};
    if (!check(repl))
        return false;
    struct sigaction earlier;
    signals_begin_run(repl_machine(repl), &earlier);
    start_searching(repl, 0);
    for (uint64_t i = 0; i < move->count && move->make(&retrace, move); i++)
        point.event = machine_now(repl_machine(repl));
    signals_end_run(&earlier);
    if (!retrace.failed && point.event < origin)
        return go_back(repl, origin, point, move->ending);
    if (!retrace.failed)
        error_set(&repl->error, "this thread was at no such place earlier in the history; "
                                "`reverse-stepi` and `goto` go further back");
    bool is_back = travel_to(repl->session, origin, &(struct stop){0}, &repl->error);
    drive_note_travel(repl);
    if (is_back)
        repl_select(repl, machine_thread_at(repl_machine(repl), retrace.thread));
    if (retrace.failed)
        report(repl, CUT_SHORT);
    return false;
}

static bool over_instruction(struct retrace *retrace, const struct move *move)
{
    (void)move;
    size_t depth = retrace_depth(retrace);
    return retrace_instruction(retrace) && retrace_to_depth(retrace, depth);
}

bool reverse_over_instructions(struct repl *repl, uint64_t count)
{
    return make_move(repl, &(struct move){over_instruction, count, .ending = AT_INSTRUCTION});
}

static bool line(struct retrace *retrace, const struct move *move)
{
    return retrace_line(retrace, move->into_calls);
}

bool reverse_lines(struct repl *repl, uint64_t count, bool into_calls)
{
    return make_move(repl, &(struct move){line, count, AT_LINE, .into_calls = into_calls});
}

static bool out_of_frame(struct retrace *retrace, const struct move *move)
{
    return retrace_to_depth(retrace, move->depth);
}

bool reverse_finish(struct repl *repl)
{
    size_t depth = calls_depth_of(repl_calls(repl), repl->thread->number);
    size_t inner = repl_frame(repl).activation;
    if (inner >= depth)
        return REPL_FAIL(repl, NULL,
                         "this is the outermost frame, so there is no call to go back to");
    return make_move(repl,
                     &(struct move){out_of_frame, 1, AT_INSTRUCTION, .depth = depth - inner - 1});
}
