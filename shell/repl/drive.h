/* Runs the guest, and tells the user of the stops that are theirs: breakpoints, Ctrl-C, a crash and
 * the end. Every command that moves the guest is a loop around drive_on. */
#pragma once

#include "shell/repl/state.h"

/* Fails, as a command does, if the guest can go no further. */
bool drive_check(struct repl *repl);

/* Runs until the instruction count is `limit` at most. Returns false if it has reported a stop, and
 * true if the stop was for the caller or for nobody. It selects the thread that runs then. */
bool drive_on(struct repl *repl, uint64_t limit);
/* The same, but after such a stop the selected thread stays so. Its end is a stop to report. */
bool drive_with_thread(struct repl *repl, uint64_t limit);
/* The same for the point that a new run starts at, without running. */
bool drive_judge_start(struct repl *repl);

/* Whether the breakpoint's place and condition hold where the machine has stopped. */
bool drive_is_reached(struct repl *repl, const struct breakpoint *breakpoint,
                      const struct arrival *arrival);

/* Goes to any event, and reports that. Fails as a command does. */
bool drive_to_event(struct repl *repl, uint64_t event);
/* Before a move that drops a change to the past, and after any move in time. */
void drive_leave_changed_past(struct repl *repl);
void drive_note_travel(struct repl *repl);

/* To outlast a command that may run the past again, which makes the threads anew. */
struct selection {
    uint64_t event;
    unsigned thread;
    size_t frame;
};
struct selection drive_selection(const struct repl *repl);
void drive_reselect(struct repl *repl, struct selection selection);
/* A move backward has stopped for this breakpoint. `later` is what a watchpoint held before. */
void drive_report_backward(struct repl *repl, unsigned number, const uint8_t *later);
