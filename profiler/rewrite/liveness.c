/* Finds the registers that a probe may change. Nothing is taken on trust from the ABI but that a
 * few spare ones carry nothing into a library or out of it. Even those count as live across a
 * call or an indirect transfer, once the program is seen to use one that way. */
#include "profiler/rewrite/survey.h"

uint32_t survey_live_on(const struct survey *survey, const struct edge *edge)
{
    const struct block *block = edge->from;
    const struct spot *spot = spot_of(survey, block);
    if (edge->to)
        return spot_of(survey, edge->to)->live;
    if (block_enters_kernel(block) && block->resume)
        return spot_of(survey, block->resume)->live;
    uint32_t live = ~survey->spare | (block_calls(block) ? 0 : spot->part->return_live);
    if (!block->branch || block->branch->flow != FLOW_RETURN)
        live |= spot->unread;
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

/* Returns whether the set grew. */
static bool widen(uint32_t *set, uint32_t more)
{
    bool grows = more & ~*set;
    *set |= more;
    return grows;
}

/* Spare registers that are to survive the transfer which ends a block, up to the matching return.
 * A library would not keep them, so the program cannot rely on that. */
static bool keep_through(struct survey *survey, const struct block *block, uint32_t kept,
                         uint32_t *global)
{
    const struct spot *spot = spot_of(survey, block);
    const struct edge *edge = &block->edges[block->edge_count - 1];
    const struct block *to = edge->indirect && spot->origin == ORIGIN_CONSTANT
                                 ? survey_block_at(survey, spot->constant)
                                 : edge->to;
    kept &= survey->target->spare;
    if (to)
        return widen(&spot_of(survey, to)->part->return_live, kept);
    return edge->indirect && spot->origin != ORIGIN_IMPORT && widen(global, kept);
}

/* Tells whoever may come to a block what is live there. Returns whether that was news. */
static bool tell_sources(struct survey *survey, const struct block *block, uint32_t *global)
{
    const struct spot *spot = spot_of(survey, block);
    struct part *part = spot->part;
    const struct block *next = block->edges[0].to;
    bool grew = spot->is_enterable && widen(&part->jump_live, spot->live);
    /* Code with unwinding tables follows the ABI, but for values written just for it. */
    uint32_t ignored = UINT32_MAX;
    global = word_of(survey, block, 0)->flags & WORD_UNWOUND ? &ignored : global;
    if (spot->before && block_calls(spot->before) && spot_of(survey, spot->before)->is_code)
        grew |= keep_through(survey, spot->before, spot->live, global);
    if (block->branch && block->branch->flow == FLOW_JUMP && !block_jumps_within(survey, block))
        grew |= keep_through(survey, block, part->return_live, global);
    if (next && !block->edges[0].taken && !survey_is_padding(survey, block))
        grew |= widen(&spot_of(survey, next)->part->return_live, part->return_live);
    if (word_of(survey, block, 0)->flags & WORD_TAKEN &&
        (block_starts_procedure(block) || !(part->has_jump || part->is_open)))
        grew |= widen(global, spot->live & survey->target->spare);
    return grew;
}

static void settle(struct survey *survey, bool tells)
{
    for (bool changed = true; changed;) {
        uint32_t global = ~survey->spare;
        changed = false;
        for (size_t i = survey->all.blocks.count; i-- > 0;) {
            const struct block *block = survey->all.blocks.items[i];
            struct spot *spot = spot_of(survey, block);
            changed |= widen(&spot->live, survey_live_at(survey, block, 0));
            if (tells && spot->is_code)
                changed |= tell_sources(survey, block, &global);
        }
        survey->spare = ~global;
    }
}

/* Most values that are never read are simply dead, so they show nothing about other code. */
void survey_find_live(struct survey *survey)
{
    survey->spare = survey->target->spare;
    settle(survey, true);
    find_unread(survey);
    settle(survey, false);
}
