/* The part of a profile that is its calling-context tree. */
#include "profiler/profile/contexts.h"

#include "profiler/profile/parts.h"

/* Works out each `inclusive` and `descendants`. */
static void complete(struct profile *profile)
{
    struct profile_context *all = profile->contexts.items;
    for (size_t i = profile->contexts.count; i-- > 0;) {
        all[i].inclusive += all[i].self + all[i].elided;
        if (!all[i].parent)
            continue;
        struct profile_context *parent = &all[all[i].parent - all];
        parent->inclusive += all[i].inclusive;
        parent->descendants += 1 + all[i].descendants;
    }
}

static void make_room(struct profile *profile, size_t count)
{
    profile->contexts.items = alloc_zeroed(count, sizeof *profile->contexts.items);
    profile->contexts.capacity = count;
}

/* From sums. */

struct child {
    const struct profile_procedure *procedure;
    uint32_t parent, number;
};

static int compare_children(const void *left, const void *right)
{
    const struct child *a = left, *b = right;
    return a->parent != b->parent ? COMPARE(a->parent, b->parent)
                                  : COMPARE(a->procedure, b->procedure);
}

void profile_set_contexts(struct profile *profile, const struct context_sums *sums,
                          profile_procedure_finder find)
{
    size_t count = sums->all.count;
    if (!count)
        return;
    ARRAY(struct child) children = {0};
    size_t *sizes = alloc_zeroed(count, sizeof *sizes);
    for (uint32_t i = (uint32_t)count; i-- > 1;) {
        const struct context_sum *sum = &sums->all.items[i];
        sizes[sum->parent] += ++sizes[i];
        ARRAY_PUSH(children, (struct child){find(profile, sum->procedure), sum->parent, i});
    }
    ARRAY_SORT(children, compare_children);

    /* A parent is placed before its children are, and each of those after its elder's subtree. */
    make_room(profile, count - 1);
    profile->contexts.count = count - 1;
    struct profile_context **placed = alloc_zeroed(count, sizeof(struct profile_context *));
    struct profile_context *next = profile->contexts.items;
    ARRAY_EACH (child, children) {
        const struct context_sum *sum = &sums->all.items[child->number];
        if (child->parent && child[-1].parent != child->parent)
            next = placed[child->parent] + 1;
        *next = (struct profile_context){placed[child->parent], child->procedure, sum->calls,
                                         sum->self, .elided = sum->elided};
        placed[child->number] = next;
        next += sizes[child->number];
    }
    free(placed);
    free(sizes);
    ARRAY_CLEAR(children);
    complete(profile);
}

/* The part. */

static void put(const struct profile *profile, struct buffer *out)
{
    if (profile->contexts.count)
        buffer_put_number(out, profile->contexts.count);
    ARRAY_EACH (context, profile->contexts) {
        size_t climb = 0;
        if (context > profile->contexts.items)
            for (const struct profile_context *at = context - 1; at != context->parent;
                 at = at->parent)
                climb++;
        buffer_put_number(out, climb);
        buffer_put_number(out, (size_t)(context->procedure - profile->procedures.items));
        buffer_put_number(out, context->calls);
        buffer_put_number(out, context->self);
        buffer_put_number(out, context->elided);
    }
}

static void take(struct profile *profile, struct reader *in)
{
    size_t count = reader_count(in);
    in->failed |= count > 2 * (size_t)CONTEXT_SUMS_MOST;
    make_room(profile, in->failed ? 0 : count);
    const struct profile_context *parent = NULL;
    while (profile->contexts.count < count && !in->failed) {
        const struct profile_context *elder = NULL;
        uint64_t climb = reader_number(in);
        for (; climb && parent; climb--) {
            elder = parent;
            parent = parent->parent;
        }
        struct profile_context *context = &profile->contexts.items[profile->contexts.count++];
        context->parent = parent;
        context->procedure = TAKE_ITEM(in, profile->procedures);
        context->calls = reader_number(in);
        context->self = reader_number(in);
        context->elided = reader_number(in);
        in->failed |= climb || (elder && elder->procedure >= context->procedure);
        parent = context;
    }
    complete(profile);
}

static const struct profile_procedure *as_it_is(const struct profile *profile, const void *key)
{
    (void)profile;
    return key;
}

/* A tree of only some of the runs would pass for that of all. */
static void merge(const struct profile_merge *merge)
{
    for (size_t i = 0; i < merge->count; i++)
        if (merge->sources[i]->procedures.count && !merge->sources[i]->contexts.count)
            return;
    struct context_sums sums = {0};
    for (size_t i = 0; i < merge->count; i++) {
        const struct profile *source = merge->sources[i];
        const struct profile_context *first = source->contexts.items;
        uint32_t *numbers = alloc_zeroed(source->contexts.count, sizeof *numbers);
        ARRAY_EACH (context, source->contexts)
            numbers[context - first] = context_sums_add(
                &sums,
                &(struct context_sum){profile_merge_procedure(merge, context->procedure),
                                      context->parent ? numbers[context->parent - first] : 0,
                                      .calls = context->calls, context->self, context->elided});
        free(numbers);
        context_sums_trim(&sums);
    }
    profile_set_contexts(merge->sum, &sums, as_it_is);
    context_sums_clear(&sums);
}

static void clear(struct profile *profile)
{
    ARRAY_CLEAR(profile->contexts);
}

const struct profile_part profile_contexts_part = {
    CHUNK_TYPE('P', 'C', 'T', 'X'), "calling contexts", put, take, merge, clear};
