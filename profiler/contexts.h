/* One thread's calling-context tree (after Ammons, Ball and Larus). Only a context's own time is
 * counted while the guest runs, and every inclusive cost is derived when the tree is banked.
 *
 * Recursion is folded without loss. An arc that the chain of calls holds already leads back up to
 * an earlier context of its callee, if every arc in between is such a repeat too. So a context
 * holds exactly the procedures and arcs that are open, and ends with the one that runs. */
#pragma once

#include "profiler/call_graph.h"

enum { CONTEXT_ROOT = 0 }; /* where a thread is before it arrives anywhere */

/* One arc out of one context. Parents come before their children. */
struct context {
    struct arc *arc;
    uint32_t parent;
    uint32_t next;         /* in its bucket, or 0 */
    uint32_t hash;         /* of the chain of arcs that ends with this one */
    uint32_t becomes : 29; /* the context that it leads to: itself, unless it is folded */
    bool opens_arc : 1, opens_callee : 1; /* no context above it has that one */
    bool in_focus : 1;
    uint64_t calls, self; /* since the last banking */
};

struct contexts {
    ARRAY(struct context) all;
    uint32_t *buckets;
    unsigned shift; /* of a hash, to give a bucket */
};

void contexts_init(struct contexts *tree, bool root_is_in_focus);
void contexts_clear(struct contexts *tree);

/* It needs nothing from memory, so the host can overlap the cache misses of one call after another.
 */
static inline uint32_t contexts_hash(uint32_t parent_hash, const struct arc *arc)
{
    return (uint32_t)(((uintptr_t)arc + ((uint64_t)parent_hash << 16)) * MAP_GOLDEN >> 32);
}

/* The number of that arc out of that context, or 0 if it has not been taken. */
static inline uint32_t contexts_find(const struct contexts *tree, struct position from,
                                     const struct arc *arc)
{
    uint32_t at = tree->buckets[contexts_hash(from.hash, arc) >> tree->shift];
    while (at && (tree->all.items[at].arc != arc || tree->all.items[at].parent != from.number))
        at = tree->all.items[at].next;
    return at;
}

static inline struct position contexts_position(const struct contexts *tree, uint32_t number)
{
    return (struct position){number, tree->all.items[number].hash};
}

/* Where an arc leads, given the `number` that contexts_find has for it. */
static inline struct position contexts_take(const struct contexts *tree, struct position from,
                                            const struct arc *arc, uint32_t number, bool is_call)
{
    struct context *context = &tree->all.items[number];
    context->calls += is_call;
    if (__builtin_expect(context->becomes != number, false))
        return contexts_position(tree, context->becomes);
    return (struct position){number, contexts_hash(from.hash, arc)};
}

/* Adds what contexts_find did not find. Returns its number. */
uint32_t contexts_add(struct contexts *tree, uint32_t parent, struct arc *arc);

/* Makes `copy` a tree without counts, of the contexts whose `numbers` are not 0 and of those above
 * them, and changes each of those numbers to the one in the copy. */
void contexts_copy(const struct contexts *tree, uint32_t *numbers, struct contexts *copy);

/* Moves the counts to the arcs and the tally, or drops them if the tally is NULL. */
void contexts_bank(struct contexts *tree, struct tally *tally, unsigned thread);
