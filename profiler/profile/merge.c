/* Adds profiles up. Each of the sum's arrays is gathered from all sources, sorted, and rid of its
 * repeats before the next points into it. */
#include "profiler/profile/parts.h"
#include "sim/base/search.h"

struct profile_place profile_merge_place(const struct profile_merge *merge,
                                         struct profile_place place)
{
    return (struct profile_place){map_get(&merge->images, (uintptr_t)place.image, 0),
                                  place.address};
}

const struct profile_procedure *profile_merge_procedure(const struct profile_merge *merge,
                                                        const struct profile_procedure *procedure)
{
    struct profile_procedure key = {.image =
                                        map_get(&merge->images, (uintptr_t)procedure->image, 0),
                                    .start = procedure->start};
    assert(merge->sum->procedures.items);
    return bsearch(&key, merge->sum->procedures.items, merge->sum->procedures.count, sizeof key,
                   profile_compare_procedures);
}

const struct profile_insn *profile_merge_insn(const struct profile_merge *merge,
                                              const struct profile_insn *insn)
{
    return profile_insn_at(profile_merge_place(merge, profile_place_of(insn)), insn->word);
}

/* Images. */

static bool have_same_symbols(const struct profile_image *a, const struct profile_image *b)
{
    if (a->symbols.count != b->symbols.count)
        return false;
    for (size_t i = 0; i < a->symbols.count; i++)
        if (a->symbols.items[i].address != b->symbols.items[i].address ||
            strcmp(a->symbols.items[i].name, b->symbols.items[i].name) != 0)
            return false;
    return true;
}

/* The images that become one. */
struct group {
    ARRAY(const struct profile_image *) members;
    size_t order;
};

/* The one procedure of an anonymous image may hold any words. */
static bool have_same_code(const struct profile_procedure *a, const struct profile_procedure *b)
{
    if (strcmp(a->name, a->image->path) == 0)
        return true;
    ARRAY_EACH (insn, a->insns)
        if (!profile_insn_at((struct profile_place){b->image, insn->address}, insn->word) &&
            COUNT_UP_TO(b->insns, address, insn->address) >
                COUNT_BELOW(b->insns, address, insn->address))
            return false;
    return true;
}

/* The members agree with each other, so the first that has the procedure's code speaks for all. */
static bool agrees_with(const struct group *group, const struct profile_procedure *procedure)
{
    ARRAY_EACH (member, group->members) {
        size_t before = COUNT_BELOW((*member)->procedures, start, procedure->end);
        const struct profile_procedure *twin =
            before ? &(*member)->procedures.items[before - 1] : NULL;
        if (!twin || twin->end <= procedure->start)
            continue;
        if (twin->start != procedure->start || twin->end != procedure->end)
            return false;
        if (twin->insns.count || !procedure->insns.count)
            return have_same_code(procedure, twin);
    }
    return true;
}

static bool fits(const struct group *group, const struct profile_image *image)
{
    const struct profile_image *first = group->members.items[0];
    if (strcmp(first->path, image->path) != 0 || first->isa != image->isa ||
        !have_same_symbols(first, image))
        return false;
    ARRAY_EACH (procedure, image->procedures)
        if (!agrees_with(group, procedure))
            return false;
    return true;
}

static int compare_groups(const void *left, const void *right)
{
    const struct group *a = left, *b = right;
    int order = strcmp(a->members.items[0]->path, b->members.items[0]->path);
    return order ? order : COMPARE(a->order, b->order);
}

static void merge_images(struct profile_merge *merge)
{
    ARRAY(struct group) groups = {0};
    for (size_t i = 0; i < merge->count; i++) {
        ARRAY_EACH (image, merge->sources[i]->images) {
            size_t at = 0;
            while (at < groups.count && !fits(&groups.items[at], image))
                at++;
            if (at == groups.count)
                ARRAY_PUSH(groups, (struct group){.order = at});
            ARRAY_PUSH(groups.items[at].members, image);
        }
    }
    ARRAY_SORT(groups, compare_groups);
    ARRAY_EACH (group, groups) {
        const struct profile_image *image = group->members.items[0];
        struct profile_image copy = {.path = alloc_string(image->path), .isa = image->isa};
        ARRAY_EACH (symbol, image->symbols)
            ARRAY_PUSH(copy.symbols,
                       (struct profile_symbol){alloc_string(symbol->name), symbol->address});
        ARRAY_PUSH(merge->sum->images, copy);
    }
    ARRAY_EACH (group, groups) {
        ARRAY_EACH (member, group->members)
            map_put(&merge->images, (uintptr_t)*member, 0,
                    &merge->sum->images.items[group - groups.items]);
        ARRAY_CLEAR(group->members);
    }
    ARRAY_CLEAR(groups);
}

/* What is in the images. */

static void absorb_procedure(void *kept, void *repeat)
{
    struct profile_procedure *a = kept, *b = repeat;
    a->calls += b->calls;
    a->inclusive += b->inclusive;
    free(b->name);
}

