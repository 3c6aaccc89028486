/* A run cannot be stepped backward, so each move is a search for the latest arrival at one of a few
 * addresses, at the right depth of the thread's stack. */
#include "shell/repl/retrace.h"

#include "shell/repl/code.h"
#include "shell/symbols.h"
#include "sim/history.h"

static struct machine *machine_of(const struct retrace *self)
{
    return self->session->machine;
}

static struct view view_of(const struct retrace *self)
{
    return (struct view){machine_of(self), machine_thread_at(machine_of(self), self->thread)};
}

static guest_addr pc_of(const struct retrace *self)
{
    return view_cpu(view_of(self))->pc;
}

size_t retrace_depth(const struct retrace *self)
{
    return calls_depth_of(profiler_calls(self->session->profiler), self->thread);
}

static struct frame frame_at(const struct retrace *self, size_t index)
{
    return calls_frame_of(profiler_calls(self->session->profiler), self->thread, index);
}

static bool go(struct retrace *self, uint64_t event)
{
    struct stop stop;
    self->failed = !travel_to(self->session, event, &stop, self->error);
    return !self->failed;
}

/* One instruction. */

static uint64_t progress_of(const struct retrace *self)
{
    return self->thread < machine_thread_count(machine_of(self))
               ? machine_thread_instructions(machine_of(self), view_of(self).thread)
               : 0;
}

/* It is nearly always the last event. If others have run since, the search widens and then halves.
 */
bool retrace_instruction(struct retrace *self)
{
    uint64_t progress = progress_of(self), first = history_first(self->session->history);
    uint64_t before, after = machine_now(machine_of(self));
    for (uint64_t step = 1;; step *= 2, after = before) {
        before = after - MIN(step, after - first);
        if (!progress || before == after || !go(self, before))
            return false;
        if (progress_of(self) < progress)
            break;
    }
    while (after - before > 1) {
        uint64_t middle = before + (after - before) / 2;
        if (!go(self, middle))
            return false;
        *(progress_of(self) < progress ? &before : &after) = middle;
    }
    self->failed =
        !travel_to_point(self->session, (struct point){before, self->thread}, self->error);
    return !self->failed;
}

/* Arrivals. */

struct target {
    guest_addr pc;
    size_t depth;
};

struct targets {
    struct quarry quarry;
    struct retrace *retrace;
    ARRAY(struct target) all;
};

static struct events prepare(struct quarry *quarry)
{
    (void)quarry;
    return events_never();
}

static bool is_at_target(const struct targets *targets)
{
    const struct retrace *self = targets->retrace;
    if (machine_thread(machine_of(self))->number != self->thread ||
        view_cpu(view_of(self))->in_slot)
        return false;
    ARRAY_EACH (target, targets->all)
        if (target->pc == pc_of(self) && target->depth == retrace_depth(self))
            return true;
    return false;
}

static bool is_here(struct quarry *quarry, struct point *point)
{
    (void)point;
    return is_at_target(CONTAINER_OF(quarry, struct targets, quarry));
}

static struct targets no_targets(struct retrace *self)
{
    return (struct targets){{prepare, is_here}, .retrace = self};
}

static void arm(const struct targets *targets, bool on)
{
    ARRAY_EACH (target, targets->all)
        (on ? machine_add_breakpoint : machine_remove_breakpoint)(machine_of(targets->retrace),
                                                                  target->pc);
}

/* These two use the targets up. */
static bool go_back_to(struct targets *targets)
{
    struct retrace *self = targets->retrace;
    bool found = false;
    arm(targets, true);
    self->failed = !travel_search(self->session, history_first(self->session->history),
                                  &targets->quarry, &found, self->error);
    arm(targets, false);
    ARRAY_CLEAR(targets->all);
    return found && !self->failed;
}

static bool go_on_to(struct targets *targets, uint64_t latest)
{
    struct retrace *self = targets->retrace;
    struct machine *machine = machine_of(self);
    struct events limits = events_never();
    limits.of[EVENT_INSTRUCTIONS] = latest;
    arm(targets, true);
    while (!self->failed && machine_now(machine) < latest && !is_at_target(targets))
        if (session_run(self->session, &limits).reason == STOP_INTERRUPTED)
            self->failed = !error_set(self->error, "the search was interrupted");
    arm(targets, false);
    ARRAY_CLEAR(targets->all);
    return !self->failed;
}

/* Where the innermost frame began: at its call, or with a handler's first instruction. */
static struct target start_of_frame(const struct retrace *self)
{
    struct frame frame = frame_at(self, 0);
    size_t depth = retrace_depth(self);
    return frame.is_handler ? (struct target){frame.target, depth}
                            : (struct target){frame.call, depth - 1};
}

bool retrace_to_depth(struct retrace *self, size_t depth)
{
    while (retrace_depth(self) > depth) {
        bool is_handler = frame_at(self, 0).is_handler;
        struct target start = start_of_frame(self);
        if (!is_handler || pc_of(self) != start.pc) {
            struct targets targets = no_targets(self);
            ARRAY_PUSH(targets.all, start);
            if (!go_back_to(&targets))
                return false;
        }
        if (is_handler && !retrace_instruction(self))
            return false;
    }
    return true;
}

