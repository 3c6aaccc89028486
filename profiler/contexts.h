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
    uint32_t becomes;             /* the context that it leads to: itself, unless it is folded */
    uint32_t next;                /* in its bucket, or 0 */
    bool opens_arc, opens_callee; /* no context above it has that one */
    bool in_focus;
    uint64_t calls, self; /* since the last banking */
};

struct contexts {
    ARRAY(struct context) all;
    uint32_t *buckets;
    unsigned shift; /* of a hash, to give a bucket */
};

void contexts_init(struct contexts *tree, bool root_is_in_focus);
void contexts_clear(struct contexts *tree);

static inline uint32_t *contexts_bucket(const struct contexts *tree, uint32_t parent,
                                        const struct arc *arc)
{
    return &tree->buckets[((uintptr_t)arc + ((uint64_t)parent << 24)) * MAP_GOLDEN >> tree->shift];
}

/* NULL if that arc has not been taken from there. */
static inline struct context *contexts_find(const struct contexts *tree, uint32_t parent,
                                            const struct arc *arc)
{
    for (uint32_t at = *contexts_bucket(tree, parent, arc); at; at = tree->all.items[at].next)
        if (tree->all.items[at].arc == arc && tree->all.items[at].parent == parent)
            return &tree->all.items[at];
    return NULL;
}

/* Adds what contexts_find did not find. Contexts may move, but keep their numbers. */
struct context *contexts_add(struct contexts *tree, uint32_t parent, struct arc *arc);

/* Makes `copy` a tree without counts, of the contexts whose `numbers` are not 0 and of those above
 * them, and changes each of those numbers to the one in the copy. */
void contexts_copy(const struct contexts *tree, uint32_t *numbers, struct contexts *copy);

/* Moves the counts to the arcs and the tally, or drops them if the tally is NULL. */
void contexts_bank(struct contexts *tree, struct tally *tally, unsigned thread);
