/* Values on their way to their sites. Each site's wait in a queue until there is a batch of them,
 * since its samples are quicker to update for many at once. Full queues are added to the samples
 * on another thread, in the order that they came, so the results do not depend on timing. */
#pragma once

#include "profiler/values/site.h"
#include "sim/base/task.h"

enum { OCCURRENCES_IN_LINE = 64 / sizeof(struct occurrence) }; /* of the host's cache */

/* This is apart from its site, to keep the busiest data dense, and on one thread. */
struct value_queue {
    struct occurrence *items;
    uint16_t count, room;
    uint8_t bytes; /* how many low bytes of a value count */
};

struct backlog_load {
    struct full_queue {
        struct value_queue queue; /* its items are kept for reuse */
        struct value_site *site;
    } * items;
    size_t count;
};

/* Empty when zeroed. */
struct backlog {
    struct backlog_load filling, working;
    struct task task;
};

/* When the queue is full. */
void backlog_make_room(struct backlog *backlog, struct value_queue *queue, struct value_site *site);
/* Afterwards the sites have every batch, and may be looked at until the next. */
void backlog_settle(struct backlog *backlog);
void backlog_clear(struct backlog *backlog);

/* Of a queue that is not empty. */
void value_queue_fill_batch(const struct value_queue *queue, struct batch_of_values *batch);
