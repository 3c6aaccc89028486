/* Writes each block anew, in the old order, with its counters.
 *
 * Wherever the program has no use for the base register, that points into the counters: at the
 * start of a block it holds the block's `window`. An edge that needs code of its own gets a *stub*,
 * which runs on into its target if that saves a jump, and otherwise lies aside. */
#include <inttypes.h>
#include <limits.h>

#include "profiler/rewrite/translation.h"

enum {
    FLUSH_WORDS = 4096,
    FORCED_FLUSH_WORDS = 12288,
};

void translate_prepare(struct translation *t, const struct block *block)
{
    if (block && base_expected(t, block))
        counters_set_base(t, base_expected(t, block));
}

label translate_target(struct translation *t, const struct edge *edge)
{
    return edge->to ? labels_of(t, edge->to)->start : asm_label_at(&t->as, edge->target);
}

/* Fillers may matter where there are delay slots, since those processors have other hazards too. */
void translate_insn(struct translation *t, const struct block *block, unsigned index)
{
    struct assembler *as = &t->as;
    const struct insn *insn = &block->insns[index];
    bool is_slot = index > block_exit_index(block);
    bool cannot_run = insn_transfers(insn) ||
                      (insn->flow == FLOW_FAULT && as->isa->extension_of_word(insn->word));
    if (cannot_run || (is_slot && block->slot_fault))
        asm_op(as, OP_TRAP, 0, 0, 0);
    else if (!as->target->is_filler(insn->word) ||
             (as->target->has_slots && (!is_slot || block->edge_count > 1)))
        asm_word(as, insn->word);
    else
        return;
    as->can_move = is_slot && block->edge_count == 1;
    if (word_of(t->survey, block, index)->defines & register_bit(as->target->base))
        t->base = 0;
}

/* The latest of the cheapest places for the counters that count whenever the block runs. */
static unsigned choose_position(const struct translation *t, const struct block *block)
{
    bool is_plain = !block->branch && !block_enters_kernel(block);
    unsigned best = 0, least = UINT_MAX;
    for (unsigned i = is_plain ? block->length + 1 : block_exit_index(block) + 1;
         least && i-- > 0;) {
        bool is_linked = i < block->length ? word_of(t->survey, block, i)->flags & WORD_LINKED
                                           : spot_of(t->survey, block)->linked;
        unsigned cost = counters_spill_cost(t, survey_live_at(t->survey, block, i));
        if (!is_linked && cost < least) {
            best = i;
            least = cost;
        }
    }
    return best;
}

static void write_body(struct translation *t, const struct block *block)
{
    struct assembler *as = &t->as;
    const uint32_t *counters = probes_of(t, block)->counters;
    const enum probe early[] = {PROBE_BLOCK, PROBE_FIRST_EDGE};
    unsigned early_count = block->edge_count == 1 ? COUNT_OF(early) : 1;
    unsigned end =
        block->branch || block_enters_kernel(block) ? block_exit_index(block) : block->length;
    unsigned position = choose_position(t, block);
    as->progress = progress_in(block, 0, 0);
    t->base = base_expected(t, block);
    for (unsigned i = 0; i <= end; i++) {
        as->progress.index = (uint8_t)i;
        for (unsigned k = 0; k < early_count && i == position; k++)
            if (counters[early[k]])
                counters_add(
                    t, (struct count){
                           .address = counter_address(t, counters[early[k]]),
                           .live = survey_live_at(t->survey, block, i),
                           .after = progress_in(block, i, as->progress.counted | 1 << early[k])});
        if (i < end)
            translate_insn(t, block, i);
    }
}

static enum ending write_kernel_entry(struct translation *t, const struct block *block)
{
    struct assembler *as = &t->as;
    as->progress = (struct progress){0};
    if (spot_of(t->survey, block)->link == LINK_HOSTED) {
        asm_goto(as, asm_label_at(as, block_address(block, block->length - 1)));
        return ENDING_AWAY;
    }
    translate_insn(t, block, block->length - 1);
    if (block->resume)
        return ENDING_RESUMES;
    asm_goto(as, asm_label_at(as, block_end(block)));
    return ENDING_AWAY;
}

/* `next` is the block that control may run on into, or NULL. */
static bool write_block(struct translation *t, const struct block *block, const struct block *next)
{
    const struct edge *first = &block->edges[0];
    asm_bind(&t->as, labels_of(t, block)->start);
    write_body(t, block);
    if (!spot_of(t->survey, block)->looks_up)
        ending_watch(t, block);
    if (block->edge_count > 1) {
        edges_write_branch(t, block, next && first->to == next);
        return true;
    }
    const struct block *to = first->to;
    if (block->branch || block_enters_kernel(block)) {
        enum ending ending =
            block->branch ? translate_transfer(t, block) : write_kernel_entry(t, block);
        if (ending != ENDING_RESUMES)
            return ending == ENDING_AWAY;
        to = block->resume;
        t->base = 0;
        arrivals_count(t, to);
    }
    translate_prepare(t, to);
    if (!to || to != next)
        asm_goto(&t->as, to ? labels_of(t, to)->start : translate_target(t, first));
    return true;
}

