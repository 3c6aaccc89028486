/* What a watchpoint has beyond other breakpoints: a place in memory, and what was last there. */
#pragma once

#include "profiler/calls.h"
#include "shell/repl/value.h"
#include "shell/view.h"

struct repl;

struct watchpoint {
    struct watch watch;
    char *text;
    struct value place;
    uint8_t *earlier; /* what it held when the run last went on; NULL if it could not be read */

    /* A local variable is watched only while its call is open. */
    size_t depth; /* 0 for anything else */
    unsigned thread;
    struct frame call;
};

/* Fails as a command does. */
struct watchpoint *watchpoint_create(struct repl *repl, const char *text, bool loads, bool stores);
void watchpoint_destroy(struct watchpoint *watchpoint); /* takes NULL */

/* Before every run. */
void watchpoint_prepare(struct watchpoint *watchpoint, struct machine *machine);
/* Whether the run has just loaded from it, or changed it, or for `awatch` stored to it. */
bool watchpoint_was_hit(const struct watchpoint *watchpoint, struct machine *machine);
bool watchpoint_is_in_scope(const struct watchpoint *watchpoint, const struct calls *calls);

/* What it holds now, which the caller frees; NULL if it cannot be read. */
uint8_t *watchpoint_read(const struct watchpoint *watchpoint, struct machine *machine);
/* "Watchpoint 2: total", and a newline. */
void watchpoint_print_name(const struct watchpoint *watchpoint, unsigned number);
/* "watch total" */
void watchpoint_print_command(const struct watchpoint *watchpoint);
/* Its value as it is now, and as `other` if that differs. */
void watchpoint_print_values(struct repl *repl, const struct watchpoint *watchpoint,
                             const uint8_t *other);
