/* One stretch of the address stream, read from its ADDR chunk. It depends on no other stretch, so
 * any thread may read it. */
#pragma once

#include "traces/codec/codec.h"
#include "traces/format.h"
#include "traces/trace.h"

/* After the log come more words than a block and its edge can take, each with three-word records,
 * so that the end is checked only once for each block. */
enum { LOG_SLACK = 2 * 3 * BLOCK_MAX_RECORDS + 1 };

/* Set `chunk`, and zero the rest. Its buffers serve again for another chunk. */
struct stretch {
    const struct chunk *chunk;
    uint64_t first, end; /* instruction counts */
    struct reader marks, packed_log;
    struct record_counts counts;
    uint32_t *words;
    size_t word_count;
    struct buffer payload;
    struct decoder *decoder;
};

/* All but the words. */
bool stretch_read_head(struct stretch *stretch, const struct trace *trace, struct error *error);
bool stretch_read(struct stretch *stretch, const struct trace *trace, struct error *error);
void stretch_clear(struct stretch *stretch);
