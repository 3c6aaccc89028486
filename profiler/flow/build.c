#include "profiler/flow/build.h"

#include <inttypes.h>
#include <stdio.h>

#include "profiler/flow/rows.h"

enum { MOST_LINES = 1000 };

struct builder {
    const struct actors *actors;      /* those that the rows in hand are numbered by */
    struct flow_name *parties, *data; /* by number; they borrow their text */
    struct map threads;               /* the profile's, by number */
    struct dataflow *flow;
};

/* Names. */

static struct flow_name *name_parties(const struct parties *parties, const struct profile *profile)
{
    struct flow_name *names = alloc_zeroed(parties->all.count, sizeof *names);
    names[PARTY_INITIAL] = (struct flow_name){PARTY_INITIAL, "(initial)", .image = ""};
    names[PARTY_KERNEL] = (struct flow_name){PARTY_KERNEL, "(kernel)", .image = ""};
    for (size_t i = PARTY_CODE; i < parties->all.count; i++) {
        const struct procedure *procedure = parties->all.items[i];
        names[i] = (struct flow_name){PARTY_CODE,
                                      (char *)procedure->name,
                                      (char *)image_name(procedure->image),
                                      procedure->start,
                                      procedure->end - procedure->start,
                                      profile_procedure_from_run(profile, procedure)};
    }
    return names;
}

static struct flow_name *name_data(const struct layout *layout)
{
    struct flow_name *names = alloc_zeroed(layout->data.count, sizeof *names);
    names[DATUM_GLOBAL] = (struct flow_name){DATUM_GLOBAL, "(static)", .image = ""};
    names[DATUM_HEAP] = (struct flow_name){DATUM_HEAP, "(heap)", .image = ""};
    names[DATUM_STACK] = (struct flow_name){DATUM_STACK, "(stack)", .image = ""};
    for (size_t i = DATUM_KINDS; i < layout->data.count; i++) {
        const struct datum *datum = &layout->data.items[i];
        names[i] = (struct flow_name){DATUM_GLOBAL, (char *)datum->symbol->name,
                                      (char *)image_name(datum->image), datum->start,
                                      .size = datum->end - datum->start};
    }
    return names;
}

static const struct flow_name *party_of(const struct builder *builder, uint64_t actor)
{
    return &builder->parties[builder->actors->all.items[actor].party];
}

static struct flow_seat seat_of(const struct builder *builder, uint64_t number)
{
    const struct actor *actor = &builder->actors->all.items[number];
    return (struct flow_seat){
        actor->cpu, number == ACTOR_INITIAL ? NULL : map_get(&builder->threads, actor->thread, 0)};
}

/* Memory. */

static void add_traffic(const struct builder *builder, struct traffic *traffic)
{
    struct dataflow *flow = builder->flow;
    const struct map *transfers = pair_counts_settle(&traffic->transfers);
    const struct map *uses = pair_counts_settle(&traffic->uses);
    const struct map *moves = pair_counts_settle(&traffic->moves);
    MAP_EACH (slot, *transfers)
        ARRAY_PUSH(flow->transfers,
                   (struct flow_transfer){party_of(builder, slot->key[0]),
                                          party_of(builder, slot->key[1]),
                                          seat_of(builder, slot->key[0]),
                                          seat_of(builder, slot->key[1]), slot->number});
    MAP_EACH (slot, *uses) {
        bool stores = slot->key[0] % 2;
        ARRAY_PUSH(flow->uses, (struct flow_use){
                                   &builder->data[slot->key[0] / 2],
                                   party_of(builder, slot->key[1]), seat_of(builder, slot->key[1]),
                                   stores ? 0 : slot->number, stores ? slot->number : 0});
    }
    MAP_EACH (slot, *moves)
        ARRAY_PUSH(flow->moves,
                   (struct flow_move){&builder->data[slot->key[0]],
                                      (unsigned)slot->key[1] / MACHINE_MAX_PROCESSORS,
                                      slot->key[1] % MACHINE_MAX_PROCESSORS, slot->number});
}

