#include "profiler/tally_maps.h"

struct tally *tally_create(void)
{
    return NEW(struct tally);
}

void tally_reset(struct tally *tally)
{
    ARRAY_CLEAR(tally->places);
    map_clear(&tally->place_numbers);
    map_clear_and_free(&tally->pages);
    ARRAY_CLEAR(tally->all_pages);
    map_clear(&tally->rewritten);
    tally->latest = NULL;
    map_clear(&tally->edges[false]);
    map_clear(&tally->edges[true]);
    for (enum cost cost = 0; cost < COSTS; cost++) {
        map_clear(&tally->procedures[cost]);
        map_clear(&tally->arcs[cost]);
    }
    map_clear_and_free(&tally->exceptions);
    activity_reset(&tally->activity);
    context_sums_clear(&tally->contexts);
}

void tally_destroy(struct tally *tally)
{
    if (!tally)
        return;
    tally_reset(tally);
    activity_clear(&tally->activity);
    free(tally);
}

struct activity *tally_activity(struct tally *tally)
{
    return &tally->activity;
}

struct context_sums *tally_contexts(struct tally *tally)
{
    return &tally->contexts;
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

static struct tally_page *page_at(struct tally *tally, struct place start)
{
    struct tally_page *page = tally->latest;
    if (!page || page->start.address != start.address || page->start.image != start.image)
        page = map_get(&tally->pages, (uintptr_t)start.image, start.address);
    if (!page) {
        page = NEW(struct tally_page);
        page->start = start;
        ARRAY_PUSH(tally->all_pages, page);
        map_put(&tally->pages, (uintptr_t)start.image, start.address, page);
    }
    return tally->latest = page;
}

void tally_add_insn(struct tally *tally, struct place at, uint32_t word, uint64_t count)
{
    if (!count)
        return;
    unsigned index = at.address % TALLY_PAGE_BYTES / INSN_BYTES;
    struct tally_page *page =
        page_at(tally, (struct place){at.image, at.address - (guest_addr)index * INSN_BYTES});
    if (!page->is_used[index])
        page->words[index] = word;
    page->is_used[index] = true;
    if (page->words[index] == word)
        page->counts[index] += count;
    else
        map_add_number(&tally->rewritten, number_of(tally, at), word, count);
}

void tally_add_edge(struct tally *tally, struct place from, struct place to, bool taken,
                    uint64_t count)
{
    if (count)
        map_add_number(&tally->edges[taken], number_of(tally, from), number_of(tally, to), count);
}

void tally_add_exception(struct tally *tally, struct place at, enum exception_class class)
{
    struct exception_tally *counted = map_get(&tally->exceptions, (uintptr_t)at.image, at.address);
    if (!counted) {
        counted = NEW(struct exception_tally);
        counted->place = at;
        map_put(&tally->exceptions, (uintptr_t)at.image, at.address, counted);
    }
    events_add_exception(&counted->events, class);
}

void tally_add_procedure(struct tally *tally, const struct procedure *procedure, uint64_t calls,
                         uint64_t inclusive)
{
    uint64_t number = number_of_start(tally, procedure);
    map_add_number(&tally->procedures[COST_CALLS], number, 0, calls);
    map_add_number(&tally->procedures[COST_INCLUSIVE], number, 0, inclusive);
}

void tally_add_arc(struct tally *tally, const struct procedure *caller,
                   const struct procedure *callee, uint64_t calls, uint64_t inclusive)
{
    uint64_t from = number_of_start(tally, caller), to = number_of_start(tally, callee);
    map_add_number(&tally->arcs[COST_CALLS], from, to, calls);
    map_add_number(&tally->arcs[COST_INCLUSIVE], from, to, inclusive);
}
