#include "profiler/tally_maps.h"

struct tally *tally_create(void)
{
    return NEW(struct tally);
}

void tally_destroy(struct tally *tally)
{
    if (!tally)
        return;
    ARRAY_CLEAR(tally->places);
    map_clear(&tally->place_numbers);
    map_clear(&tally->insns);
    map_clear(&tally->edges[false]);
    map_clear(&tally->edges[true]);
    for (enum cost cost = 0; cost < COSTS; cost++) {
        map_clear(&tally->procedures[cost]);
        map_clear(&tally->arcs[cost]);
    }
    free(tally);
}

static uint64_t number_of(struct tally *tally, struct place place)
{
    uint64_t number = map_get_number(&tally->place_numbers, (uintptr_t)place.image, place.address);
    if (!number) {
        ARRAY_PUSH(tally->places, place);
        number = tally->places.count;
        map_put_number(&tally->place_numbers, (uintptr_t)place.image, place.address, number);
    }
    return number - 1;
}

static uint64_t number_of_start(struct tally *tally, const struct procedure *procedure)
{
    return number_of(tally, (struct place){procedure->image, procedure->start});
}

static void add(struct map *map, uint64_t key0, uint64_t key1, uint64_t count)
{
    map_put_number(map, key0, key1, map_get_number(map, key0, key1) + count);
}

void tally_add_insn(struct tally *tally, struct place at, uint32_t word, uint64_t count)
{
    if (count)
        add(&tally->insns, number_of(tally, at), word, count);
}

void tally_add_edge(struct tally *tally, struct place from, struct place to, bool taken,
                    uint64_t count)
{
    if (count)
        add(&tally->edges[taken], number_of(tally, from), number_of(tally, to), count);
}

void tally_add_procedure(struct tally *tally, const struct procedure *procedure, uint64_t calls,
                         uint64_t inclusive)
{
    uint64_t number = number_of_start(tally, procedure);
    add(&tally->procedures[COST_CALLS], number, 0, calls);
    add(&tally->procedures[COST_INCLUSIVE], number, 0, inclusive);
}

void tally_add_arc(struct tally *tally, const struct procedure *caller,
                   const struct procedure *callee, uint64_t calls, uint64_t inclusive)
{
    uint64_t from = number_of_start(tally, caller), to = number_of_start(tally, callee);
    add(&tally->arcs[COST_CALLS], from, to, calls);
    add(&tally->arcs[COST_INCLUSIVE], from, to, inclusive);
}
