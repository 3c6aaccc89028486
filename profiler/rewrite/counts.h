/* The file that a rewritten program writes, added up and matched with that program's plan. */
#pragma once

#include "profiler/rewrite/plan.h"
#include "sim/base/map.h"

struct counts {
    char *program; /* the rewritten one, where it was found */
    struct plan *plan;
    uint64_t records;   /* one for each time that the program was started */
    uint64_t strangers; /* records of other programs, which were left out */
    bool has_changed;   /* since a process last ended and sealed them */
    uint64_t *counters;
    struct map targets; /* by site and address */
};

/* Whether it is a regular file that starts as counts do. */
bool counts_is_file(const char *path);
/* `image` names the rewritten program, or is NULL to have it looked for. */
struct counts *counts_create(const char *path, const char *image, struct error *error);
void counts_destroy(struct counts *counts);

/* Whether some thread may have been stopped at a place that was not noted, or is still running. */
bool counts_are_in_doubt(const struct counts *counts);

/* counts_profile.c: uses the counts up. Clears `*is_conserved` if they show that a thread stopped
 * in the middle of a procedure. */
struct profile *profile_create_from_counts(struct counts *counts, bool *is_conserved);