static void add_procedures(const struct profile_merge *merge, const struct profile *source)
{
    ARRAY_EACH (procedure, source->procedures)
        ARRAY_PUSH(merge->sum->procedures,
                   (struct profile_procedure){
                       .name = alloc_string(procedure->name),
                       .image = map_get(&merge->images, (uintptr_t)procedure->image, 0),
                       .start = procedure->start,
                       .end = procedure->end,
                       .calls = procedure->calls,
                       .inclusive = procedure->inclusive,
                   });
    ARRAY_COMBINE(merge->sum->procedures, profile_compare_procedures, absorb_procedure);
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static void absorb_name(void *kept, void *repeat)
{
    (void)kept;
    free(*(char **)repeat);
}

static void add_files(const struct profile_merge *merge, const struct profile *source)
{
    ARRAY_EACH (file, source->files)
        ARRAY_PUSH(merge->sum->files, alloc_string(*file));
    ARRAY_COMBINE(merge->sum->files, compare_names, absorb_name);
}

static int compare_insns(const void *left, const void *right)
{
    const struct profile_insn *a = left, *b = right;
    int order = profile_compare_places(profile_place_of(a), profile_place_of(b));
    return order ? order : COMPARE(a->word, b->word);
}

static void absorb_insn(void *kept, void *repeat)
{
    struct profile_insn *a = kept, *b = repeat;
    a->count += b->count;
    a->exceptions += b->exceptions;
    a->tlb_misses += b->tlb_misses;
}

static void add_insns(const struct profile_merge *merge, const struct profile *source)
{
    struct profile *sum = merge->sum;
    ARRAY_EACH (insn, source->insns) {
        struct profile_insn copy = *insn;
        copy.procedure = profile_merge_procedure(merge, insn->procedure);
        char **file = insn->file ? bsearch(&insn->file, sum->files.items, sum->files.count,
                                           sizeof(char *), compare_names)
                                 : NULL;
        copy.file = file ? *file : NULL;
        ARRAY_PUSH(sum->insns, copy);
    }
    ARRAY_COMBINE(sum->insns, compare_insns, absorb_insn);
}

static void absorb_transfer(void *kept, void *repeat)
{
    ((struct profile_transfer *)kept)->count += ((struct profile_transfer *)repeat)->count;
}

static void add_transfers(const struct profile_merge *merge, const struct profile *source)
{
    ARRAY_EACH (transfer, source->transfers)
        ARRAY_PUSH(merge->sum->transfers,
                   (struct profile_transfer){profile_merge_place(merge, transfer->from),
                                             profile_merge_place(merge, transfer->to),
                                             transfer->taken, transfer->count});
    ARRAY_COMBINE(merge->sum->transfers, profile_compare_transfers, absorb_transfer);
}

static void absorb_arc(void *kept, void *repeat)
{
    struct profile_arc *a = kept, *b = repeat;
    a->calls += b->calls;
    a->inclusive += b->inclusive;
}

static void add_arcs(const struct profile_merge *merge, const struct profile *source)
{
    ARRAY_EACH (arc, source->arcs)
        ARRAY_PUSH(merge->sum->arcs,
                   (struct profile_arc){profile_merge_procedure(merge, arc->caller),
                                        profile_merge_procedure(merge, arc->callee), arc->calls,
                                        arc->inclusive});
    ARRAY_COMBINE(merge->sum->arcs, profile_compare_arcs, absorb_arc);
}

static void add_events(const struct profile_merge *merge, const struct profile *source)
{
    for (enum event_kind kind = 0; kind < EVENT_KINDS; kind++)
        merge->sum->events.of[kind] += source->events.of[kind];
}

/* Each different command once, in order. */
static char *join_commands(struct profile *const *sources, size_t count)
{
    char *joined = alloc_string(sources[0]->command);
    for (size_t i = 1; i < count; i++) {
        size_t first = 0;
        while (strcmp(sources[first]->command, sources[i]->command) != 0)
            first++;
        if (first < i)
            continue;
        char *longer = alloc_printf("%s; %s", joined, sources[i]->command);
        free(joined);
        joined = longer;
    }
    return joined;
}

struct profile *profile_create_merged(struct profile *const *sources, size_t count)
{
    static void (*const steps[])(const struct profile_merge *, const struct profile *) = {
        add_events, add_procedures, add_files, add_insns, add_transfers, add_arcs};
    struct profile_merge merge = {.sources = sources, .count = count, .sum = NEW(struct profile)};
    merge.sum->command = join_commands(sources, count);
    merge_images(&merge);
    for (size_t step = 0; step < COUNT_OF(steps); step++)
        for (size_t i = 0; i < count; i++)
            steps[step](&merge, sources[i]);
    profile_complete(merge.sum);
    for (const struct profile_part *const *part = profile_parts; *part; part++)
        (*part)->merge(&merge);
    MAP_EACH (slot, sources[0]->origins)
        map_put(&merge.sum->origins, slot->key[0], 0, map_get(&merge.images, slot->number, 0));
    map_clear(&merge.images);
    return merge.sum;
}
