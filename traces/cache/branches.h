/* One processor's predictor of conditional branches: a table of two-bit counters (Smith, 1981),
 * indexed by the branch's address, and for gshare also by the latest outcomes (McFarling, 1993). */
#pragma once

#include "traces/cache/references.h"
#include "traces/cache/spec.h"

struct branches;

struct branches *branches_create(const struct unit_spec *spec);
void branches_destroy(struct branches *branches); /* takes NULL */
/* Returns the number of conditional branches, and appends those mispredicted to `wrong`. */
uint64_t branches_predict(struct branches *branches, const struct batch *batch, misses *wrong);
