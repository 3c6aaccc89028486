/* The checks at the end of a record's header. The header has a CRC from the start. The counts
 * change in place, so they get a sum only as a process ends. Each check is kept with its
 * complement: a record that has none holds zeros, and no single flipped bit turns either state into
 * the other. */
#pragma once

#include "profiler/rewrite/plan.h"

enum {
    SEAL_BYTES = 16, /* a check, and at the middle its complement */
    SEAL_OF_COUNTS = RECORD_HEADER_BYTES - SEAL_BYTES,
    SEAL_OF_HEADER = SEAL_OF_COUNTS - SEAL_BYTES,
};

struct translation;

void seal_header(uint8_t *header);
/* Writes the code that seals the counts. It uses the work registers. */
void seal_write(struct translation *t);

/* Both also hold where there is no seal. */
bool seal_fits_header(const uint8_t *header);
bool seal_fits_counts(const uint8_t *record, uint64_t size, const struct isa *isa);
