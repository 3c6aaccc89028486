/* Tells code from data. What a known function reaches by direct edges is code. Any other block,
 * even one that a call seems to return to, is code only if all that it reaches makes sense as code,
 * and one that is merely pointed at must also do something telling.
 * What is in doubt counts as data: that is translated too, but is left as it is in the old text. */
#include "profiler/rewrite/survey.h"

typedef ARRAY(struct block *) block_list;

struct classifier {
    struct survey *survey;
    block_list reached; /* from the root being tried */
    unsigned *tried_in; /* by block: the last trial that reached it */
    unsigned trial;
    bool *is_refuted;   /* by block: it leads to something that cannot be code */
    block_list resumed; /* the blocks after the calls in code, yet to be tried */
};

static bool is_defined(const struct survey *survey, const struct block *block, unsigned index)
{
    const struct isa *isa = survey->isa;
    const struct insn *insn = &block->insns[index];
    struct uop uops[UOP_MAX];
    unsigned count = isa->lift(isa, insn, block_address(block, index), uops);
    for (unsigned i = 0; i < count && insn->flow == FLOW_FAULT; i++)
        if (uops[i].code == UOP_TRAP &&
            (uops[i].imm == FAULT_ILLEGAL || uops[i].imm == FAULT_UNSUPPORTED))
            return false;
    /* Small numbers decode as arithmetic whose result goes nowhere. */
    return count || insn->class != CLASS_ALU;
}

static bool makes_sense(const struct survey *survey, const struct block *block, bool is_root)
{
    if (block->slot_fault || (is_root && survey_has_flag(survey, block, WORD_DATA)))
        return false;
    if (!is_root && word_of(survey, block, 0)->flags & WORD_DESCRIBED)
        return true;
    for (unsigned i = 0; i < block->length; i++)
        if (!is_defined(survey, block, i))
            return false;
    /* A weak function that is not there has the address 0. */
    for (const struct edge *edge = block->edges; edge < block->edges + block->edge_count; edge++)
        if (edge->taken && !edge->to && !edge->indirect &&
            (block->edge_count > 1 ||
             (edge->target && !program_bytes(survey->program, edge->target, INSN_BYTES))))
            return false;
    return true;
}

static bool is_described(const struct survey *survey, const struct block *block)
{
    return word_of(survey, block, 0)->flags & WORD_DESCRIBED;
}

static bool is_called(const struct survey *survey, const struct block *block)
{
    return word_of(survey, block, 0)->flags & WORD_FUNCTION || block_starts_procedure(block) ||
           spot_of(survey, block)->callers;
}

/* Only the cases of a jump table run on into each other. */
static bool starts_afresh(const struct survey *survey, const struct block *block)
{
    const struct part *part = spot_of(survey, block)->part;
    unsigned flags = word_of(survey, block, 0)->flags;
    return flags & (WORD_DATA | WORD_FUNCTION) ||
           (flags & WORD_TAKEN &&
            (is_called(survey, block) || !(part->has_jump || part->is_open))) ||
           (block_starts_procedure(block) && spot_of(survey, block)->is_code);
}

/* Data may well decode, and then runs on into whatever follows it, or takes that for its slot. */
static bool runs_into_other(const struct survey *survey, const struct block *block)
{
    const struct edge *edge = &block->edges[0];
    const struct block *slot = word_of(survey, block, block->length - 1)->block;
    if (is_described(survey, block))
        return false;
    if (slot && slot != block && starts_afresh(survey, slot))
        return true;
    return !edge->taken && !block_enters_kernel(block) &&
           (!edge->to || starts_afresh(survey, edge->to));
}

/* Whether the block does something that code does and that data seldom spells by chance: it moves
 * the stack pointer, returns, calls in the usual way, or joins the code around a jump table. */
static bool is_telling(const struct survey *survey, const struct block *block)
{
    const struct spot *spot = spot_of(survey, block);
    const uint32_t sp = register_bit(survey->isa->sp);
    const uint32_t usual = register_bit(survey->isa->ra) | register_bit(survey->target->callee);
    for (unsigned i = 0; i < block->length; i++) {
        const struct word *word = word_of(survey, block, i);
        if (word->defines == sp && word->uses == sp && (!i || !word->block))
            return true;
    }
    if (is_described(survey, block) || procedure_is_linkage_table(block->region->procedure) ||
        spot->origin == ORIGIN_TABLE || spot->origin == ORIGIN_IMPORT ||
        (spot->origin == ORIGIN_CONSTANT && spot->constant))
        return true;
    if (block_is_indirect(block))
        return word_of(survey, block, block_exit_index(block))->uses & usual &&
               !(word_of(survey, block, block_exit_index(block))->defines & ~usual);
    for (const struct edge *edge = block->edges; edge < block->edges + block->edge_count; edge++) {
        const struct spot *to = edge->to ? spot_of(survey, edge->to) : NULL;
        if (to && (to->part == spot->part
                       ? to->is_code && (to->part->has_jump || to->part->is_open)
                       : edge->taken && block->edge_count == 1 &&
                             procedure_is_entered_at(edge->to->region->procedure,
                                                     block_place(edge->to, 0).address)))
            return true;
    }
    return false;
}

