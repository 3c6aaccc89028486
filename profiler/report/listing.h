/* One procedure's source and assembly, with counts. */
#pragma once

#include "profiler/report/report.h"

struct listing;

/* The profile and the options must outlive it. It keeps the source files that it has read. */
struct listing *listing_create(const struct profile *profile, const struct list_options *options,
                               FILE *out);
void listing_destroy(struct listing *listing);

/* Percentages are of `total` instructions. */
void listing_print(struct listing *listing, const struct profile_procedure *procedure,
                   uint64_t total);
