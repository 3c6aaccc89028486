#include "shell/repl/drive.h"

#include <inttypes.h>

#include "shell/message.h"
#include "shell/repl/commands/system.h"
#include "shell/repl/scope.h"
#include "shell/repl/show.h"
#include "shell/travel.h"
#include "sim/board/board.h"
#include "sim/board/cp0.h"
#include "sim/history.h"

bool drive_check(struct repl *repl)
{
    uint64_t now = machine_now(repl_machine(repl));
    if (repl->ended)
        return REPL_FAIL(
            repl, NULL,
            "the run ended at event %" PRIu64 "; `run` starts afresh, and `goto` goes back", now);
    if (session_is_at_max_events(repl->session))
        return REPL_FAIL(repl, NULL, "--max-events ends the run at event %" PRIu64, now);
    return true;
}

/* A condition that cannot be evaluated stops the run, so that it can be mended. */
static bool condition_holds(struct repl *repl, const struct breakpoint *breakpoint)
{
    struct value value;
    if (!breakpoint->condition)
        return true;
    struct source_line line = {0};
    if (breakpoint->location.kind == LOCATION_LINE)
        line = (struct source_line){breakpoint->location.name, breakpoint->location.line};
    repl->frame = frames_of_stop(repl_view(repl), repl_calls(repl), line).number;
    if (scope_evaluate(repl, breakpoint->condition, EXPRESSION_EVALUATE, &value))
        return value_is_true(value);
    terminal_reclaim(&repl->terminal);
    message_error("the condition of breakpoint %u: %s", breakpoint->number, repl->error.message);
    show_caret(breakpoint->condition, (size_t)(repl->mistake - breakpoint->condition));
    return true;
}

bool drive_is_reached(struct repl *repl, const struct breakpoint *breakpoint,
                      const struct arrival *arrival)
{
    return breakpoints_reached(&repl->breakpoints, breakpoint, arrival) &&
           (!breakpoint->watchpoint ||
            watchpoint_is_in_scope(breakpoint->watchpoint, repl_calls(repl))) &&
           condition_holds(repl, breakpoint);
}

static bool stops_user(struct repl *repl, struct breakpoint *breakpoint,
                       const struct arrival *arrival)
{
    if (!drive_is_reached(repl, breakpoint, arrival))
        return false;
    breakpoint->hits++;
    if (!breakpoint->to_ignore)
        return true;
    breakpoint->to_ignore--;
    return false;
}

static void announce_watchpoint(struct repl *repl, const struct breakpoint *breakpoint)
{
    const struct watchpoint *watchpoint = breakpoint->watchpoint;
    const struct watch *watch = &watchpoint->watch;
    watchpoint_print_name(watchpoint, breakpoint->number);
    watchpoint_print_values(repl, watchpoint, watchpoint->earlier);
    if (watch->by_kernel) {
        fputs("After the kernel's write, ", stdout);
        return;
    }
    printf("After the %s at ", watch->has_stored ? "store" : "load");
    show_address(repl, watch->pc);
    fputs(", ", stdout);
}

static void announce(struct repl *repl, const struct breakpoint *breakpoint,
                     const struct arrival *arrival)
{
    if (breakpoint->watchpoint) {
        announce_watchpoint(repl, breakpoint);
        return;
    }
    if (breakpoint->kind == BREAKPOINT_SYSCALL) {
        printf("Catchpoint %u (call to syscall ", breakpoint->number);
        show_syscall(repl, arrival->syscall);
        fputs("), ", stdout);
        return;
    }
    if (breakpoint->kind == BREAKPOINT_EXCEPTION) {
        printf("Catchpoint %u (", breakpoint->number);
        system_show_exceptions(board_latest_exception(repl_machine(repl)));
        fputs(" from ", stdout);
        show_address(repl, board_cp0_register(repl_machine(repl), CP0_EPC));
        fputs("), ", stdout);
        return;
    }
    if (breakpoint->kind == BREAKPOINT_SIGNAL) {
        printf("Catchpoint %u (signal ", breakpoint->number);
        show_signal(repl->breakpoints.signal);
        fputs("), ", stdout);
        return;
    }
    printf("%s %u", breakpoint->temporary ? "Temporary breakpoint" : "Breakpoint",
           breakpoint->number);
    if (breakpoint->event != EVENT_INSTRUCTIONS)
        printf(" (%" PRIu64 " %s)", arrival->events.of[breakpoint->event],
               event_name(breakpoint->event));
    fputs(", ", stdout);
}

