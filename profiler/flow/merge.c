/* Gathers rows of data flow from elsewhere, as merging profiles does. */
#include "profiler/flow/rows.h"

/* The fields of rows that point to one kind of name. */
typedef ARRAY(const struct flow_name **) name_fields;

static void find_fields(struct dataflow *flow, name_fields *parties, name_fields *data)
{
    ARRAY_EACH (transfer, flow->transfers) {
        ARRAY_PUSH(*parties, &transfer->from);
        ARRAY_PUSH(*parties, &transfer->to);
    }
    ARRAY_EACH (use, flow->uses) {
        ARRAY_PUSH(*data, &use->global);
        ARRAY_PUSH(*parties, &use->party);
    }
    ARRAY_EACH (passed, flow->passed) {
        ARRAY_PUSH(*parties, &passed->caller);
        ARRAY_PUSH(*parties, &passed->callee);
    }
    ARRAY_EACH (move, flow->moves)
        ARRAY_PUSH(*data, &move->datum);
    ARRAY_EACH (line, flow->lines) {
        ARRAY_PUSH(*data, &line->datum);
        ARRAY_EACH (sharer, line->sharers) {
            ARRAY_PUSH(*data, &sharer->datum);
            ARRAY_PUSH(*parties, &sharer->party);
        }
    }
}

static struct flow_name in_sum(const struct flow_name *name, const struct profile_merge *merge)
{
    struct flow_name copy = *name;
    if (merge && name->procedure)
        copy.procedure = profile_merge_procedure(merge, name->procedure);
    return copy;
}

static void keep_first(void *kept, void *repeat)
{
    (void)kept;
    (void)repeat;
}

static void adopt(flow_names *names, name_fields *fields, const struct profile_merge *merge)
{
    struct map foreign = {0}, own = {0};
    ARRAY_EACH (field, *fields)
        map_put(&foreign, (uintptr_t) * *field, 0, (void *)**field);
    MAP_EACH (slot, foreign)
        ARRAY_PUSH(*names, in_sum(slot->pointer, merge));
    ARRAY_COMBINE(*names, flow_compare_names, keep_first);
    MAP_EACH (slot, foreign) {
        struct flow_name key = in_sum(slot->pointer, merge);
        map_put(&own, slot->key[0], 0,
                bsearch(&key, names->items, names->count, sizeof key, flow_compare_names));
    }
    ARRAY_EACH (field, *fields)
        **field = map_get(&own, (uintptr_t) * *field, 0);
    ARRAY_EACH (name, *names) {
        name->name = alloc_string(name->name);
        name->image = alloc_string(name->image);
    }
    map_clear(&foreign);
    map_clear(&own);
    ARRAY_CLEAR(*fields);
}

void dataflow_adopt_names(struct dataflow *flow, const struct profile_merge *merge)
{
    name_fields parties = {0}, data = {0};
    find_fields(flow, &parties, &data);
    adopt(&flow->parties, &parties, merge);
    adopt(&flow->data, &data, merge);
    dataflow_combine_rows(flow);
}

/* The sum has the threads of each source in turn, or none at all. */
static struct flow_seat seat_in_sum(const struct profile_merge *merge, size_t source,
                                    size_t earlier_threads, struct flow_seat seat)
{
    if (!seat.thread || !merge->sum->threads.count)
        return (struct flow_seat){seat.cpu, NULL};
    size_t index = (size_t)(seat.thread - merge->sources[source]->threads.items);
    return (struct flow_seat){seat.cpu, &merge->sum->threads.items[earlier_threads + index]};
}

static void add_source(const struct profile_merge *merge, size_t source, size_t earlier_threads)
{
    const struct dataflow *flow = merge->sources[source]->flow;
    struct dataflow *sum = merge->sum->flow;
    ARRAY_EACH (transfer, flow->transfers) {
        struct flow_transfer copy = *transfer;
        copy.writer = seat_in_sum(merge, source, earlier_threads, copy.writer);
        copy.reader = seat_in_sum(merge, source, earlier_threads, copy.reader);
        ARRAY_PUSH(sum->transfers, copy);
    }
    ARRAY_EACH (use, flow->uses) {
        struct flow_use copy = *use;
        copy.seat = seat_in_sum(merge, source, earlier_threads, copy.seat);
        ARRAY_PUSH(sum->uses, copy);
    }
    ARRAY_EACH (passed, flow->passed) {
        struct flow_passed copy = *passed;
        copy.seat = seat_in_sum(merge, source, earlier_threads, copy.seat);
        ARRAY_PUSH(sum->passed, copy);
    }
    ARRAY_EACH (move, flow->moves)
        ARRAY_PUSH(sum->moves, *move);
    ARRAY_EACH (line, flow->lines) {
        struct flow_line copy = {line->address, line->datum, line->offset, line->moves,
                                 .false_moves = line->false_moves};
        ARRAY_EACH (sharer, line->sharers)
            ARRAY_PUSH(copy.sharers, *sharer);
        ARRAY_PUSH(sum->lines, copy);
    }
}

void dataflow_merge(const struct profile_merge *merge)
{
    for (size_t i = 0, threads = 0; i < merge->count; i++) {
        if (merge->sources[i]->flow && !merge->sum->flow)
            merge->sum->flow = NEW(struct dataflow);
        if (merge->sources[i]->flow)
            add_source(merge, i, threads);
        threads += merge->sources[i]->threads.count;
    }
    if (merge->sum->flow)
        dataflow_adopt_names(merge->sum->flow, merge);
}
