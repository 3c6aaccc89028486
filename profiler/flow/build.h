/* Turns what a collector has counted into a profile's part. */
#pragma once

#include "profiler/flow/passing.h"
#include "profiler/flow/traffic.h"

/* `profile` is of the same run, and complete but for this. */
struct dataflow *dataflow_create_from_run(struct traffic *traffic, const struct passing *passing,
                                          const struct profile *profile);
