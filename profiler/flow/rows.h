/* For those who make a `struct dataflow`: the order of its rows. */
#pragma once

#include "profiler/flow/flow.h"

int flow_compare_names(const void *left, const void *right);
/* Sorts every array of rows, and adds up the rows that differ only in their counts. */
void dataflow_combine_rows(struct dataflow *flow);
