/* Tells code from data. What a known function reaches by direct edges is code. Any other block,
 * even one that a call seems to return to, is code only if all that it reaches makes sense as code.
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
        if (edge->taken && !edge->to && !edge->indirect && !edge_is_call(edge) && edge->target)
            return false;
    return true;
}

/* A short string may decode, and then runs on into whatever follows it. */
static bool runs_into_other(const struct survey *survey, const struct block *block)
{
    const struct edge *edge = &block->edges[0];
    if (edge->taken || block_enters_kernel(block))
        return false;
    return !edge->to || word_of(survey, edge->to, 0)->flags & WORD_DATA ||
           (block_starts_procedure(edge->to) && spot_of(survey, edge->to)->is_code &&
            !(word_of(survey, block, 0)->flags & WORD_DESCRIBED));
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
        if (block->resume)
            ARRAY_PUSH(classifier->resumed, block->resume);
    }
}

enum trust { TRUST_NONE, TRUST_RESUMED, TRUST_FULL };

static void try_root(struct classifier *classifier, struct block *root, enum trust trust)
{
    const struct survey *survey = classifier->survey;
    classifier->trial++;
    classifier->reached.count = 0;
    reach(classifier, root);
    for (size_t i = 0; i < classifier->reached.count; i++) {
        struct block *block = classifier->reached.items[i];
        bool is_sound =
            trust == TRUST_FULL ||
            (!classifier->is_refuted[block->index] && makes_sense(survey, block, block == root) &&
             (trust == TRUST_RESUMED || !runs_into_other(survey, block)));
        if (!is_sound) {
            classifier->is_refuted[root->index] = true;
            return;
        }
        for (unsigned k = 0; k < block->edge_count; k++)
            reach(classifier, block->edges[k].to);
    }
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
