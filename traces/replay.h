/* Running a recorded program again, from its trace alone. */
#pragma once

#include "sim/base/meter.h"
#include "sim/machine.h"

struct trace;

/* A machine at the trace's first event, whose system calls are answered from the trace and never
 * by the host. It stops as the recorded run did, or with STOP_END_OF_TRACE where the recording
 * ends, or with STOP_REFUSED if it departs from the recording. The trace must outlive it. */
struct machine *replay_create_machine(const struct trace *trace,
                                      const struct machine_options *options, struct error *error);
/* Whether this stop of a replay is a refusal other than one that ended the recorded run. */
bool replay_has_departed(const struct trace *trace, const struct stop *stop);
/* For the meter of a replay from start to end. */
struct meter_job replay_job(const struct trace *trace);
