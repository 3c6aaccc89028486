/* The frequent values of a stream, after Misra and Gries, "Finding repeated elements" (1982). A
 * value without a place takes one credit from each of the others in turn, and the place of the
 * first that has none. */
#pragma once

#include <limits.h>

#include "profiler/flow/flow.h"

/* Empty when zeroed. */
struct passed_counts {
    uint8_t hashes[FLOW_MOST_VALUES]; /* of `values`, to search them all at once */
    uint8_t used, turn;
    bool is_inexact;
    uint64_t kinds[PASSED_KINDS];
    struct flow_value values[FLOW_MOST_VALUES];
    uint32_t debits[FLOW_MOST_VALUES];
};

static inline void frequent_admit(struct passed_counts *passed, uint64_t value, uint8_t hash)
{
    unsigned place = passed->used;
    if (place < FLOW_MOST_VALUES) {
        passed->used++;
    } else {
        passed->is_inexact = true;
        place = passed->turn++ % FLOW_MOST_VALUES;
        if (++passed->debits[place] < passed->values[place].count)
            return;
    }
    passed->hashes[place] = hash;
    passed->values[place] = (struct flow_value){value, 1};
    passed->debits[place] = 0;
}

/* The bytes of `hashes` that match become 0, and a subtraction finds those; it may flag a few more.
 * Every hash has its top bit set, so no unused place is flagged. */
static inline void frequent_add(struct passed_counts *passed, uint64_t value, enum passed_kind kind)
{
    const uint64_t ones = UINT64_MAX / UINT8_MAX, tops = ones << (CHAR_BIT - 1);
    uint8_t hash = (uint8_t)(value * MAP_GOLDEN >> (64 - CHAR_BIT) | tops);
    uint64_t differences;
    memcpy(&differences, passed->hashes, sizeof differences);
    differences = le64toh(differences) ^ hash * ones;
    passed->kinds[kind]++;
    for (uint64_t flags = (differences - ones) & ~differences & tops; flags; flags &= flags - 1) {
        struct flow_value *known = &passed->values[(unsigned)__builtin_ctzll(flags) / CHAR_BIT];
        if (known->value == value) {
            known->count++;
            return;
        }
    }
    frequent_admit(passed, value, hash);
}
