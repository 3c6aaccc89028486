/* One side of a comparison: what a run cost in one kind of event, by procedure and by line. It
 * comes from a profile or from a JSON report. */
#pragma once

#include <stdio.h>

#include "profiler/profile.h"

#define COSTS_NONE SIZE_MAX

struct costs_procedure {
    const char *name, *image;
    guest_addr address;
    uint64_t calls, cost;
    uint64_t self, inclusive; /* in instructions */
    bool chosen;              /* the function that was asked for means it */
};

struct costs_line {
    const char *procedure, *image, *file;
    unsigned line;
    uint64_t cost;
};

/* These two hold indices, and costs in instructions. */
struct costs_arc {
    size_t caller, callee;
    uint64_t inclusive;
};

struct costs_context {
    size_t parent; /* an earlier one, or COSTS_NONE */
    size_t procedure;
    uint64_t self, inclusive;
};

struct costs {
    enum event_kind event;
    const char *command;
    uint64_t total;
    unsigned lacks; /* enum profile_lack */
    /* Whether each was known at all. Without the first, procedures have no `cost`. */
    bool by_procedure, by_line, has_arcs;
    ARRAY(struct profile_setting) settings; /* the run's, and "isa" */
    ARRAY(struct costs_procedure) procedures;
    ARRAY(struct costs_line) lines; /* those that ran, though they may have cost nothing */
    ARRAY(struct costs_arc) arcs;
    ARRAY(struct costs_context) contexts;
    ARRAY(char *) strings; /* owns all of the above's */
};

/* `function` may be NULL. Both fail if it did not run, or if the event was not counted. */
struct costs *costs_create_from_profile(const struct profile *profile, enum event_kind event,
                                        const char *function, struct error *error);
struct costs *costs_create_from_json(FILE *in, enum event_kind event, const char *function,
                                     struct error *error);
void costs_destroy(struct costs *costs); /* takes NULL */

/* For those that make one. The first returns a copy that lasts as long as the costs. */
char *costs_keep(struct costs *costs, const char *text);
void costs_add_setting(struct costs *costs, const char *name, const char *value);

struct function_cost {
    uint64_t cost;
    bool is_estimate;
};

/* The cost of the time in which any chosen procedure was on the stack. */
bool costs_of_function(const struct costs *costs, struct function_cost *result,
                       struct error *error);
