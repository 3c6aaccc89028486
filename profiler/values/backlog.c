#include "profiler/values/backlog.h"

enum {
    QUEUE_GROWTH = 4,   /* most instructions run only a few times */
    LOAD_QUEUES = 4096, /* enough to be worth starting a thread */
};

void value_queue_fill_batch(const struct value_queue *queue, struct batch_of_values *batch)
{
    batch_fill(batch, queue->items, queue->count, uop_unsigned(UINT64_MAX, queue->bytes));
}

/* Another core has written them. */
static void prefetch(const struct full_queue *full)
{
    for (size_t i = 0; i < BATCH_MOST; i += OCCURRENCES_IN_LINE)
        __builtin_prefetch(&full->queue.items[i]);
    __builtin_prefetch(full->site);
}

static void *add_load(void *context)
{
    const struct backlog_load load = *(struct backlog_load *)context;
    struct batch_of_values batch;
    ARRAY_EACH (full, load) {
        if (full + 2 < load.items + load.count)
            prefetch(full + 2);
        value_queue_fill_batch(&full->queue, &batch);
        value_site_add(full->site, &batch);
    }
    return NULL;
}

static void hand_over(struct backlog *backlog)
{
    task_wait(&backlog->task);
    struct backlog_load done = backlog->working;
    backlog->working = backlog->filling;
    backlog->filling = (struct backlog_load){done.items, 0};
    task_start(&backlog->task, add_load, &backlog->working);
}

void backlog_make_room(struct backlog *backlog, struct value_queue *queue, struct value_site *site)
{
    if (queue->room < BATCH_MOST) {
        queue->room = (uint16_t)MIN(MAX(queue->room, 1) * QUEUE_GROWTH, BATCH_MOST);
        queue->items = alloc_resize(queue->items, queue->room, sizeof *queue->items);
        return;
    }
    struct backlog_load *load = &backlog->filling;
    if (!load->items)
        load->items = alloc_zeroed(LOAD_QUEUES, sizeof *load->items);
    struct full_queue *full = &load->items[load->count++];
    struct occurrence *spare = full->queue.items;
    *full = (struct full_queue){*queue, site};
    queue->items = spare ? spare : alloc_resize(NULL, BATCH_MOST, sizeof *spare);
    queue->count = 0;
    if (load->count == LOAD_QUEUES)
        hand_over(backlog);
}

void backlog_settle(struct backlog *backlog)
{
    task_wait(&backlog->task);
    add_load(&backlog->filling);
    backlog->filling.count = 0;
}

static void clear_load(struct backlog_load *load)
{
    for (size_t i = 0; load->items && i < LOAD_QUEUES; i++)
        free(load->items[i].queue.items);
    free(load->items);
    *load = (struct backlog_load){0};
}

void backlog_clear(struct backlog *backlog)
{
    task_wait(&backlog->task);
    clear_load(&backlog->filling);
    clear_load(&backlog->working);
}
