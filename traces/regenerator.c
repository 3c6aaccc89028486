/* Finds the stretches to walk, and has each decoded on a thread while earlier ones are walked. */
#include "traces/regenerator.h"

#include "sim/base/meter.h"
#include "sim/base/task.h"
#include "traces/regenerate/walker.h"

struct slot {
    const struct trace *trace;
    struct stretch stretch;
    struct task task;
    bool good;
    struct error error;
};

struct regenerator {
    const struct trace *trace;
    struct walker *walker;
    uint64_t now, from, end, stretch_end;
    bool failed;
    struct error error;

    ARRAY(const struct chunk *) stretches; /* the ADDR chunks that are wanted */
    size_t requested, started;             /* how many of them */
    const struct chunk *unread;            /* no CODE chunk from here on has been opened */
    struct slot slots[TASK_MAX];
    size_t slot_count;

    /* For regenerator_step: what is left of a batch. */
    struct batch rest;
    unsigned index;
};

struct regenerator *regenerator_create(const struct trace *trace, uint64_t from, uint64_t count,
                                       struct error *error)
{
    if (!trace_require(trace, TRACE_ADDRESSES, error))
        return NULL;
    const struct container *container = trace->container;
    uint64_t last = trace->last.of[EVENT_INSTRUCTIONS];
    struct regenerator *regenerator = NEW(struct regenerator);
    regenerator->trace = trace;
    regenerator->walker = walker_create(trace);
    regenerator->from = from = MIN(MAX(from, trace->first.of[EVENT_INSTRUCTIONS]), last);
    regenerator->end = from + MIN(count, last - from);
    regenerator->now = regenerator->stretch_end = from;
    regenerator->unread = container->chunks;
    regenerator->slot_count = task_useful_count();
    for (size_t i = 0; i < container->chunk_count; i++) {
        const struct chunk *chunk = &container->chunks[i];
        if (chunk->type != CHUNK_ADDRESSES || chunk->key >= regenerator->end)
            continue;
        if (chunk->key <= from && from < regenerator->end) {
            regenerator->stretches.count = 0;
            regenerator->now = regenerator->stretch_end = chunk->key;
        }
        ARRAY_PUSH(regenerator->stretches, chunk);
    }
    meter_start(trace->meter, (struct meter_job){"reading the trace", "instructions",
                                                 regenerator->end - regenerator->now});
    return regenerator;
}

void regenerator_interpret(struct regenerator *regenerator)
{
    walker_interpret(regenerator->walker);
}

static void *decode(void *context)
{
    struct slot *slot = context;
    slot->good = stretch_read(&slot->stretch, slot->trace, &slot->error);
    return NULL;
}

void regenerator_destroy(struct regenerator *regenerator)
{
    if (!regenerator)
        return;
    meter_stop(regenerator->trace->meter);
    for (struct slot *slot = regenerator->slots; slot < regenerator->slots + TASK_MAX; slot++) {
        task_wait(&slot->task);
        stretch_clear(&slot->stretch);
    }
    ARRAY_CLEAR(regenerator->stretches);
    walker_destroy(regenerator->walker);
    free(regenerator);
}

static void fill_slots(struct regenerator *regenerator)
{
    size_t end = MIN(regenerator->started + regenerator->slot_count, regenerator->stretches.count);
    for (; regenerator->requested < end; regenerator->requested++) {
        struct slot *slot = &regenerator->slots[regenerator->requested % regenerator->slot_count];
        slot->trace = regenerator->trace;
        slot->stretch.chunk = regenerator->stretches.items[regenerator->requested];
        task_start(&slot->task, decode, slot);
    }
}

static bool start_stretch(struct regenerator *regenerator, struct error *error)
{
    const struct container *container = regenerator->trace->container;
    if (regenerator->started == regenerator->stretches.count)
        return error_set_kind(error, ERROR_DAMAGED,
                              "%s is damaged: its address stream ends early; record it again",
                              container->path);
    fill_slots(regenerator);
    struct slot *slot = &regenerator->slots[regenerator->started % regenerator->slot_count];
    const struct chunk *chunk = regenerator->stretches.items[regenerator->started++];
    for (; regenerator->unread < chunk; regenerator->unread++)
        if (regenerator->unread->type == CHUNK_CODE &&
            !walker_open_code(regenerator->walker, regenerator->unread, error))
            return false;

    task_wait(&slot->task);
    if (!slot->good) {
        *error = slot->error;
        return false;
    }
    if (slot->stretch.first != regenerator->now)
        return container_malformed(container, chunk, error);
    regenerator->stretch_end = slot->stretch.end;
    return walker_start(regenerator->walker, &slot->stretch, error);
}

bool regenerator_next(struct regenerator *regenerator, struct batch *batch)
{
    while (!regenerator->failed && regenerator->now < regenerator->end) {
        if (regenerator->now == regenerator->stretch_end) {
            regenerator->failed = !start_stretch(regenerator, &regenerator->error);
            continue;
        }
        bool wanted = regenerator->now >= regenerator->from;
        uint64_t limit =
            MIN(wanted ? regenerator->end : regenerator->from, regenerator->stretch_end);
        regenerator->failed = !walker_run(regenerator->walker, limit, batch, &regenerator->error);
        regenerator->now += batch->insn_count;
        meter_add(regenerator->trace->meter, batch->insn_count);
        if (wanted)
            return !regenerator->failed;
    }
    return false;
}

bool regenerator_step(struct regenerator *regenerator, struct completion *completion)
{
    struct batch *rest = &regenerator->rest;
    if (!rest->span_count && !regenerator_next(regenerator, rest)) {
        rest->span_count = 0;
        return false;
    }
    const struct span *span = *rest->spans;
    *completion = span_completion(span, regenerator->index, &rest->addresses);
    if (++regenerator->index == span->length) {
        regenerator->index = 0;
        rest->spans++;
        rest->span_count--;
    }
    return true;
}

bool regenerator_check(const struct regenerator *regenerator, struct error *error)
{
    if (regenerator->failed)
        *error = regenerator->error;
    return !regenerator->failed;
}
