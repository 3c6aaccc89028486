/* Values on their way to their sites. Each site's wait in a queue until there is a batch of them,
 * since its samples are quicker to update for many at once. Batches are added to the samples on
 * another thread, in the order that they came, so the results do not depend on timing. */
#pragma once

#include "profiler/values/site.h"
#include "sim/base/task.h"

/* All that adding a value needs. These lie side by side, apart from their queues. */
struct queue_end {
    struct occurrence *next, *limit;
};

struct value_queue {
    struct occurrence *items;
    struct value_site *site;
    uint64_t mask; /* of the bits of a value that count */
};

struct backlog_load {
    struct handed_batch {
        struct value_site *site;
        struct occurrence first, varying;
    } * items;
    size_t count;
    batch_column *columns; /* of those batches, only the ones that vary */
    size_t column_count;
};

/* Empty when zeroed. */
struct backlog {
    ARRAY(struct value_queue) queues;
    ARRAY(struct queue_end) ends; /* in step */
    struct backlog_load filling, working;
    struct task task;
};

/* Copies the site, and returns its number. Only `bytes` low bytes of its values count. */
size_t backlog_add_site(struct backlog *backlog, const struct value_site *site, unsigned bytes);
/* When the site's `next` has reached its `limit`. */
void backlog_make_room(struct backlog *backlog, size_t number);

/* Afterwards the sites have every batch, and may be looked at until the next. */
void backlog_settle(struct backlog *backlog);
/* What is still in a site's queue. Returns false if the site has had no value. */
bool backlog_last_batch(const struct backlog *backlog, size_t number,
                        struct batch_of_values *batch);

void backlog_forget_values(struct backlog *backlog);
void backlog_clear(struct backlog *backlog);
