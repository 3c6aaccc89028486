/* Mattson's LRU stack, kept as in Kim, Hill and Wood, "Implementing Stack Simulation for
 * Highly-Associative Memories" (1991): each line knows only which limits it lies between. A use
 * pushes one line over each limit above it, so it costs its level and not its distance. */
#include "traces/cache/reuse.h"

#include "sim/base/alloc.h"
#include "sim/base/map.h"

/* Node 0 closes the ring: its `older` is the top of the stack, and its `newer` the bottom. */
struct node {
    uint32_t newer, older, level;
};

struct reuse {
    struct reuse_limits limits;
    uint32_t at_limit[REUSE_MAX_LIMITS + 1]; /* the node at that depth, or 0 if none is yet */
    ARRAY(struct node) nodes;
    struct map by_line;
};

struct reuse *reuse_create(const struct reuse_limits *limits)
{
    struct reuse *reuse = NEW(struct reuse);
    reuse->limits = *limits;
    ARRAY_PUSH(reuse->nodes, (struct node){0});
    return reuse;
}

void reuse_destroy(struct reuse *reuse)
{
    if (!reuse)
        return;
    ARRAY_CLEAR(reuse->nodes);
    map_clear(&reuse->by_line);
    free(reuse);
}

/* Returns the first level that it leaves alone, which is at most `level`. */
static unsigned put_on_top(struct reuse *reuse, uint32_t number, unsigned level)
{
    struct node *nodes = reuse->nodes.items;
    nodes[number] = (struct node){.older = nodes[0].older};
    nodes[nodes[0].older].newer = number;
    nodes[0].older = number;
    unsigned passed = 0;
    for (; passed < level && reuse->at_limit[passed]; passed++) {
        struct node *sinking = &nodes[reuse->at_limit[passed]];
        sinking->level++;
        reuse->at_limit[passed] = sinking->newer;
    }
    return passed;
}

static void add_line(struct reuse *reuse, uint64_t line)
{
    uint32_t number = (uint32_t)reuse->nodes.count;
    ARRAY_PUSH(reuse->nodes, (struct node){0});
    map_put_number(&reuse->by_line, line, 0, number);
    unsigned deepest = put_on_top(reuse, number, reuse->limits.count);
    if (deepest < reuse->limits.count && reuse->limits.of[deepest] == number)
        reuse->at_limit[deepest] = reuse->nodes.items[0].newer;
}

unsigned reuse_touch(struct reuse *reuse, uint64_t line)
{
    uint32_t number = (uint32_t)map_get_number(&reuse->by_line, line, 0);
    if (!number) {
        add_line(reuse, line);
        return REUSE_NEVER;
    }
    struct node *nodes = reuse->nodes.items, node = nodes[number];
    if (!node.newer)
        return 0;
    if (reuse->at_limit[node.level] == number)
        reuse->at_limit[node.level] = node.newer;
    nodes[node.newer].older = node.older;
    nodes[node.older].newer = node.newer;
    put_on_top(reuse, number, node.level);
    return node.level;
}
