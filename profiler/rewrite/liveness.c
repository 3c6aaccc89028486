/* Finds the registers that a probe may change. Nothing is taken on trust from the ABI but that a
 * few spare ones carry nothing into a library or out of it. Even those count as live across every
 * indirect transfer once the program is seen to use one that way. */
#include "profiler/rewrite/survey.h"

uint32_t survey_live_on(const struct survey *survey, const struct edge *edge)
{
    const struct block *block = edge->from;
    const struct spot *spot = spot_of(survey, block);
    if (edge->to)
        return spot_of(survey, edge->to)->live;
    if (block_enters_kernel(block) && block->resume)
        return spot_of(survey, block->resume)->live;
    uint32_t live = ~survey->spare | spot->unread;
    if (block_jumps_within(survey, block) || spot->part->is_open)
        live |= spot->part->jump_live;
    /* A call that links in an unusual register, as for Alpha's division, has its own convention. */
    if (block_calls(block) &&
        word_of(survey, block, block_exit_index(block))->defines != register_bit(survey->isa->ra))
        live |= ~register_bit(survey->target->base);
    return live;
}

static uint32_t live_before(const struct word *word, uint32_t after)
{
    return (after & ~word->defines) | word->uses;
}

uint32_t survey_live_at(const struct survey *survey, const struct block *block, unsigned index)
{
    const struct edge *first = &block->edges[0];
    uint32_t live = 0;
    for (unsigned i = first->annuls; i < block->edge_count; i++)
        live |= survey_live_on(survey, &block->edges[i]);
    for (unsigned i = block->length; i-- > index;) {
        live = live_before(word_of(survey, block, i), live);
        if (first->annuls && i == block->length - 1)
            live |= survey_live_on(survey, first);
    }
    return live;
}

/* A value that is written and never read is meant for whatever the code goes on to. */
static void find_unread(struct survey *survey)
{
    uint32_t *arriving = alloc_zeroed(survey->all.blocks.count, sizeof *arriving);
    for (bool grew = true; grew;) {
        grew = false;
        ARRAY_EACH (each, survey->all.blocks) {
            const struct block *block = *each;
            struct spot *spot = spot_of(survey, block);
            uint32_t unread = arriving[block->index];
            for (unsigned i = 0; i < block->length; i++) {
                const struct word *word = word_of(survey, block, i);
                unread = (unread & ~word->uses) | word->defines;
            }
            spot->unread = unread &= survey->target->spare;
            for (unsigned i = 0; i < block->edge_count && spot->is_code; i++) {
                const struct block *to = block->edges[i].to;
                if (to && unread & ~arriving[to->index]) {
                    arriving[to->index] |= unread;
                    grew = true;
                }
            }
        }
    }
    free(arriving);
}

/* Returns whether anything changed. */
static bool update_block(struct survey *survey, const struct block *block)
{
    struct spot *spot = spot_of(survey, block);
    uint32_t live = survey_live_at(survey, block, 0);
    if (live == spot->live)
        return false;
    spot->live = live;
    if (!spot->is_code || !spot->is_enterable)
        return true;
    spot->part->jump_live |= live;
    bool is_taken = word_of(survey, block, 0)->flags & WORD_TAKEN;
    if ((spot->before && block_calls(spot->before)) ||
        (is_taken && !spot->part->has_jump && !spot->part->is_open) ||
        (is_taken && block_starts_procedure(block)))
        survey->spare &= ~live;
    return true;
}

void survey_find_live(struct survey *survey)
{
    survey->spare = survey->target->spare;
    find_unread(survey);
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = survey->all.blocks.count; i-- > 0;)
            changed |= update_block(survey, survey->all.blocks.items[i]);
    }
}
