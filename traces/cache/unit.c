#include "traces/cache/unit.h"

#include "traces/cache/branches.h"
#include "traces/cache/sets.h"

enum { WORD_BITS = 32 };

struct copy {
    struct sets sets;
    struct line_filter filter;
    struct reuse *reuse;
    struct branches *branches;
};

/* The unit's own size, and for a curve every power of two. */
static struct reuse_limits choose_limits(const struct unit_spec *spec, bool curve)
{
    struct reuse_limits limits = {0};
    for (uint32_t power = 1; limits.count < REUSE_MAX_LIMITS - 1; power *= 2) {
        bool is_own_next = spec->entries > power / 2 && spec->entries <= power;
        if (is_own_next)
            limits.of[limits.count++] = spec->entries;
        if (is_own_next && !curve)
            break;
        if (curve && power != spec->entries)
            limits.of[limits.count++] = power;
    }
    return limits;
}

struct unit *unit_create(const struct unit_spec *spec, size_t number,
                         const struct model_spec *model)
{
    struct unit *unit = NEW(struct unit);
    unit->spec = *spec;
    const char *role = spec_role_name(spec->role);
    unit->name = number ? alloc_printf("%s.%zu", role, number) : alloc_string(role);
    unit->shape = spec_describe(spec);
    unit->model = model;
    unit->locates = model->places;
    if (spec->role != UNIT_PREDICTOR && (model->kinds || model->curves))
        unit->limits = choose_limits(spec, model->curves);
    return unit;
}

static struct copy *copy_create(const struct unit *unit)
{
    struct copy *copy = NEW(struct copy);
    if (unit->spec.role == UNIT_PREDICTOR) {
        copy->branches = branches_create(&unit->spec);
        return copy;
    }
    copy->sets = sets_make(&unit->spec, unit->model->seed);
    copy->reuse = unit->limits.count ? reuse_create(&unit->limits) : NULL;
    /* Reuse distances are those of a cache with one set. */
    uint64_t mask = copy->reuse ? 0 : copy->sets.mask;
    copy->filter = (struct line_filter){sets_create_lines(mask + 1), mask, unit->spec.line_bits};
    return copy;
}

static void copy_destroy(struct copy *copy)
{
    if (!copy)
        return;
    free(copy->sets.lines);
    free(copy->filter.latest);
    reuse_destroy(copy->reuse);
    branches_destroy(copy->branches);
    free(copy);
}

void unit_destroy(struct unit *unit)
{
    for (size_t i = 0; i < COUNT_OF(unit->copies); i++)
        copy_destroy(unit->copies[i]);
    unit_reset_counts(unit);
    ARRAY_CLEAR(unit->references);
    ARRAY_CLEAR(unit->missed);
    free(unit->name);
    free(unit->shape);
    free(unit);
}

void unit_reset_counts(struct unit *unit)
{
    map_clear(&unit->counts.places);
    unit->counts = (struct unit_counts){0};
}

static void classify(struct unit *unit, struct reuse *reuse, uint64_t line, bool hit)
{
    unsigned level = reuse_touch(reuse, line);
    unit->counts.levels[level]++;
    if (hit)
        return;
    bool fits = level < unit->limits.count && unit->limits.of[level] <= unit->spec.entries;
    unit->counts.kinds[level == REUSE_NEVER ? MISS_COMPULSORY
                       : fits               ? MISS_CONFLICT
                                            : MISS_CAPACITY]++;
}

static inline bool touch(struct unit *unit, struct copy *copy, uint64_t line)
{
    bool hit = sets_touch(&copy->sets, line);
    if (copy->reuse)
        classify(unit, copy->reuse, line, hit);
    return hit;
}

/* Leaves in the unit's references those that miss. */
static void keep_misses(struct unit *unit, struct copy *copy)
{
    struct reference *all = unit->references.items;
    size_t missed = 0;
    struct copy own = *copy; /* which stores to the sets cannot change, so it stays in registers */
    for (size_t i = 0, count = unit->references.count; i < count; i++)
        if (!touch(unit, &own, all[i].line))
            all[missed++] = all[i];
    *copy = own;
    unit->references.count = missed;
    unit->counts.misses += missed;
}

