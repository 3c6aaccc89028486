/* Shows long work on the status line: how much is done, how fast, and the time that is left. */
#pragma once

#include "sim/base/meter.h"

/* NULL where progress is not to be shown: off a terminal, and in a pipeline, whose other programs
 * may write to the terminal at any time. */
struct meter *progress_create(void);
/* Erases the line. Takes NULL. */
void progress_destroy(struct meter *meter);

/* The line, for a rate in units a second. The caller frees it. */
char *progress_describe(struct meter_job job, uint64_t done, double rate);