static void reach(struct classifier *classifier, struct block *block)
{
    if (!block || spot_of(classifier->survey, block)->is_code ||
        classifier->tried_in[block->index] == classifier->trial)
        return;
    classifier->tried_in[block->index] = classifier->trial;
    ARRAY_PUSH(classifier->reached, block);
}

static void accept_reached(struct classifier *classifier)
{
    struct survey *survey = classifier->survey;
    ARRAY_EACH (each, classifier->reached) {
        struct block *block = *each;
        spot_of(survey, block)->is_code = true;
        for (unsigned i = 0; i < block->length; i++)
            survey_flag(survey, block_address(block, i), WORD_CODE);
        for (unsigned i = 0; i < block->edge_count; i++)
            if (block->edges[i].to)
                spot_of(survey, block->edges[i].to)->follows_code = true;
        if (block->resume)
            ARRAY_PUSH(classifier->resumed, block->resume);
    }
}

enum trust { TRUST_NONE, TRUST_RESUMED, TRUST_FULL };

static void try_root(struct classifier *classifier, struct block *root, enum trust trust)
{
    const struct survey *survey = classifier->survey;
    bool is_convincing = trust != TRUST_NONE;
    classifier->trial++;
    classifier->reached.count = 0;
    reach(classifier, root);
    for (size_t i = 0; i < classifier->reached.count; i++) {
        struct block *block = classifier->reached.items[i];
        is_convincing |= spot_of(survey, block)->part == spot_of(survey, root)->part &&
                         is_telling(survey, block);
        bool is_sound = trust == TRUST_FULL || (!classifier->is_refuted[block->index] &&
                                                makes_sense(survey, block, block == root) &&
                                                (is_convincing || !runs_into_other(survey, block)));
        if (!is_sound) {
            classifier->is_refuted[root->index] = true;
            return;
        }
        for (unsigned k = 0; k < block->edge_count; k++)
            reach(classifier, block->edges[k].to);
    }
    if (is_convincing)
        accept_reached(classifier);
}

/* Whoever takes the address after a call that never returns may mean data. */
static void try_resumed(struct classifier *classifier)
{
    while (classifier->resumed.count) {
        struct block *block = classifier->resumed.items[--classifier->resumed.count];
        bool is_taken = word_of(classifier->survey, block, 0)->flags & WORD_TAKEN;
        try_root(classifier, block, is_taken ? TRUST_NONE : TRUST_RESUMED);
    }
}

/* Data goes on until something points at its end. */
static void try_the_rest(struct classifier *classifier, bool only_pointed_at)
{
    const struct survey *survey = classifier->survey;
    bool in_data = false, is_referred_to = false;
    ARRAY_EACH (each, survey->all.blocks) {
        struct block *block = *each;
        if (survey_is_padding(survey, block) && !(word_of(survey, block, 0)->flags & WORD_TAKEN))
            continue;
        bool is_pointed_at = word_of(survey, block, 0)->flags & WORD_TAKEN ||
                             (block_starts_procedure(block) && !is_referred_to);
        if (is_pointed_at || (!only_pointed_at && !in_data))
            try_root(classifier, block, TRUST_NONE);
        try_resumed(classifier);
        in_data = !spot_of(survey, block)->is_code;
        is_referred_to = in_data && (is_referred_to || survey_has_flag(survey, block, WORD_DATA));
    }
}

void survey_classify(struct survey *survey)
{
    size_t count = survey->all.blocks.count;
    struct classifier classifier = {.survey = survey,
                                    .tried_in = alloc_zeroed(count, sizeof(unsigned)),
                                    .is_refuted = alloc_zeroed(count, sizeof(bool))};
    ARRAY_EACH (block, survey->all.blocks)
        if (word_of(survey, *block, 0)->flags & (WORD_FUNCTION | WORD_PAD))
            try_root(&classifier, *block, TRUST_FULL);
    try_resumed(&classifier);
    try_the_rest(&classifier, true);
    try_the_rest(&classifier, false);
    ARRAY_CLEAR(classifier.reached);
    ARRAY_CLEAR(classifier.resumed);
    free(classifier.tried_in);
    free(classifier.is_refuted);
}
