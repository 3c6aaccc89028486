/* The frames that a user sees: the shadow stack's calls, the functions that are inlined in each,
 * and a mark where a signal handler was started. */
#pragma once

#include <stdio.h>

#include "profiler/calls.h"
#include "shell/view.h"

struct stack_frame {
    struct view view;
    const struct calls *calls; /* NULL for code that is only thought about, and has no registers */
    size_t number;
    size_t activation; /* how many calls and handlers lie inside it */
    size_t level;      /* see sim/debug.h */
    guest_addr pc;     /* in an outer frame, the call or the interrupted instruction */
    bool is_handler_mark;
    bool is_exception; /* and that handler is a board's */
};

struct stack_frame frames_innermost(struct view view, const struct calls *calls);
/* False, leaving the frame as it is, if there is none further out. */
bool frames_go_up(struct stack_frame *frame);
/* The innermost frame is not always the one that is meant by a stop on `line`, whose `file` may be
 * NULL: an inlined function may start at the same instruction. */
struct stack_frame frames_of_stop(struct view view, const struct calls *calls,
                                  struct source_line line);

/* Its `file` is NULL if there is none. */
struct source_line frames_line(const struct stack_frame *frame);
/* "#1  0x00400720 in main () at prog.c:12", and a newline. */
void frames_print(const struct stack_frame *frame, FILE *out);
/* At most `limit` frames from this one outward, then how many more there are. */
void frames_print_backtrace(struct stack_frame frame, size_t limit, FILE *out);

/* "0x00400720 in main () at prog.c:12", or "... from libc.so.6" if the line's `file` is NULL. */
void frames_print_location(struct view view, guest_addr address, struct source_line line,
                           FILE *out);
