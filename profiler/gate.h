/* Counts edges only while a run is in the profiler's focus. Counters cannot be turned off, so each
 * edge that has one logs its crossings too, and is counted again from the log. The focus changes
 * only between regions or at a break in flow, so those counts can be solved like any others. */
#pragma once

#include "profiler/calls.h"

struct gate;

struct gate *gate_create(struct calls *calls);
void gate_destroy(struct gate *gate); /* takes NULL */

/* Takes over the sites of a region that the profiler has planned, and adds its own. */
void gate_plan(struct gate *gate, struct region *region);
/* Passes the crossings of the profiler's sites on to the calls. */
void gate_drain(struct gate *gate, const struct logs *logs, guest_addr mask);
/* For an observer that drains the same logs later: whether the run was in the focus once so many of
 * their crossings had been made. A TAP_CROSSINGS at each entry of a region tells it when to ask. */
bool gate_was_open(const struct gate *gate, size_t crossings);
/* For a crossing in the focus that is not logged. */
void gate_count(const struct edge *edge);

/* Puts the counts in the focus in place of the counters' own, until gate_unplan. */
void gate_swap_counts(struct gate *gate, struct region *region);
void gate_unplan(struct gate *gate, struct region *region);
