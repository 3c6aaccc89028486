#include "traces/cache/model.h"

#include "profiler/misses.h"
#include "traces/counts.h"

/* A unit like this one that the model has already, or else a new one. */
static struct unit *unit_for(struct model *model, const struct unit_spec *spec,
                             const struct configuration *configuration)
{
    struct unit *feeders[UNIT_L2] = {0};
    if (spec->role == UNIT_L2)
        memcpy(feeders, configuration->units, sizeof feeders);
    ARRAY_EACH (unit, model->units)
        if (memcmp(&(*unit)->spec, spec, sizeof *spec) == 0 &&
            memcmp((*unit)->feeders, feeders, sizeof feeders) == 0)
            return *unit;

    const struct model_spec *all = model->spec;
    bool is_alone =
        all->units[spec->role].count == 1 &&
        (spec->role != UNIT_L2 || MAX(all->units[UNIT_L1I].count, all->units[UNIT_L1D].count) == 1);
    size_t number = (size_t)(configuration - model->configurations.items) + 1;
    struct unit *unit = unit_create(spec, is_alone ? 0 : number, all);
    for (size_t i = 0; i < COUNT_OF(feeders); i++) {
        unit->feeders[i] = feeders[i];
        if (feeders[i])
            feeders[i]->locates = true;
    }
    ARRAY_PUSH(model->units, unit);
    return unit;
}

struct model *model_create(const struct model_spec *spec)
{
    struct model *model = NEW(struct model);
    model->spec = spec;
    model->cached.kind = LENS_CACHED;
    model->mapped.kind = LENS_MAPPED;
    for (size_t i = 0; i < spec_configuration_count(spec); i++)
        ARRAY_PUSH(model->configurations, (struct configuration){0});
    for (enum unit_role role = 0; role < UNIT_ROLES; role++) {
        for (size_t i = 0; i < model->configurations.count && spec->units[role].count; i++) {
            struct configuration *configuration = &model->configurations.items[i];
            configuration->units[role] = unit_for(model, spec_unit(spec, i, role), configuration);
        }
    }
    return model;
}

void model_destroy(struct model *model)
{
    if (!model)
        return;
    ARRAY_EACH (unit, model->units)
        unit_destroy(*unit);
    ARRAY_CLEAR(model->units);
    ARRAY_CLEAR(model->configurations);
    lens_clear(&model->cached);
    lens_clear(&model->mapped);
    profile_destroy(model->profile);
    free(model);
}

/* On a board, caches see physical addresses, and TLBs only those that need one. */
static void run_units(struct model *model, const struct batch *batch)
{
    const struct batch *cached = NULL, *mapped = NULL;
    ARRAY_EACH (unit, model->units) {
        if ((*unit)->spec.role == UNIT_PREDICTOR)
            unit_run(*unit, batch);
        else if (spec_is_tlb(&(*unit)->spec))
            unit_run(*unit, mapped = mapped ? mapped : lens_apply(&model->mapped, batch));
        else
            unit_run(*unit, cached = cached ? cached : lens_apply(&model->cached, batch));
    }
}

/* `counter` may be NULL. It gets every thread, as its stacks and clocks need them all. */
static bool feed(struct model *model, const struct trace *trace, const struct trace_window *window,
                 struct counter *counter, struct error *error)
{
    struct regenerator *regenerator = window_create_regenerator(window, trace, error);
    if (!regenerator)
        return false;
    for (struct batch batch; regenerator_next(regenerator, &batch);) {
        if (counter)
            counter_add(counter, &batch);
        if (!window_selects(window, &batch))
            continue;
        model->instructions += batch.insn_count;
        run_units(model, &batch);
    }
    bool good = regenerator_check(regenerator, error);
    regenerator_destroy(regenerator);
    return good;
}

static bool warm_up(struct model *model, const struct trace *trace, struct trace_window window,
                    uint64_t warmup, struct error *error)
{
    window.count = MIN(warmup, model->first - trace->first.of[EVENT_INSTRUCTIONS]);
    window.from = model->first - window.count;
    if (!feed(model, trace, &window, NULL, error))
        return false;
    model->warmup = model->instructions;
    model->instructions = 0;
    ARRAY_EACH (unit, model->units)
        unit_reset_counts(*unit);
    return true;
}

static void add_to_profile(struct profile *profile, const struct unit *unit,
                           struct image *const *images)
{
    struct profile_cache *cache = misses_add_cache(profile, unit->name, unit->shape);
    cache->accesses = unit->counts.accesses;
    cache->misses = unit->counts.misses;
    MAP_EACH (slot, unit->counts.places) {
        struct unit_place place = unit_place(slot);
        struct profile_place at =
            profile_place_from_run(profile, (struct place){images[place.image], place.address});
        /* A window that opens at a delay slot has a prediction, and may lack the branch. */
        const struct profile_insn *insn = at.image ? profile_insn_at(at, place.word) : NULL;
        if (insn)
            ARRAY_PUSH(cache->by_insn, (struct profile_miss){insn, slot->number});
    }
    misses_complete(cache);
}

bool model_run(struct model *model, const struct trace *trace, const struct trace_window *window,
               uint64_t warmup, struct error *error)
{
    model->first = MAX(window->from, trace->first.of[EVENT_INSTRUCTIONS]);
    bool is_inside = model->first <= trace->last.of[EVENT_INSTRUCTIONS];
    if (is_inside && !warm_up(model, trace, *window, warmup, error))
        return false;
    struct counter *counter = model->spec->places ? counter_create(trace, error) : NULL;
    bool good = (counter || !model->spec->places) && feed(model, trace, window, counter, error) &&
                (model->instructions || window_check_empty(window, trace, error));
    if (good && counter) {
        model->profile = counter_take_profile(counter);
        ARRAY_EACH (unit, model->units)
            add_to_profile(model->profile, *unit, counter_images(counter));
    }
    counter_destroy(counter);
    return good;
}
