/* For those who make a `struct dataflow`. */
#pragma once

#include "profiler/flow/flow.h"
#include "profiler/profile/parts.h"

int flow_compare_names(const void *left, const void *right);
/* Sorts every array of rows, and adds up the rows that differ only in their counts. */
void dataflow_combine_rows(struct dataflow *flow);

/* For one that has no names yet, and whose rows point to those of others: gives it copies, and then
 * combines its rows. With `merge`, their procedures become the sum's. */
void dataflow_adopt_names(struct dataflow *flow, const struct profile_merge *merge);
/* The `merge` of a struct profile_part. */
void dataflow_merge(const struct profile_merge *merge);
