/* Threads, processes and processors, in the reports. */
#pragma once

#include "profiler/profile.h"
#include "profiler/report/json_writer.h"

/* The text report's sections, each only if there is more than one of its kind. */
void threads_print(const struct profile *profile, size_t rows, FILE *out);

/* `cpus`, `processes`, `threads` and `timeline`. */
void threads_put_json(struct json *json, const struct profile *profile);

/* "kernel", "interrupts" or "user". */
const char *threads_mode_name(enum run_mode mode);