/* The guest may have left its last line unfinished. */
static void begin_report(struct repl *repl)
{
    terminal_reclaim(&repl->terminal);
    putchar('\n');
}

static bool is_at_instruction(const struct breakpoint *breakpoint)
{
    return breakpoint->kind != BREAKPOINT_CODE || breakpoint->location.kind == LOCATION_ADDRESS;
}

/* Returns whether any breakpoint stops the user here. */
static bool report_breakpoints(struct repl *repl)
{
    struct breakpoints *breakpoints = &repl->breakpoints;
    struct arrival arrival = breakpoints_arrival(breakpoints);
    bool stopped = false, at_instruction = false;
    struct source_line line = {0};
    for (size_t i = 0; i < breakpoints->all.count; i++) {
        struct breakpoint *breakpoint = &breakpoints->all.items[i];
        if (!stops_user(repl, breakpoint, &arrival))
            continue;
        if (!stopped)
            begin_report(repl);
        stopped = true;
        at_instruction |= is_at_instruction(breakpoint);
        line = location_line(&breakpoint->location, repl_view(repl), arrival.pc);
        announce(repl, breakpoint, &arrival);
        if (breakpoint->temporary) {
            breakpoints_delete(breakpoints, breakpoint);
            i--;
        }
    }
    if (at_instruction)
        show_stop_at_instruction(repl, "at");
    else if (stopped)
        show_stop_at_line(repl, "at", line);
    return stopped;
}

static void report_unreached(struct repl *repl)
{
    struct events events = machine_events(repl_machine(repl));
    ARRAY_EACH (breakpoint, repl->breakpoints.all) {
        uint64_t reached = events.of[breakpoint->event];
        if (breakpoint->disabled)
            continue;
        if (breakpoint->kind == BREAKPOINT_AT_EVENT && reached < breakpoint->count)
            printf("The run ended before breakpoint %u, after %" PRIu64 " of its %" PRIu64 " %s.\n",
                   breakpoint->number, reached, breakpoint->count, event_name(breakpoint->event));
        if (breakpoint_is_pending(breakpoint)) {
            printf("Breakpoint %u is still pending: nothing that was loaded has ",
                   breakpoint->number);
            location_print(&breakpoint->location);
            puts(".");
        }
    }
}

static void report_end(struct repl *repl, const struct stop *stop)
{
    uint64_t now = machine_now(repl_machine(repl));
    begin_report(repl);
    repl->ended = stop_is_final(stop) || stop->reason == STOP_END_OF_TRACE;
    if (stop->reason == STOP_EXITED) {
        printf("The program exited with status %d at event %" PRIu64 ".\n", stop->status, now);
    } else if (stop->reason == STOP_END_OF_TRACE) {
        show_stop_at_instruction(repl, "The trace ends at");
    } else {
        session_print_crash(repl->session, stop, stdout);
        show_forget_file(repl);
        repl->has_stopped = true;
    }
    report_unreached(repl);
}

static void report_halt(struct repl *repl, const char *why)
{
    begin_report(repl);
    show_stop_at_instruction(repl, why);
}

static void tell_of_stdin(struct repl *repl)
{
    if (!repl->stdin_was_missed || repl->told_of_stdin)
        return;
    repl->told_of_stdin = true;
    message_print("commands come from stdin, so the program gets end of file there; "
                  "give it input with --stdin FILE or `run < FILE`");
}

bool drive_on(struct repl *repl, uint64_t limit)
{
    struct machine *machine = repl_machine(repl);
    struct events limits = breakpoints_prepare(&repl->breakpoints);
    limits.of[EVENT_INSTRUCTIONS] = MIN(limits.of[EVENT_INSTRUCTIONS], limit);
    uint64_t before = machine_now(machine);
    if (!repl->terminal.lent) /* one command may come here many times */
        session_start_progress(repl->session, before, limit);
    terminal_lend(&repl->terminal);
    struct stop stop = session_run(repl->session, &limits);
    repl_select(repl, machine_thread(machine));
    bool interrupted = terminal_take_interrupt() || stop.reason == STOP_INTERRUPTED;
    repl->last_stop = interrupted && stop.reason <= STOP_INTERRUPTED
                          ? (struct stop){.reason = STOP_INTERRUPTED}
                          : stop;
    tell_of_stdin(repl);
    if (stop.reason == STOP_HELD) /* only gdb has such watches, and it is told in its own way */
        return false;

    if (stop.reason != STOP_LIMIT && stop.reason != STOP_BREAKPOINT &&
        stop.reason != STOP_SYSCALL && stop.reason != STOP_WATCH &&
        stop.reason != STOP_INTERRUPTED) {
        report_end(repl, &stop);
        return false;
    }
    /* Several reasons may hold at once, so breakpoints go by the state and not by `stop`. */
    if ((machine_now(machine) != before || breakpoints_is_new_place(&repl->breakpoints)) &&
        report_breakpoints(repl))
        return false;
    if (session_is_at_max_events(repl->session)) {
        report_halt(repl, "--max-events ends the run at");
        report_unreached(repl);
        return false;
    }
    if (interrupted)
        report_halt(repl, "Interrupted at");
    return !interrupted;
}

