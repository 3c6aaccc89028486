/* A profile's lifetime, and looking things up in it. */
#include "profiler/profile.h"

#include <string.h>

#include "profiler/cycles.h"
#include "profiler/profile/parts.h"
#include "sim/base/search.h"
#include "sim/base/text.h"

#define SLICE_EXTEND(slice, item) ((slice).items = (slice).count++ ? (slice).items : (item))

static struct profile_image *own_image(struct profile *profile, const struct profile_image *image)
{
    return &profile->images.items[image - profile->images.items];
}

void profile_complete(struct profile *profile)
{
    ARRAY_EACH (image, profile->images)
        image->name = text_base_name(image->path);
    ARRAY_EACH (insn, profile->insns) {
        struct profile_procedure *procedure =
            &profile->procedures.items[insn->procedure - profile->procedures.items];
        SLICE_EXTEND(procedure->insns, insn);
        procedure->self += insn->count;
    }
    ARRAY_EACH (procedure, profile->procedures) {
        struct profile_image *image = own_image(profile, procedure->image);
        SLICE_EXTEND(image->procedures, procedure);
        image->self += procedure->self;
    }
    ARRAY_EACH (transfer, profile->transfers) {
        struct profile_image *image = own_image(profile, transfer->from.image);
        SLICE_EXTEND(image->transfers, transfer);
    }
}

struct events profile_insn_events(const struct profile_insn *insn)
{
    struct events events = {
        .of = {[EVENT_EXCEPTIONS] = insn->exceptions, [EVENT_TLB_MISSES] = insn->tlb_misses}};
    if (!insn->count)
        return events;
    struct insn decoded = profile_decode(insn);
    events_add_insn(&events, &decoded, insn->count);
    events.of[EVENT_CYCLES] = profile_insn_cycles(insn);
    if (decoded.flow != FLOW_CALL || !(decoded.flags & INSN_CONDITIONAL))
        return events;
    size_t count = 0;
    const struct profile_transfer *outcomes =
        profile_transfers_from(profile_place_of(insn), &count);
    for (size_t i = 0; i < count; i++)
        events.of[EVENT_CALLS] += outcomes[i].taken ? outcomes[i].count : 0;
    return events;
}

static struct events sum_events(const struct profile_insn *insns, size_t count)
{
    struct events sum = {0};
    for (size_t i = 0; i < count; i++) {
        struct events more = profile_insn_events(&insns[i]);
        for (enum event_kind kind = 0; kind < EVENT_KINDS; kind++)
            sum.of[kind] += more.of[kind];
    }
    return sum;
}

struct events profile_procedure_events(const struct profile_procedure *procedure)
{
    return sum_events(procedure->insns.items, procedure->insns.count);
}

void profile_derive_events(struct profile *profile, uint64_t failed_stores)
{
    profile->events = sum_events(profile->insns.items, profile->insns.count);
    profile->events.of[EVENT_STORES] -= failed_stores;
}

void profile_destroy(struct profile *profile)
{
    if (!profile)
        return;
    for (const struct profile_part *const *part = profile_parts; *part; part++)
        (*part)->clear(profile);
    map_clear(&profile->origins);
    ARRAY_EACH (image, profile->images) {
        ARRAY_EACH (symbol, image->symbols)
            free(symbol->name);
        ARRAY_CLEAR(image->symbols);
        free(image->path);
    }
    ARRAY_EACH (file, profile->files)
        free(*file);
    ARRAY_EACH (procedure, profile->procedures)
        free(procedure->name);
    ARRAY_CLEAR(profile->images);
    ARRAY_CLEAR(profile->files);
    ARRAY_CLEAR(profile->procedures);
    ARRAY_CLEAR(profile->insns);
    ARRAY_CLEAR(profile->transfers);
    ARRAY_CLEAR(profile->arcs);
    free(profile->command);
    free(profile);
}

int profile_compare_places(struct profile_place a, struct profile_place b)
{
    return a.image != b.image ? COMPARE(a.image, b.image) : COMPARE(a.address, b.address);
}

int profile_compare_procedures(const void *left, const void *right)
{
    const struct profile_procedure *a = left, *b = right;
    return profile_compare_places((struct profile_place){a->image, a->start},
                                  (struct profile_place){b->image, b->start});
}

