/* Gives the tally and the call stack what the profiler gives them during a run. */
#include "traces/counts.h"

#include "profiler/calls.h"
#include "traces/regenerator.h"

/* How often a span has come, since it was last added to the tally. */
struct span_count {
    uint64_t version, count;
    struct call_site *site; /* if it may change procedure */
    struct place to;        /* of a direct transfer */
    struct span span;       /* a copy that owns its instructions, as the code may be replaced */
};

struct counter {
    const struct trace *trace;
    struct image **images;
    struct batch batch; /* the latest */
    counter_listener listener;
    void *context;
    struct tally *tally;
    struct calls *calls;
    struct events events;
    ARRAY(struct span_count *) spans; /* by number; NULL for those that have not come */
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

/* NULL for a direct jump that stays in its procedure, and after a return from an exception. */
static struct call_site *site_of(struct counter *counter, const struct span *span)
{
    const struct isa *isa = counter->trace->isa;
    if (isa->ends_flow && span->length && isa->ends_flow(&span->insns[span->length - 1]))
        return NULL;
    struct transfer transfer = {
        .flow = span->taken ? span->branch->flow : FLOW_JUMP,
        .indirect = span->indirect,
        .from = place_in(counter, span, exit_pc(span)),
        .pc = exit_pc(span),
        .next = span_end(span),
        .space = counter->batch.thread->space,
    };
    if (transfer.flow == FLOW_JUMP && !span->indirect &&
        place_procedure(locate(counter, span->target)) == place_procedure(transfer.from))
        return NULL;
    return calls_site(counter->calls, &transfer);
}

static struct span_count count_for(struct counter *counter, const struct span *span)
{
    return (struct span_count){.version = span->version,
                               .site = span->leaves ? site_of(counter, span) : NULL,
                               .to = locate(counter, span->target),
                               .span = *span};
}

static void tally_return(struct counter *counter, const struct span *syscall, struct place to,
                         uint64_t count)
{
    tally_add_edge(counter->tally, place_in(counter, syscall, exit_pc(syscall)), to, false, count);
}

static void add_to_tally(struct counter *counter, const struct span_count *counted)
{
    const struct span *span = &counted->span;
    for (unsigned i = 0; i < span->length; i++) {
        struct place place = place_in(counter, span, span->start + (guest_addr)i * INSN_BYTES);
        tally_add_insn(counter->tally, place, span->insns[i].word, counted->count);
        events_add_insn(&counter->events, &span->insns[i], counted->count);
    }
    if (span->length && span->insns[span->length - 1].flow == FLOW_SYSCALL)
        tally_return(counter, span, counted->to, counted->count);
    if (!span->branch)
        return;
    if (!span->indirect)
        tally_add_edge(counter->tally, place_in(counter, span, exit_pc(span)), counted->to,
                       span->taken, counted->count);
    if (span->taken && span->branch->flow == FLOW_CALL && span->branch->flags & INSN_CONDITIONAL)
        counter->events.of[EVENT_CALLS] += counted->count;
}

static void forget(struct span_count **counted)
{
    if (*counted)
        free((void *)(*counted)->span.insns);
    free(*counted);
    *counted = NULL;
}

static void retire(struct counter *counter, struct span_count **counted)
{
    if (*counted)
        add_to_tally(counter, *counted);
    forget(counted);
}

static void retire_all(struct counter *counter)
{
    ARRAY_EACH (counted, counter->spans)
        retire(counter, counted);
}

/* Counts one coming of a span, and returns its site. */
static struct call_site *count_span(struct counter *counter, const struct span *span)
{
    if (!span->version) {
        struct span_count once = count_for(counter, span);
        once.count = 1;
        add_to_tally(counter, &once);
        return once.site;
    }
    while (counter->spans.count <= span->number)
        ARRAY_PUSH(counter->spans, NULL);
    struct span_count **counted = &counter->spans.items[span->number];
    if (!*counted || (*counted)->version != span->version) {
        retire(counter, counted);
        struct span_count fresh = count_for(counter, span);
        fresh.span.insns = alloc_copy(span->insns, span->length * sizeof *span->insns);
        if (span->branch)
            fresh.span.branch = fresh.span.insns + (span->branch - span->insns);
        *counted = alloc_copy(&fresh, sizeof fresh);
    }
    (*counted)->count++;
    return (*counted)->site;
}

static void tell_listener(struct counter *counter, guest_addr pc, uint64_t now)
{
    if (counter->listener)
        counter->listener(counter->context, locate(counter, pc), calls_depth(counter->calls), now);
}

static void take_news(struct counter *counter, const struct news *news, uint64_t now)
{
    struct calls *calls = counter->calls;
    const struct thread *thread = &news->thread;
    counter->batch.placements = news->placements;
    counter->batch.placement_count = news->placement_count;
    switch (news->kind) {
    case NEWS_ARRIVAL:
        if (news->placements || thread->space == counter->batch.thread->space)
            calls_arrive(calls, news->at.pc, news->at.sp, now);
        break;
    case NEWS_DIVERSION:
        if (news->how == DIVERSION_HANDLER && isa_is_system(counter->trace->isa))
            events_add_exception(&counter->events, news->privilege.exception);
        calls_divert(calls, news->how,
                     &(struct diverted){news->from, news->at.pc, news->at.sp, news->privilege},
                     now);
        break;
    case NEWS_START:
    case NEWS_THREAD:
        if (news->how == THREAD_FORK || news->how == THREAD_VFORK)
            calls_fork(calls, thread->number, thread->space);
        calls_name_thread(calls, thread->number, thread->id, thread->process, thread->name, now);
        if (thread->ended)
            calls_end_thread(calls, thread->number);
        break;
    case NEWS_SWITCH:
        calls_switch(calls, thread->number, thread->space, thread->processor, now);
        break;
    case NEWS_SPACE_GONE:
        calls_end_space(calls, news->how);
        break;
    }
}

void counter_add(struct counter *counter, const struct batch *batch)
{
    counter->batch = *batch;
    uint64_t now = batch->first;
    if (batch->placements_changed) {
        retire_all(counter);
        calls_forget_places(counter->calls);
    }
    for (const struct news *news = batch->news; news < batch->news + batch->news_count; news++)
        take_news(counter, news, now);
    counter->batch = *batch;
    if (batch->span_count)
        tell_listener(counter, batch->spans[0]->start, now);

    const struct landing *landing = batch->landings;
    for (size_t i = 0; i < batch->span_count; i++) {
        const struct span *span = batch->spans[i];
        struct call_site *site = count_span(counter, span);
        now += span->length;
        if (batch->ends_flow && span->insns->flow == FLOW_SYSCALL)
            tally_return(counter, span, locate(counter, span->target), (uint64_t)-1);
        if (site && !batch->ends_flow) {
            calls_cross(counter->calls, site, landing->pc, landing->sp, now);
            tell_listener(counter, landing->pc, now);
        }
        landing += span->leaves;
    }
    counter->events.of[EVENT_STORES] -= batch->failed_stores;
}

struct counter *counter_create(const struct trace *trace, struct error *error)
{
    struct image **images = trace_create_images(trace, error);
    if (!images)
        return NULL;
    struct counter *counter = NEW(struct counter);
    counter->trace = trace;
    counter->images = images;
    counter->tally = tally_create();
    counter->calls = calls_create(&(struct calls_options){locate, counter, .tally = counter->tally,
                                                          .is_system = isa_is_system(trace->isa)});
    return counter;
}

void counter_destroy(struct counter *counter)
{
    if (!counter)
        return;
    ARRAY_EACH (counted, counter->spans)
        forget(counted);
    ARRAY_CLEAR(counter->spans);
    calls_destroy(counter->calls);
    tally_destroy(counter->tally);
    trace_destroy_images(counter->images);
    free(counter);
}

struct image *const *counter_images(const struct counter *counter)
{
    return counter->images;
}

void counter_listen(struct counter *counter, counter_listener listener, void *context)
{
    counter->listener = listener;
    counter->context = context;
}

struct profile *counter_take_profile(struct counter *counter)
{
    retire_all(counter);
    calls_bank(counter->calls, counter->batch.first + counter->batch.insn_count);
    return profile_create_from_tally(counter->tally, &counter->events, counter->trace->command);
}

struct profile *profile_create_from_trace(const struct trace *trace, struct error *error)
{
    struct regenerator *regenerator = regenerator_create(trace, 0, EVENT_NEVER, error);
    struct counter *counter = regenerator ? counter_create(trace, error) : NULL;
    struct profile *profile = NULL;
    if (counter) {
        for (struct batch batch; regenerator_next(regenerator, &batch);)
            counter_add(counter, &batch);
        if (regenerator_check(regenerator, error))
            profile = counter_take_profile(counter);
    }
    counter_destroy(counter);
    regenerator_destroy(regenerator);
    return profile;
}