/* The weight with which control runs on from one block into the next; -1 if it never does. */
static double weight_running_on(const struct translation *t, const struct block *block,
                                const struct block *next)
{
    const struct edge *first = &block->edges[0];
    enum link link = spot_of(t->survey, block)->link;
    bool resumes = block->resume == next && block->edge_count == 1 &&
                   (block->branch ? link == LINK_NATIVE : link != LINK_HOSTED);
    return resumes || (!first->taken && first->to == next) ? first->weight : -1;
}

static void choose_windows(struct translation *t)
{
    uint32_t counter = COUNTER_LOST + 1;
    ARRAY_EACH (block, t->survey->all.blocks) {
        spot_of(t->survey, *block)->window = window_of(counter_address(t, counter));
        for (enum probe probe = 0; probe < PROBES; probe++)
            counter += probes_of(t, *block)->counters[probe] != 0;
    }
}

static void prepare_labels(struct translation *t)
{
    const struct survey *survey = t->survey;
    ARRAY_EACH (block, survey->all.blocks) {
        struct block_labels *labels = labels_of(t, *block);
        labels->start = asm_label(&t->as);
        labels->arrival = arrivals_need_stub(t, *block) ? asm_label(&t->as) : labels->start;
    }
    /* The last branch of a counter may jump for nothing. */
    bool jumps_free = t->is_atomic || survey->isa->word_bytes < COUNTER_BYTES;
    ARRAY_EACH (block, survey->all.blocks) {
        const struct edge *edge = &(*block)->edges[1];
        if ((*block)->edge_count < 2 || !edges_need_stub(t, edge))
            continue;
        labels_of(t, *block)->taken = asm_label(&t->as);
        if (!edge->to || edge_is_call(edge) || (jumps_free && counter_of(t, edge)) ||
            (arrivals_need_stub(t, edge->to) && edge->to->entry))
            continue;
        struct block_labels *labels = labels_of(t, edge->to);
        struct block *const *to = &survey->all.blocks.items[edge->to->index];
        double rival = labels->prefix    ? labels->prefix->weight
                       : edge->to->index ? weight_running_on(t, to[-1], *to)
                                         : -1;
        if (edge->weight > 2 * rival)
            labels->prefix = edge;
    }
}

/* `is_apart` if control does not run on into the block. */
static void write_ways_in(struct translation *t, const struct block *block, bool is_apart)
{
    struct assembler *as = &t->as;
    const struct spot *spot = spot_of(t->survey, block);
    const struct block_labels *labels = labels_of(t, block);
    bool door_is_prefix = arrivals_need_stub(t, block) && is_apart && !labels->prefix;
    as->can_move = false;
    if (!door_is_prefix && (spot->door ? arrivals_need_stub(t, block) : spot->is_enterable)) {
        as->section = SECTION_COLD;
        (spot->door ? arrivals_write_door_stub : arrivals_write_lookup_stub)(t, block);
        asm_goto(as, labels->start);
        as->section = SECTION_HOT;
    }
    if (door_is_prefix)
        arrivals_write_door_stub(t, block);
    if (labels->prefix) {
        asm_bind(as, labels_of(t, labels->prefix->from)->taken);
        edges_write(t, labels->prefix, true);
    }
}

bool translate_blocks(struct translation *t, struct error *error)
{
    const struct survey *survey = t->survey;
    choose_windows(t);
    prepare_labels(t);
    bool is_apart = true;
    ARRAY_EACH (each, survey->all.blocks) {
        const struct block *block = *each;
        const struct block *next = block->index + 1 < survey->all.blocks.count ? each[1] : NULL;
        write_ways_in(t, block, is_apart);
        is_apart = !next || labels_of(t, next)->prefix || weight_running_on(t, block, next) < 0 ||
                   asm_unflushed(&t->as) > FORCED_FLUSH_WORDS;
        if (!write_block(t, block, is_apart ? NULL : next) && spot_of(survey, block)->is_code)
            return program_refuse(survey->program, error,
                                  "the jump at 0x%" PRIx64
                                  " changes its own register, and no other "
                                  "is free there; give it a register of its own",
                                  block_place(block, block_exit_index(block)).address);
        if (!next || (is_apart && asm_unflushed(&t->as) > FLUSH_WORDS))
            asm_flush(&t->as);
    }
    return true;
}
