/* Presents a profile's values in the text and JSON reports. Each writes nothing if it has none. */
#pragma once

#include "profiler/report/json_writer.h"
#include "profiler/report/totals.h"
#include "profiler/values/values.h"

/* The `struct profile_values` of the hot instructions that nearly always give one value, though
 * they need not, by the cycles that they spend on it. */
ranking values_rank_candidates(const struct profile *profile);

void values_print_candidates(const struct profile *profile, size_t rows, FILE *out);
void values_put_all(struct json *json, const struct profile *profile);

/* Rounded down to a tenth, so that no sum of shares passes 100. */
double values_percent(uint64_t count, uint64_t whole);
