/* The tags of one set-associative cache. A set is a list with its newest line first. */
#pragma once

#include <string.h>

#include "sim/base/random.h"
#include "traces/cache/spec.h"

/* No address has this line number. */
#define LINE_NONE UINT64_MAX

struct sets {
    uint64_t *lines;
    uint64_t mask; /* of a line number, for its set */
    unsigned ways;
    enum replacement replacement;
    uint64_t random;
};

static inline uint64_t *sets_create_lines(size_t count)
{
    return memset(alloc_resize(NULL, count, sizeof(uint64_t)), UINT8_MAX, count * sizeof(uint64_t));
}

/* The caller frees `lines`. */
static inline struct sets sets_make(const struct unit_spec *spec, uint64_t seed)
{
    return (struct sets){sets_create_lines(spec->entries), spec->entries / spec->ways - 1,
                         spec->ways, spec->replacement, seed};
}

/* Puts `line` first, and moves the others back as far as its old place, or off the end. */
static inline bool sets_move_to_front(uint64_t *set, unsigned ways, uint64_t line)
{
    uint64_t moving = line;
    for (unsigned way = 0; way < ways; way++) {
        uint64_t found = set[way];
        set[way] = moving;
        if (found == line)
            return true;
        moving = found;
    }
    return false;
}

/* Returns whether it hits. The line is there afterwards. */
static inline bool sets_touch(struct sets *sets, uint64_t line)
{
    unsigned ways = sets->ways;
    uint64_t *set = sets->lines + (line & sets->mask) * ways;
    if (sets->replacement == REPLACE_LRU)
        return sets_move_to_front(set, ways, line);
    for (unsigned way = 0; way < ways; way++)
        if (set[way] == line)
            return true;
    if (sets->replacement == REPLACE_RANDOM && set[ways - 1] != LINE_NONE)
        set[random_below(&sets->random, ways)] = line;
    else
        sets_move_to_front(set, ways, line);
    return false;
}
