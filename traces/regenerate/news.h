/* Reads the marks that speak of threads, and keeps the news for the next batch. */
#pragma once

#include "sim/base/map.h"
#include "traces/format.h"
#include "traces/regenerator.h"

/* Set the first, and zero the rest. Then the one thread of a version 1 trace is running. */
struct newsdesk {
    const struct privilege *privilege; /* the present one */
    struct thread running;
    struct map threads; /* by number: those that have been described and have not ended */
    ARRAY(struct news) news;
};

void newsdesk_clear(struct newsdesk *desk);
/* Takes a mark from MARK_THREAD to MARK_DIVERSION, whose kind has been read. False if it is
 * malformed. */
bool newsdesk_read(struct newsdesk *desk, enum mark_kind kind, struct reader *in);
void newsdesk_add_arrival(struct newsdesk *desk, struct landing at);
