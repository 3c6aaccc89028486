#include "profiler/values/backlog.h"

enum {
    QUEUE_GROWTH = 4,    /* most instructions run only a few times */
    LOAD_BATCHES = 4096, /* enough to be worth starting a thread */
};

size_t backlog_add_site(struct backlog *backlog, const struct value_site *site, unsigned bytes)
{
    ARRAY_PUSH(backlog->queues, (struct value_queue){.site = alloc_copy(site, sizeof *site),
                                                     .mask = uop_unsigned(UINT64_MAX, bytes)});
    ARRAY_PUSH(backlog->ends, (struct queue_end){0});
    return backlog->queues.count - 1;
}

static void *add_load(void *context)
{
    enum { AHEAD = 4 };
    const struct backlog_load load = *(struct backlog_load *)context;
    const batch_column *columns = load.columns;
    struct batch_of_values batch = {.count = BATCH_MOST};
    ARRAY_EACH (handed, load) {
        if (handed + AHEAD < load.items + load.count) {
            __builtin_prefetch(handed[AHEAD].site);
            value_site_prefetch(handed[AHEAD / 2].site);
        }
        batch.first = handed->first;
        batch.varying = handed->varying;
        columns += batch_unpack(&batch, columns);
        value_site_add(handed->site, &batch);
    }
    return NULL;
}

static void hand_over(struct backlog *backlog)
{
    task_wait(&backlog->task);
    struct backlog_load done = backlog->working;
    backlog->working = backlog->filling;
    backlog->filling = (struct backlog_load){done.items, .columns = done.columns};
    task_start(&backlog->task, add_load, &backlog->working);
}

static size_t queue_length(const struct backlog *backlog, size_t number)
{
    const struct occurrence *items = backlog->queues.items[number].items;
    return items ? (size_t)(backlog->ends.items[number].next - items) : 0;
}

static void grow_queue(struct value_queue *queue, struct queue_end *end, size_t count)
{
    size_t room = MIN(MAX(count, 1) * QUEUE_GROWTH, BATCH_MOST);
    struct occurrence *items = room < BATCH_MOST ? alloc_resize(NULL, room, sizeof *items)
                                                 : alloc_lines(room * sizeof *items);
    for (size_t i = 0; i < count; i++)
        items[i] = queue->items[i];
    free(queue->items);
    queue->items = items;
    *end = (struct queue_end){items + count, items + room};
}

void backlog_make_room(struct backlog *backlog, size_t number)
{
    struct value_queue *queue = &backlog->queues.items[number];
    size_t count = queue_length(backlog, number);
    if (count < BATCH_MOST) {
        grow_queue(queue, &backlog->ends.items[number], count);
        return;
    }
    struct backlog_load *load = &backlog->filling;
    if (!load->items) {
        load->items = alloc_resize(NULL, LOAD_BATCHES, sizeof *load->items);
        load->columns = alloc_lines(sizeof *load->columns * BATCH_COLUMNS * LOAD_BATCHES);
    }
    struct batch_of_values batch;
    batch_fill(&batch, queue->items, count, queue->mask);
    backlog->ends.items[number].next = queue->items;
    load->items[load->count++] = (struct handed_batch){queue->site, batch.first, batch.varying};
    load->column_count += batch_pack(&batch, load->columns + load->column_count);
    if (load->count == LOAD_BATCHES)
        hand_over(backlog);
}

void backlog_settle(struct backlog *backlog)
{
    task_wait(&backlog->task);
    add_load(&backlog->filling);
    backlog->filling.count = backlog->filling.column_count = 0;
}

/* A queue is emptied only to take another value. */
bool backlog_last_batch(const struct backlog *backlog, size_t number, struct batch_of_values *batch)
{
    const struct value_queue *queue = &backlog->queues.items[number];
    size_t count = queue_length(backlog, number);
    if (count)
        batch_fill(batch, queue->items, count, queue->mask);
    return count != 0;
}

static void clear_load(struct backlog_load *load)
{
    free(load->columns);
    free(load->items);
    *load = (struct backlog_load){0};
}

void backlog_forget_values(struct backlog *backlog)
{
    task_wait(&backlog->task);
    clear_load(&backlog->filling);
    clear_load(&backlog->working);
    ARRAY_EACH (queue, backlog->queues) {
        value_site_clear(queue->site);
        free(queue->items);
        queue->items = NULL;
    }
    ARRAY_EACH (end, backlog->ends)
        *end = (struct queue_end){0};
}

void backlog_clear(struct backlog *backlog)
{
    backlog_forget_values(backlog);
    ARRAY_EACH (queue, backlog->queues)
        free(queue->site);
    ARRAY_CLEAR(backlog->queues);
    ARRAY_CLEAR(backlog->ends);
}
