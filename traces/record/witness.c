/* Places witnesses, so that the tag of the next record decides each branch (Ball and Larus,
 * "Optimally Profiling and Tracing Programs", 1994). A recorded value is a witness for free.
 *
 * Call a path silent if it has no record. Three rules hold. No way out of the region is silent. No
 * cycle is silent. Each branch has a tested edge, which leads without another branch to a record
 * that no silent path from its other edge reaches. So the regenerator compares one tag. */
#include "traces/record/plan.h"

enum { SEARCH_BUDGET = 32 }; /* blocks to look at before taking a witness to be needed */

static void add_witness(struct planner *planner, struct edge *edge)
{
    plan_record_on_edge(planner, edge, TAG_WITNESS, RECORD_TAG_ONLY);
}

static void witness_exit(struct planner *planner, struct edge *edge)
{
    bool calls = edge_is_call(edge);
    if (edge->indirect) {
        enum tag_kind kind = calls ? TAG_CALL_TARGET : TAG_JUMP_TARGET;
        if (edge->from->branch->flow == FLOW_RETURN)
            kind = TAG_RETURN_TARGET;
        plan_record_on_edge(planner, edge, kind, RECORD_TARGET);
    } else if (calls) {
        plan_record_on_edge(planner, edge, TAG_CALL, RECORD_TAG_ONLY);
    } else if (!edge->records.count) {
        add_witness(planner, edge);
    }
}

static bool is_silent(const struct edge *edge)
{
    return !edge->records.count && !edge->to->records.count;
}

/* A depth-first search of the silent edges, which witnesses each one that leads back. */
static void break_cycles(struct planner *planner, struct region *region)
{
    enum { UNSEEN, OPEN, DONE };
    struct visit {
        struct block *block;
        unsigned edge;
    } *stack = alloc_zeroed(region->blocks.count, sizeof *stack);
    uint8_t *states = alloc_zeroed(region->blocks.count, 1);
    ARRAY_EACH (root, region->blocks) {
        size_t depth = 0;
        if (states[(*root)->index] == UNSEEN)
            stack[depth++] = (struct visit){*root, 0};
        while (depth) {
            struct visit *top = &stack[depth - 1];
            states[top->block->index] = OPEN;
            if (top->edge == top->block->edge_count) {
                states[top->block->index] = DONE;
                depth--;
                continue;
            }
            struct edge *edge = &top->block->edges[top->edge++];
            if (is_silent(edge) && states[edge->to->index] == OPEN)
                add_witness(planner, edge);
            else if (is_silent(edge) && states[edge->to->index] == UNSEEN)
                stack[depth++] = (struct visit){edge->to, 0};
        }
    }
    free(states);
    free(stack);
}

/* The tag of the first record on or after an edge, or TAG_NOTHING if a branch comes first. */
static uint32_t first_tag(const struct edge *edge)
{
    for (; is_silent(edge); edge = &edge->to->edges[0])
        if (edge->to->edge_count != 1)
            return TAG_NOTHING;
    return (edge->records.count ? edge->records : edge->to->records).items[0].tag;
}

/* Whether `tag` may be the first record on or after an edge. In doubt, it may. */
static bool may_come_first(const struct edge *start, uint32_t tag)
{
    const struct edge *pending[SEARCH_BUDGET + 2] = {start};
    for (unsigned count = 1, budget = SEARCH_BUDGET; count;) {
        const struct edge *edge = pending[--count];
        if (!is_silent(edge)) {
            if (first_tag(edge) == tag)
                return true;
            continue;
        }
        if (!budget--)
            return true;
        for (unsigned i = 0; i < edge->to->edge_count; i++)
            pending[count++] = &edge->to->edges[i];
    }
    return false;
}

/* A new witness goes on a branch's own edge. So it lies on no tested edge's way to its record, and
 * the tests that are already chosen stay true. */
static void choose_test(struct planner *planner, struct block *block, struct block_plan *plan)
{
    for (unsigned i = 0; i < 2; i++) {
        const struct edge *edge = &block->edges[i];
        plan->test_edge = i;
        plan->test_tag = first_tag(edge);
        if (edge->records.count ||
            (plan->test_tag != TAG_NOTHING && !may_come_first(&block->edges[!i], plan->test_tag)))
            return;
    }
    plan->test_edge = block->edges[1].weight <= block->edges[0].weight;
    add_witness(planner, &block->edges[plan->test_edge]);
    plan->test_tag = first_tag(&block->edges[plan->test_edge]);
}

void plan_witnesses(struct planner *planner, struct region *region, struct block_plan *plans)
{
    ARRAY_EACH (block, region->blocks)
        for (unsigned i = 0; i < (*block)->edge_count; i++)
            if (!(*block)->edges[i].to)
                witness_exit(planner, &(*block)->edges[i]);
    break_cycles(planner, region);
    ARRAY_EACH (block, region->blocks)
        if ((*block)->edge_count == 2)
            choose_test(planner, *block, &plans[(*block)->index]);
}

uint32_t plan_next_tag(struct cursor at)
{
    const struct block *block = at.block;
    if (!block)
        return TAG_NOTHING;
    ARRAY_EACH (record, block->records)
        if (record->at >= at.index)
            return record->tag;
    if (block->edge_count == 1)
        return first_tag(&block->edges[0]);
    /* To be at a slot that the branch could have annulled is to have taken the branch. */
    if (block->edge_count == 2 && block->edges[0].annuls && at.index == block->length - 1)
        return first_tag(&block->edges[1]);
    return TAG_NOTHING;
}