/* A thread that changes processor takes its lines along, which is no sharing. */
static bool has_two_threads(const struct builder *builder, const struct shared_line *line)
{
    const struct actor *actors = builder->actors->all.items;
    ARRAY_EACH (sharer, line->sharers)
        if (actors[sharer->actor].thread != actors[line->sharers.items->actor].thread)
            return true;
    return false;
}

static int compare_costs(const void *left, const void *right)
{
    const struct shared_line *a = *(void *const *)left, *b = *(void *const *)right;
    if (a->false_moves != b->false_moves)
        return COMPARE(b->false_moves, a->false_moves);
    return a->moves != b->moves ? COMPARE(b->moves, a->moves) : COMPARE(a, b);
}

static void add_lines(const struct builder *builder, const struct sharing *sharing)
{
    ARRAY(const struct shared_line *) worst = {0};
    ARRAY_EACH (line, sharing->lines)
        if (line->moves && has_two_threads(builder, line))
            ARRAY_PUSH(worst, line);
    ARRAY_SORT(worst, compare_costs);
    for (size_t i = 0; i < MIN(worst.count, MOST_LINES); i++) {
        const struct shared_line *line = worst.items[i];
        struct flow_line row = {line->address, &builder->data[line->datum], line->offset,
                                line->moves, .false_moves = line->false_moves};
        ARRAY_EACH (sharer, line->sharers)
            ARRAY_PUSH(row.sharers,
                       (struct flow_sharer){&builder->data[sharer->datum],
                                            party_of(builder, sharer->actor),
                                            seat_of(builder, sharer->actor).cpu, sharer->loaded,
                                            sharer->stored, sharer->accesses});
        ARRAY_PUSH(builder->flow->lines, row);
    }
    ARRAY_CLEAR(worst);
}

/* Calls. */

static void add_passed(const struct builder *builder, const struct isa *isa, struct flow_passed row,
                       struct passing_slot slot, const struct passed_counts *counts)
{
    if (!counts || !counts->used)
        return;
    const char *reg = isa->registers[slot.reg].name;
    if (slot.is_on_stack)
        snprintf(row.place, sizeof row.place, "%" PRId32 "(%s)", slot.offset, reg);
    else
        snprintf(row.place, sizeof row.place, "%s", reg);
    memcpy(row.kinds, counts->kinds, sizeof row.kinds);
    /* Once values have been dropped, one that was seen once is just the latest. */
    for (unsigned i = 0; i < counts->used; i++)
        if (!counts->is_inexact || counts->values[i].count > 1)
            row.values[row.value_count++] = counts->values[i];
    ARRAY_PUSH(builder->flow->passed, row);
}

static void add_edge(const struct builder *builder, const struct passing *passing,
                     const struct passing_edge *edge)
{
    const struct passing_callee *callee =
        passing->callees.items[builder->actors->all.items[edge->callee].party];
    if (callee->is_resolver)
        return;
    struct flow_passed row = {party_of(builder, edge->caller), party_of(builder, edge->callee),
                              .seat = seat_of(builder, edge->callee)};
    for (row.order = 0; row.order < callee->signature.count; row.order++)
        add_passed(builder, passing->isa, row, callee->signature.slots[row.order],
                   &edge->arguments[row.order]);
    row.is_result = true;
    for (row.order = 0; row.order < RESULT_SLOTS; row.order++)
        add_passed(builder, passing->isa, row, signature_result_slot(passing->isa, row.order),
                   edge->results[row.order]);
}

struct dataflow *dataflow_create_from_run(struct traffic *traffic, const struct passing *passing,
                                          const struct profile *profile)
{
    struct builder builder = {&traffic->actors, name_parties(passing->parties, profile),
                              name_data(&traffic->layout), .flow = NEW(struct dataflow)};
    ARRAY_EACH (thread, profile->threads)
        map_put(&builder.threads, thread->number, 0, thread);
    add_traffic(&builder, traffic);
    add_lines(&builder, &traffic->sharing);
    builder.actors = &passing->actors;
    MAP_EACH (slot, passing->edges)
        add_edge(&builder, passing, slot->pointer);
    dataflow_adopt_names(builder.flow, NULL);
    free(builder.parties);
    free(builder.data);
    map_clear(&builder.threads);
    return builder.flow;
}
