/* Threads, processes and processors, in the reports. */
#pragma once

#include "profiler/profile.h"
#include "profiler/report/json_writer.h"
#include "profiler/report/totals.h"

/* The text report's sections, each only if there is more than one of its kind. */
void threads_print(const struct profile *profile, size_t rows, FILE *out);

/* `cpus`, `processes`, `threads` and `timeline`. */
void threads_put_json(struct json *json, const struct profile *profile);

/* "kernel", "interrupts" or "user". */
const char *threads_mode_name(enum run_mode mode);
/* Each `struct profile_cost`, the highest self cost first. The caller clears it. */
ranking threads_rank_costs(const profile_costs *costs);
