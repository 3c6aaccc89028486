/* Says what a trace holds, and where its bytes go. */
#pragma once

#include <stdio.h>

#include "traces/trace.h"

bool info_write_trace(const struct trace *trace, FILE *out, struct error *error);
bool info_write_state(const struct trace *state, FILE *out, struct error *error);