bool drive_with_thread(struct repl *repl, uint64_t limit)
{
    unsigned number = repl->thread->number;
    if (!drive_on(repl, limit))
        return false;
    /* At the frontier, the machine's threads take the place of its double's. */
    const struct thread *thread = machine_thread_at(repl_machine(repl), number);
    if (thread->ended) {
        begin_report(repl);
        printf("Thread %u has ended. ", view_thread_id((struct view){.thread = thread}));
        show_stop_at_instruction(repl, "Stopped at");
        return false;
    }
    repl_select(repl, thread);
    return true;
}

bool drive_judge_start(struct repl *repl)
{
    /* The replay of a window starts with some counts already behind it. */
    ARRAY_EACH (breakpoint, repl->breakpoints.all)
        if (breakpoint->kind == BREAKPOINT_EVERY &&
            repl->first.of[breakpoint->event] % breakpoint->count)
            breakpoint->due = EVENT_NEVER;
    return !report_breakpoints(repl);
}

/* Travel. */

void drive_note_travel(struct repl *repl)
{
    repl_select(repl, machine_thread(repl_machine(repl)));
    const struct stop *final = machine_final_stop(repl_machine(repl));
    repl->ended = final != NULL;
    repl->last_stop = final ? *final : (struct stop){.reason = STOP_LIMIT};
}

struct selection drive_selection(const struct repl *repl)
{
    return (struct selection){machine_now(repl_machine(repl)), repl->thread->number, repl->frame};
}

void drive_reselect(struct repl *repl, struct selection selection)
{
    struct machine *machine = repl_machine(repl);
    if (machine_now(machine) != selection.event ||
        selection.thread >= machine_thread_count(machine)) {
        drive_note_travel(repl);
        return;
    }
    repl_select(repl, machine_thread_at(machine, selection.thread));
    repl->frame = selection.frame;
}

void drive_leave_changed_past(struct repl *repl)
{
    if (history_has_strayed(repl->session->history))
        puts("The change to the past is dropped.");
}

bool drive_to_event(struct repl *repl, uint64_t event)
{
    struct stop stop;
    if (event >= history_first(repl->session->history))
        drive_leave_changed_past(repl);
    terminal_lend(&repl->terminal);
    travel_start_progress(repl->session, event);
    bool went = travel_to(repl->session, event, &stop, &repl->error);
    terminal_reclaim(&repl->terminal);
    drive_note_travel(repl);
    tell_of_stdin(repl);
    if (!went && event >= history_first(repl->session->history))
        report_halt(repl, "Stopped at");
    if (!went)
        return false;
    if (stop.reason == STOP_INTERRUPTED)
        report_halt(repl, "Interrupted at");
    else if (stop.reason != STOP_LIMIT)
        report_end(repl, &stop);
    else if (machine_now(repl_machine(repl)) < event)
        report_halt(repl, "--max-events ends the run at");
    else
        show_stop_at_instruction(repl, "Stopped at");
    return true;
}

void drive_report_backward(struct repl *repl, unsigned number, const uint8_t *later)
{
    struct breakpoint *breakpoint = breakpoints_find(&repl->breakpoints, number);
    struct arrival arrival = breakpoints_arrival(&repl->breakpoints);
    begin_report(repl);
    breakpoint->hits++;
    if (breakpoint->watchpoint) {
        watchpoint_print_name(breakpoint->watchpoint, number);
        watchpoint_print_values(repl, breakpoint->watchpoint, later);
        fputs("Just before that, ", stdout);
    } else {
        announce(repl, breakpoint, &arrival);
    }
    if (is_at_instruction(breakpoint))
        show_stop_at_instruction(repl, "at");
    else
        show_stop_at_line(repl, "at",
                          location_line(&breakpoint->location, repl_view(repl), arrival.pc));
    if (breakpoint->temporary)
        breakpoints_delete(&repl->breakpoints, breakpoint);
}
