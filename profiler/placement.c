#include "profiler/placement.h"

#include "profiler/profile.h"

static const double LOOP_TRIPS = 10;
static const double GUESS_AGAINST_COUNT = 1e-9; /* beside real counts, guesses only break ties */

struct node {
    enum { UNSEEN, OPEN, DONE } state;
    bool is_header; /* of a loop */
    bool in_loop;   /* the one being measured */
    unsigned depth; /* how many loops hold it */
    size_t rank;    /* in postorder */
    double weight;
};

struct estimate {
    struct node *nodes;    /* by block */
    struct block **ranked; /* in postorder */
    size_t count;
};

/* For weights, a call leads on to its return site. */
static struct block *successor(const struct block *block, unsigned i)
{
    return edge_is_call(&block->edges[i]) ? block->resume : block->edges[i].to;
}

/* A region's size bounds the depth. */
static void rank_from(struct estimate *estimate, struct block *block)
{
    struct node *node = &estimate->nodes[block->index];
    node->is_header |= node->state == OPEN;
    if (node->state != UNSEEN)
        return;
    node->state = OPEN;
    for (unsigned i = 0; i < block->edge_count; i++)
        if (successor(block, i))
            rank_from(estimate, successor(block, i));
    node->state = DONE;
    node->rank = estimate->count;
    estimate->ranked[estimate->count++] = block;
}

static bool leads_into_loop(const struct estimate *estimate, const struct block *block)
{
    for (unsigned i = 0; i < block->edge_count; i++)
        if (successor(block, i) && estimate->nodes[successor(block, i)->index].in_loop)
            return true;
    return false;
}

/* A loop is its header, and whatever is ranked after that and leads back to it. */
static void deepen_loop(struct estimate *estimate, struct node *header)
{
    header->in_loop = true;
    for (bool grew = true; grew;) {
        grew = false;
        for (size_t rank = 0; rank < header->rank; rank++) {
            struct node *node = &estimate->nodes[estimate->ranked[rank]->index];
            if (!node->in_loop && leads_into_loop(estimate, estimate->ranked[rank]))
                grew = node->in_loop = true;
        }
    }
    for (size_t i = 0; i < estimate->count; i++) {
        estimate->nodes[i].depth += estimate->nodes[i].in_loop;
        estimate->nodes[i].in_loop = false;
    }
}

static bool leaves_loop(const struct estimate *estimate, const struct block *block, unsigned i)
{
    const struct block *next = successor(block, i);
    return (next ? estimate->nodes[next->index].depth : 0) < estimate->nodes[block->index].depth;
}

static double share_of(const struct estimate *estimate, const struct block *block, unsigned i)
{
    if (block->edge_count == 1)
        return 1;
    bool leaves = leaves_loop(estimate, block, i);
    if (leaves == leaves_loop(estimate, block, 1 - i))
        return 0.5;
    return leaves ? 1 / LOOP_TRIPS : 1 - 1 / LOOP_TRIPS;
}

static void spread_weight(struct estimate *estimate, struct block *block)
{
    struct node *node = &estimate->nodes[block->index];
    double weight = (node->weight > 0 ? node->weight : 1) * (node->is_header ? LOOP_TRIPS : 1);
    for (unsigned i = 0; i < block->edge_count; i++) {
        block->edges[i].weight = weight * share_of(estimate, block, i);
        const struct block *next = successor(block, i);
        if (next && estimate->nodes[next->index].rank < node->rank)
            estimate->nodes[next->index].weight += block->edges[i].weight;
    }
}

static void guess_weights(struct region *region)
{
    size_t size = region->blocks.count;
    struct estimate estimate = {
        .nodes = alloc_zeroed(size, sizeof *estimate.nodes),
        .ranked = alloc_zeroed(size, sizeof(struct block *)),
    };
    ARRAY_EACH (block, region->blocks)
        rank_from(&estimate, *block);
    for (size_t i = 0; i < size; i++)
        if (estimate.nodes[i].is_header)
            deepen_loop(&estimate, &estimate.nodes[i]);
    for (size_t rank = size; rank-- > 0;)
        spread_weight(&estimate, estimate.ranked[rank]);
    free(estimate.nodes);
    free(estimate.ranked);
}

static uint64_t earlier_count(const struct profile *earlier, const struct edge *edge)
{
    const struct block *block = edge->from;
    if (!block->branch)
        return profile_insn_count(earlier, block_place(block, block->length - 1));
    return profile_edge_count(earlier, block_place(block, block_exit_index(block)), edge->taken);
}

void placement_weigh(struct region *region, const struct profile *earlier)
{
    guess_weights(region);
    if (!earlier)
        return;
    ARRAY_EACH (block, region->blocks) {
        for (unsigned i = 0; i < (*block)->edge_count; i++) {
            struct edge *edge = &(*block)->edges[i];
            edge->weight =
                (double)earlier_count(earlier, edge) + edge->weight * GUESS_AGAINST_COUNT;
        }
    }
}

/* Ties go by address, so that a new plan keeps as much of the old one as it can. */
static int heaviest_first(const void *left, const void *right)
{
    const struct edge *a = *(struct edge *const *)left, *b = *(struct edge *const *)right;
    if (a->weight != b->weight)
        return COMPARE(b->weight, a->weight);
    if (a->from != b->from)
        return COMPARE(a->from->start, b->from->start);
    return COMPARE(a->taken, b->taken);
}

static size_t find_set(size_t *parents, size_t member)
{
    while (parents[member] != member)
        member = parents[member] = parents[parents[member]];
    return member;
}

/* Kruskal's algorithm. */
void placement_choose_tree(struct region *region)
{
    size_t outside = region->blocks.count;
    size_t *parents = alloc_zeroed(outside + 1, sizeof *parents);
    ARRAY(struct edge *) edges = {0};
    parents[outside] = outside;
    ARRAY_EACH (each, region->blocks) {
        struct block *block = *each;
        parents[block->index] = block->entry ? outside : block->index;
        for (unsigned i = 0; i < block->edge_count; i++)
            ARRAY_PUSH(edges, &block->edges[i]);
    }
    ARRAY_SORT(edges, heaviest_first);
    ARRAY_EACH (each, edges) {
        struct edge *edge = *each;
        size_t from = find_set(parents, edge->from->index);
        size_t to = find_set(parents, edge->to ? edge->to->index : outside);
        edge->in_tree = from != to;
        parents[from] = to;
    }
    ARRAY_CLEAR(edges);
    free(parents);
}
