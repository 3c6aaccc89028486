/* Chooses a program's counters, with the simulator's placement. */
#pragma once

#include "profiler/rewrite/survey.h"

struct profile;

/* Fills in all of an empty plan but its marks. It borrows the survey's blocks, and `weights` may be
 * NULL. Clear the plan afterwards either way. */
bool planner_make_plan(struct survey *survey, enum mechanism mechanism,
                       const struct profile *weights, struct plan *plan, struct error *error);

/* Why the program's code may run in two threads or processes at once, or NULL if it cannot. */
const char *planner_find_concurrency(const struct survey *survey);
/* Whether the program may ask for a signal's action, or change it. */
bool planner_may_use_signals(const struct survey *survey);