static void run_fetches(struct unit *unit, struct copy *copy, const struct batch *batch)
{
    unit->counts.accesses += batch->insn_count;
    references_filter_fetches(batch, copy->filter, &unit->references);
    keep_misses(unit, copy);
    if (unit->locates)
        references_locate_fetches(batch, &unit->references, unit->spec.line_bits, &unit->missed);
}

static void run_data(struct unit *unit, struct copy *copy, const struct batch *batch)
{
    unit->counts.accesses += batch->address_count - batch->failed_stores;
    references_filter_data(batch, copy->filter, &unit->references);
    keep_misses(unit, copy);
    if (unit->locates)
        references_locate_data(batch, &unit->references, unit->spec.line_bits, &unit->missed);
}

/* Takes the misses of both first levels, in the order that they happened. */
static void run_second_level(struct unit *unit, struct copy *copy, const struct batch *batch)
{
    (void)batch;
    static const misses none;
    const misses *code = unit->feeders[UNIT_L1I] ? &unit->feeders[UNIT_L1I]->missed : &none;
    const misses *data = unit->feeders[UNIT_L1D] ? &unit->feeders[UNIT_L1D]->missed : &none;
    for (size_t i = 0, j = 0; i < code->count || j < data->count;) {
        bool is_code =
            j == data->count || (i < code->count && code->items[i].order < data->items[j].order);
        const struct miss *miss = is_code ? &code->items[i++] : &data->items[j++];
        if (!touch(unit, copy, miss->address >> unit->spec.line_bits))
            ARRAY_PUSH(unit->missed, *miss);
    }
    unit->counts.accesses += code->count + data->count;
    unit->counts.misses += unit->missed.count;
}

static void run_branches(struct unit *unit, struct copy *copy, const struct batch *batch)
{
    unit->counts.accesses += branches_predict(copy->branches, batch, &unit->missed);
    unit->counts.misses += unit->missed.count;
}

static void charge_places(struct unit *unit)
{
    struct map *places = &unit->counts.places;
    ARRAY_EACH (miss, unit->missed) {
        const struct span *span = miss->span;
        guest_addr address = span->start - span->bias + (guest_addr)miss->index * INSN_BYTES;
        uint64_t code = (uint64_t)span->image << WORD_BITS | span->insns[miss->index].word;
        map_put_number(places, address, code, map_get_number(places, address, code) + 1);
    }
}

struct unit_place unit_place(const struct map_slot *slot)
{
    return (struct unit_place){(unsigned)(slot->key[1] >> WORD_BITS), slot->key[0],
                               (uint32_t)slot->key[1]};
}

void unit_run(struct unit *unit, const struct batch *batch)
{
    static void (*const runners[])(struct unit *, struct copy *, const struct batch *) = {
        [UNIT_L1I] = run_fetches,  [UNIT_L1D] = run_data,  [UNIT_L2] = run_second_level,
        [UNIT_ITLB] = run_fetches, [UNIT_DTLB] = run_data, [UNIT_PREDICTOR] = run_branches};
    unsigned processor = unit->spec.role == UNIT_L2 ? 0 : batch->thread->processor;
    assert(processor < COUNT_OF(unit->copies));
    if (!unit->copies[processor])
        unit->copies[processor] = copy_create(unit);
    unit->missed.count = 0;
    runners[unit->spec.role](unit, unit->copies[processor], batch);
    if (unit->model->places)
        charge_places(unit);
}

uint64_t unit_curve_at(const struct unit *unit, uint64_t lines)
{
    uint64_t missed = unit->counts.levels[REUSE_NEVER];
    for (unsigned level = 1; level <= unit->limits.count; level++)
        if (unit->limits.of[level - 1] >= lines)
            missed += unit->counts.levels[level];
    return missed;
}
