/* Presents a profile's cache misses, for the reports and for `qsim cache`. */
#pragma once

#include "profiler/report/json_writer.h"
#include "profiler/report/totals.h"

/* totals_lines, with misses for counts. */
line_totals misses_lines(const struct profile_cache *cache,
                         const struct profile_procedure *procedure);

/* Each is for all of the profile's caches. These four write nothing if it has none. */
void misses_print_totals(const struct profile *profile, FILE *out);
void misses_print_procedures(const struct profile *profile, size_t rows, FILE *out);
void misses_print_lines(const struct profile *profile, size_t rows, FILE *out);
void misses_put_all(struct json *json, const struct profile *profile);
/* Two of the arrays that misses_put_all writes. */
void misses_put_procedures(struct json *json, const struct profile *profile);
void misses_put_lines(struct json *json, const struct profile *profile);

/* The table of totals, for caches that need be of no profile. */
void misses_print_table(const struct profile_cache *caches, size_t count, uint64_t instructions,
                        FILE *out);
