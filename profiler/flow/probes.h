/* The taps that write the logs of accesses.h and passing.h. */
#pragma once

#include "profiler/flow/accesses.h"
#include "profiler/flow/passing.h"

void flow_probes_plan(struct accesses *accesses, struct passing *passing, struct region *region,
                      bool has_focus);