int profile_compare_transfers(const void *left, const void *right)
{
    const struct profile_transfer *a = left, *b = right;
    int order = profile_compare_places(a->from, b->from);
    order = order ? order : COMPARE(a->taken, b->taken);
    return order ? order : profile_compare_places(a->to, b->to);
}

int profile_compare_arcs(const void *left, const void *right)
{
    const struct profile_arc *a = left, *b = right;
    return a->caller != b->caller ? COMPARE(a->caller, b->caller) : COMPARE(a->callee, b->callee);
}

const struct profile_procedure *profile_procedure_at(struct profile_place place)
{
    size_t count = COUNT_UP_TO(place.image->procedures, start, place.address);
    const struct profile_procedure *last = count ? &place.image->procedures.items[count - 1] : NULL;
    return last && place.address < last->end ? last : NULL;
}

const struct profile_insn *profile_insn_at(struct profile_place place, uint32_t word)
{
    const struct profile_procedure *procedure = profile_procedure_at(place);
    if (!procedure)
        return NULL;
    for (size_t i = COUNT_BELOW(procedure->insns, address, place.address);
         i < procedure->insns.count && procedure->insns.items[i].address == place.address; i++)
        if (procedure->insns.items[i].word == word)
            return &procedure->insns.items[i];
    return NULL;
}

struct profile_place profile_place_from_run(const struct profile *profile, struct place place)
{
    return (struct profile_place){map_get(&profile->origins, (uintptr_t)place.image, 0),
                                  place.address};
}

const struct profile_procedure *profile_procedure_from_run(const struct profile *profile,
                                                           const struct procedure *procedure)
{
    struct profile_place start =
        profile_place_from_run(profile, (struct place){procedure->image, procedure->start});
    return start.image ? profile_procedure_at(start) : NULL;
}

const struct profile_arc *profile_arc(const struct profile *profile,
                                      const struct profile_procedure *caller,
                                      const struct profile_procedure *callee)
{
    struct profile_arc key = {.caller = caller, .callee = callee};
    return profile->arcs.count ? bsearch(&key, profile->arcs.items, profile->arcs.count, sizeof key,
                                         profile_compare_arcs)
                               : NULL;
}

const struct profile_transfer *profile_transfers_from(struct profile_place from, size_t *count)
{
    size_t below = COUNT_BELOW(from.image->transfers, from.address, from.address);
    *count = COUNT_UP_TO(from.image->transfers, from.address, from.address) - below;
    return *count ? &from.image->transfers.items[below] : NULL;
}

uint64_t profile_sum_versions(const struct profile_insn **insn)
{
    const struct profile_insn *first = *insn;
    const struct profile_insn *end = first->procedure->insns.items + first->procedure->insns.count;
    uint64_t sum = 0;
    for (; *insn < end && (*insn)->address == first->address; ++*insn)
        sum += (*insn)->count;
    return sum;
}

struct insn profile_decode(const struct profile_insn *insn)
{
    const struct isa *isa = insn->procedure->image->isa;
    struct insn decoded;
    isa->decode(isa, insn->word, insn->address, &decoded);
    return decoded;
}

/* Its image is NULL if the profile has none of that name. */
static struct profile_place match_place(const struct profile *profile, struct place place)
{
    const char *name = image_name(place.image);
    ARRAY_EACH (image, profile->images)
        if (strcmp(image->name, name) == 0)
            return (struct profile_place){image, place.address};
    return (struct profile_place){0};
}

uint64_t profile_insn_count(const struct profile *profile, struct place at)
{
    struct profile_place place = match_place(profile, at);
    const struct profile_procedure *procedure = place.image ? profile_procedure_at(place) : NULL;
    if (!procedure)
        return 0;
    size_t below = COUNT_BELOW(procedure->insns, address, at.address);
    if (below == procedure->insns.count)
        return 0;
    const struct profile_insn *insn = &procedure->insns.items[below];
    return insn->address == at.address ? profile_sum_versions(&insn) : 0;
}

uint64_t profile_edge_count(const struct profile *profile, struct place branch, bool taken)
{
    struct profile_place place = match_place(profile, branch);
    size_t count = 0;
    const struct profile_transfer *outcomes =
        place.image ? profile_transfers_from(place, &count) : NULL;
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += outcomes[i].taken == taken ? outcomes[i].count : 0;
    return sum;
}
