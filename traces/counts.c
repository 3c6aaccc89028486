/* Gives the tally and the call stack what the profiler gives them during a run. */
#include "traces/counts.h"

#include "profiler/calls.h"
#include "traces/regenerator.h"

/* What is known of one span, for as long as its batch lasts. */
struct span_count {
    const struct span *span;
    uint64_t count;
    struct call_site *site; /* if it may change procedure */
};

struct counter {
    struct image **images;
    struct batch batch;
    struct tally *tally;
    struct calls *calls;
    struct events events;
    uint64_t exit;            /* when the guest ended: that system call runs on into nothing */
    struct span_count *spans; /* by number */
    size_t span_capacity;
    ARRAY(size_t) seen; /* the numbers that this batch has */
};

static struct place locate(void *context, guest_addr address)
{
    const struct counter *counter = context;
    const struct batch *batch = &counter->batch;
    for (size_t i = 0; i < batch->placement_count; i++) {
        const struct traced_placement *placement = &batch->placements[i];
        if (address >= placement->start && address < placement->end)
            return (struct place){counter->images[placement->image], address - placement->bias};
    }
    return (struct place){counter->images[0], address};
}

static struct place place_in(const struct counter *counter, const struct span *span, guest_addr pc)
{
    return (struct place){counter->images[span->image], pc - span->bias};
}

static guest_addr span_end(const struct span *span)
{
    return span->start + (guest_addr)span->length * INSN_BYTES;
}

/* The address of the transfer, or of the last instruction before running on. */
static guest_addr exit_pc(const struct span *span)
{
    return span->branch ? span->start + (guest_addr)(span->branch - span->insns) * INSN_BYTES
                        : span_end(span) - INSN_BYTES;
}

/* NULL for a direct jump that stays in its procedure. */
static struct call_site *site_of(struct counter *counter, const struct span *span)
{
    struct transfer transfer = {
        .flow = span->taken ? span->branch->flow : FLOW_JUMP,
        .indirect = span->indirect,
        .from = place_in(counter, span, exit_pc(span)),
        .pc = exit_pc(span),
        .next = span_end(span),
    };
    if (transfer.flow == FLOW_JUMP && !span->indirect) {
        struct place to = locate(counter, span->target);
        if (image_procedure_at(to.image, to.address) ==
            image_procedure_at(transfer.from.image, transfer.from.address))
            return NULL;
    }
    return calls_site(counter->calls, &transfer);
}

static struct span_count *count_of(struct counter *counter, const struct span *span)
{
    if (span->number >= counter->span_capacity) {
        size_t capacity = 2 * span->number + 1;
        counter->spans = alloc_resize(counter->spans, capacity, sizeof *counter->spans);
        while (counter->span_capacity < capacity)
            counter->spans[counter->span_capacity++].span = NULL;
    }
    struct span_count *count = &counter->spans[span->number];
    if (!count->span) {
        *count = (struct span_count){span, 0, span->leaves ? site_of(counter, span) : NULL};
        ARRAY_PUSH(counter->seen, span->number);
    }
    return count;
}

static void tally_span(struct counter *counter, const struct span *span, uint64_t count)
{
    for (unsigned i = 0; i < span->length; i++) {
        struct place place = place_in(counter, span, span->start + (guest_addr)i * INSN_BYTES);
        tally_add_insn(counter->tally, place, span->insns[i].word, count);
        events_add_insn(&counter->events, &span->insns[i], count);
    }
    if (!span->branch)
        return;
    if (!span->indirect)
        tally_add_edge(counter->tally, place_in(counter, span, exit_pc(span)),
                       locate(counter, span->target), span->taken, count);
    if (span->taken && span->branch->flow == FLOW_CALL && span->branch->flags & INSN_CONDITIONAL)
        counter->events.of[EVENT_CALLS] += count;
}

static void count_batch(struct counter *counter)
{
    const struct batch *batch = &counter->batch;
    uint64_t now = batch->first;
    if (batch->placements_changed)
        calls_forget_places(counter->calls);
    if (batch->arrival)
        calls_arrive(counter->calls, batch->arrival->pc, batch->arrival->sp, now);

    const struct landing *landing = batch->landings;
    for (size_t i = 0; i < batch->span_count; i++) {
        const struct span *span = batch->spans[i];
        struct span_count *count = count_of(counter, span);
        count->count++;
        now += span->length;
        if (count->site && now != counter->exit)
            calls_cross(counter->calls, count->site, landing->pc, landing->sp, now);
        landing += span->leaves;
    }
    counter->events.of[EVENT_STORES] -= batch->failed_stores;

    ARRAY_EACH (number, counter->seen) {
        struct span_count *count = &counter->spans[*number];
        tally_span(counter, count->span, count->count);
        count->span = NULL;
    }
    counter->seen.count = 0;
}

struct profile *profile_create_from_trace(const struct trace *trace, struct error *error)
{
    struct regenerator *regenerator = regenerator_create(trace, 0, EVENT_NEVER, error);
    struct counter counter = {.images = regenerator ? trace_create_images(trace, error) : NULL};
    struct profile *profile = NULL;
    if (counter.images) {
        counter.exit =
            stop_is_final(&trace->stop) ? trace->last.of[EVENT_INSTRUCTIONS] : EVENT_NEVER;
        counter.tally = tally_create();
        counter.calls = calls_create(locate, &counter);
        while (regenerator_next(regenerator, &counter.batch))
            count_batch(&counter);
        if (regenerator_check(regenerator, error)) {
            calls_add_to_tally(counter.calls, counter.tally, trace->last.of[EVENT_INSTRUCTIONS]);
            profile = profile_create_from_tally(counter.tally, &counter.events, trace->command);
        }
        calls_destroy(counter.calls);
        tally_destroy(counter.tally);
    }
    free(counter.spans);
    ARRAY_CLEAR(counter.seen);
    trace_destroy_images(counter.images);
    regenerator_destroy(regenerator);
    return profile;
}
