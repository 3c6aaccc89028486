#include "profiler/contexts.h"

enum { FEWEST_BUCKET_BITS = 6, BUCKETS_PER_CONTEXT = 4 };

static size_t bucket_count(const struct contexts *tree)
{
    return (size_t)1 << (32 - tree->shift);
}

static void link_context(struct contexts *tree, uint32_t number)
{
    struct context *context = &tree->all.items[number];
    uint32_t *bucket = &tree->buckets[context->hash >> tree->shift];
    context->next = *bucket;
    *bucket = number;
}

static void make_buckets(struct contexts *tree)
{
    tree->shift = 32 - FEWEST_BUCKET_BITS;
    while (bucket_count(tree) < tree->all.count * BUCKETS_PER_CONTEXT)
        tree->shift--;
    free(tree->buckets);
    tree->buckets = alloc_zeroed(bucket_count(tree), sizeof *tree->buckets);
    for (uint32_t number = CONTEXT_ROOT + 1; number < tree->all.count; number++)
        link_context(tree, number);
}

void contexts_init(struct contexts *tree, bool root_is_in_focus)
{
    *tree = (struct contexts){0};
    ARRAY_PUSH(tree->all, (struct context){.in_focus = root_is_in_focus});
    make_buckets(tree);
}

void contexts_clear(struct contexts *tree)
{
    ARRAY_CLEAR(tree->all);
    free(tree->buckets);
    tree->buckets = NULL;
}

/* Growing. */

/* What taking an arc from a context comes to, but for its number. */
static struct context describe(const struct contexts *tree, uint32_t parent, struct arc *arc)
{
    struct context made = {.arc = arc,
                           .parent = parent,
                           .hash = contexts_hash(tree->all.items[parent].hash, arc),
                           .opens_arc = true,
                           .opens_callee = true,
                           .in_focus = tree->all.items[parent].in_focus || arc->callee->is_focus};
    uint32_t earlier = CONTEXT_ROOT;
    bool only_repeats = true;
    for (uint32_t at = parent; at && made.opens_arc; at = tree->all.items[at].parent) {
        const struct context *above = &tree->all.items[at];
        if (above->arc->callee == arc->callee) {
            made.opens_callee = false;
            made.opens_arc = above->arc != arc;
            earlier = only_repeats ? at : earlier;
        }
        only_repeats &= !above->opens_arc;
    }
    made.becomes = made.opens_arc ? CONTEXT_ROOT : earlier;
    return made;
}

static uint32_t append(struct contexts *tree, struct context made)
{
    uint32_t number = (uint32_t)tree->all.count;
    made.becomes = made.becomes ? made.becomes : number;
    ARRAY_PUSH(tree->all, made);
    if (tree->all.count * BUCKETS_PER_CONTEXT > bucket_count(tree))
        make_buckets(tree);
    else
        link_context(tree, number);
    return number;
}

uint32_t contexts_add(struct contexts *tree, uint32_t parent, struct arc *arc)
{
    struct context made = describe(tree, parent, arc);
    if (arc->unless_open) {
        struct arc *meant = made.opens_callee ? arc->unless_open : arc->callee->arrival;
        uint32_t same = contexts_find(tree, contexts_position(tree, parent), meant);
        same = same ? same : append(tree, describe(tree, parent, meant));
        made.becomes = tree->all.items[same].becomes;
    }
    return append(tree, made);
}

void contexts_copy(const struct contexts *tree, uint32_t *numbers, struct contexts *copy)
{
    for (size_t i = tree->all.count; i-- > 0;)
        numbers[tree->all.items[i].parent] |= numbers[i];
    numbers[CONTEXT_ROOT] = CONTEXT_ROOT;
    contexts_init(copy, tree->all.items[CONTEXT_ROOT].in_focus);
    for (size_t i = CONTEXT_ROOT + 1; i < tree->all.count; i++) {
        if (!numbers[i])
            continue;
        struct context made = tree->all.items[i];
        made.parent = numbers[made.parent];
        made.calls = made.self = made.becomes = 0;
        numbers[i] = append(copy, made);
    }
}

/* Banking. */

static void add_to_procedures(const struct contexts *tree, const uint64_t *inclusive,
                              struct tally *tally, unsigned thread)
{
    ARRAY(struct callee *) touched = {0};
    for (size_t i = CONTEXT_ROOT + 1; i < tree->all.count; i++) {
        const struct context *context = &tree->all.items[i];
        if (!context->calls && !inclusive[i])
            continue;
        context->arc->calls += context->calls;
        context->arc->inclusive += context->opens_arc ? inclusive[i] : 0;
        struct callee *callee = context->arc->callee;
        if (!callee->sum.procedure)
            ARRAY_PUSH(touched, callee);
        callee->sum.procedure = callee->procedure;
        callee->sum.calls += context->calls;
        callee->sum.self += context->self;
        callee->sum.inclusive += context->opens_callee ? inclusive[i] : 0;
    }
    ARRAY_EACH (callee, touched) {
        struct procedure_cost *sum = &(*callee)->sum;
        tally_add_procedure(tally, sum->procedure, sum->calls, sum->inclusive);
        activity_add_cost(tally_activity(tally), thread, sum);
        *sum = (struct procedure_cost){0};
    }
    ARRAY_CLEAR(touched);
    activity_trim(tally_activity(tally), thread);
}

static void add_to_sums(const struct contexts *tree, const uint64_t *inclusive,
                        struct context_sums *sums)
{
    uint32_t *numbers = alloc_zeroed(tree->all.count, sizeof *numbers);
    for (size_t i = CONTEXT_ROOT + 1; i < tree->all.count; i++) {
        const struct context *context = &tree->all.items[i];
        if (inclusive[i])
            numbers[i] = context_sums_add(
                sums, &(struct context_sum){.procedure = context->arc->callee->procedure,
                                            .parent = numbers[context->parent],
                                            .self = context->self});
        if (numbers[context->becomes])
            sums->all.items[numbers[context->becomes]].calls += context->calls;
    }
    free(numbers);
    context_sums_trim(sums);
}

void contexts_bank(struct contexts *tree, struct tally *tally, unsigned thread)
{
    uint64_t *inclusive = alloc_zeroed(tree->all.count, sizeof *inclusive);
    for (size_t i = tree->all.count; i-- > CONTEXT_ROOT + 1;) {
        struct context *context = &tree->all.items[i];
        if (!context->in_focus)
            context->calls = context->self = 0;
        inclusive[i] += context->self;
        inclusive[context->parent] += inclusive[i];
    }
    if (tally) {
        add_to_procedures(tree, inclusive, tally, thread);
        add_to_sums(tree, inclusive, tally_contexts(tally));
    }
    free(inclusive);
    ARRAY_EACH (context, tree->all)
        context->calls = context->self = 0;
}