/* Lines. */

enum { OF_THE_LINE = 1, OF_OTHER_LINES = 2, AFTER_CALLS = 4, START_OF_FRAME = 8 };

static bool is_same_line(const struct source_line *a, const struct source_line *b)
{
    return a->line == b->line && !strcmp(a->file, b->file);
}

/* A call may pass by the first instructions of a function, and so the start of its first line. */
static bool starts_statement(const struct retrace *self, guest_addr pc, struct source_line *line)
{
    return code_statement_at(view_of(self), pc, line) ||
           (retrace_depth(self) && pc == frame_at(self, 0).target &&
            symbols_line_at(view_of(self), pc, line));
}

/* In the innermost frame. Without a `line`, all statements are of others and all calls count. */
static struct targets targets_in_frame(struct retrace *self, const struct source_line *line,
                                       unsigned kinds)
{
    struct targets targets = no_targets(self);
    struct view view = view_of(self);
    struct procedure procedure = code_procedure_at(view, pc_of(self));
    size_t depth = retrace_depth(self);
    struct insn insn;
    for (guest_addr pc = procedure.start; pc < procedure.end && code_fetch(view, pc, &insn);
         pc += INSN_BYTES) {
        struct source_line own;
        if (starts_statement(self, pc, &own) &&
            kinds & (line && is_same_line(&own, line) ? OF_THE_LINE : OF_OTHER_LINES))
            ARRAY_PUSH(targets.all, (struct target){pc, depth});
        guest_addr next = pc + (insn.flags & INSN_DELAYED ? 2 : 1) * INSN_BYTES;
        if (insn.flow == FLOW_CALL && kinds & AFTER_CALLS &&
            (!line || (symbols_line_at(view, pc, &own) && is_same_line(&own, line))))
            ARRAY_PUSH(targets.all, (struct target){next, depth});
    }
    if (depth && kinds & START_OF_FRAME)
        ARRAY_PUSH(targets.all, start_of_frame(self));
    return targets;
}

static bool has_line(const struct retrace *self)
{
    return symbols_line_at(view_of(self), pc_of(self), &(struct source_line){0});
}

static bool is_at_statement(const struct retrace *self, struct source_line *line)
{
    return !view_cpu(view_of(self))->in_slot && starts_statement(self, pc_of(self), line);
}

/* Of the innermost frame that has lines; or the present one, if none has. */
static size_t depth_with_line(const struct retrace *self)
{
    size_t depth = retrace_depth(self);
    for (size_t i = 0; i < depth && !has_line(self); i++)
        if (symbols_line_at(view_of(self), frame_at(self, i).call, &(struct source_line){0}))
            return depth - i - 1;
    return depth;
}

/* To the latest start of a statement, or to code without lines that has no caller with any. */
static bool retrace_statement(struct retrace *self, bool into_calls, struct source_line *line)
{
    for (bool steps = true;;) {
        size_t depth = retrace_depth(self);
        if (steps && !retrace_instruction(self))
            return false;
        /* After a longjmp, the frame with lines may lie between this one and that. */
        bool enters = into_calls && (has_line(self) || depth_with_line(self) < retrace_depth(self));
        if ((!enters && !retrace_to_depth(self, depth)) ||
            !retrace_to_depth(self, depth_with_line(self)))
            return false;
        if (!has_line(self) || is_at_statement(self, line))
            return true;
        depth = retrace_depth(self);
        struct targets targets = targets_in_frame(
            self, NULL, OF_OTHER_LINES | START_OF_FRAME | (into_calls ? AFTER_CALLS : 0));
        if (is_at_target(&targets))
            ARRAY_CLEAR(targets.all);
        else if (!go_back_to(&targets))
            return false;
        /* It may be just after a call, or at the start of a handler. */
        steps = retrace_depth(self) == depth && !is_at_statement(self, line);
    }
}

/* A line may have several statements, and be a loop: it starts with the first after another's. */
bool retrace_line(struct retrace *self, bool into_calls)
{
    for (struct source_line line = {0}; retrace_statement(self, into_calls, &line);) {
        if (!line.file || !has_line(self))
            return true;
        uint64_t latest = machine_now(machine_of(self));
        struct targets own = targets_in_frame(self, &line, OF_THE_LINE);
        struct targets calls = targets_in_frame(self, &line, into_calls ? AFTER_CALLS : 0);
        if (!is_at_target(&calls)) {
            struct targets others = targets_in_frame(
                self, &line, OF_OTHER_LINES | START_OF_FRAME | (into_calls ? AFTER_CALLS : 0));
            go_back_to(&others);
        }
        bool follows_call = !self->failed && is_at_target(&calls);
        ARRAY_CLEAR(calls.all);
        if (!follows_call)
            return go_on_to(&own, latest);
        ARRAY_CLEAR(own.all);
    }
    return false;
}
