/* Writes each block anew, in the old order, with its counters.
 *
 * Wherever the program has no use for the base register, that points into the counters: at the
 * start of a block it holds the block's `window`. An edge that needs code of its own gets a *stub*,
 * which runs on into its target if that saves a jump, and otherwise lies aside. */
#include <inttypes.h>
#include <limits.h>

#include "profiler/rewrite/translation.h"

enum {
    NEAR_BYTES = 256, /* of old code, which no translation spreads beyond a short branch's reach */
    FLUSH_WORDS = 4096,
    FORCED_FLUSH_WORDS = 12288,
};

static const struct probes *probes_of(const struct translation *t, const struct block *block)
{
    return &t->plan->probes[block->index];
}

static struct block_labels *labels_of(const struct translation *t, const struct block *block)
{
    return &t->labels[block->index];
}

static guest_addr base_expected(const struct translation *t, const struct block *block)
{
    const struct spot *spot = spot_of(t->survey, block);
    return base_is_live(t, spot->live) ? 0 : spot->window;
}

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

/* Arrivals. */

static bool may_handle_signal(const struct translation *t, const struct block *block)
{
    const struct survey *survey = t->survey;
    const struct spot *spot = spot_of(survey, block);
    bool is_taken = word_of(survey, block, 0)->flags & WORD_TAKEN;
    return spot->door && block->start != t->plan->entry &&
           (block_starts_procedure(block) ? is_taken || !spot->before
                                          : is_taken && !spot->part->has_jump);
}

/* A handler's third argument points just above the stack pointer. The routine looks closer. */
static void check_for_signal(struct translation *t, const struct block *block)
{
    struct assembler *as = &t->as;
    const unsigned sp = as->isa->sp, ra = as->isa->ra, base = as->target->base;
    enum section section = as->section;
    label likely = asm_label(as), done = asm_label(as);
    if (base_expected(t, block)) {
        asm_op(as, OP_SUB, base, t->survey->program->abi->argument_registers[2], sp);
        asm_imm(as, OP_BELOW_IMM, base, base, as->target->frames[0].context + 1);
        asm_branch_word(as, asm_encode(as, OP_IF_NOT_ZERO, base, 0, 0), likely, false);
        if (as->target->has_slots)
            translate_prepare(t, block);
        as->section = SECTION_VENEERS;
    }
    asm_bind(as, likely);
    asm_imm(as, OP_ADD_IMM, sp, sp, -FRAME_BYTES);
    asm_imm(as, OP_STORE, ra, sp, FRAME_RA);
    asm_call(as, t->on_signal);
    asm_imm(as, OP_LOAD, ra, sp, FRAME_RA);
    asm_imm(as, OP_ADD_IMM, sp, sp, FRAME_BYTES);
    if (as->section != section)
        asm_goto(as, done);
    as->section = section;
    asm_bind(as, done);
}

void translate_arrival(struct translation *t, const struct block *block)
{
    uint32_t counter = probes_of(t, block)->counters[PROBE_ARRIVAL];
    t->as.progress = (struct progress){0};
    if (counter)
        counters_add(t, (struct count){.address = counter_address(t, counter),
                                       .live = spot_of(t->survey, block)->live,
                                       .after = progress_in(block, 0, 0)});
    translate_prepare(t, block);
}

bool translate_door_suffices(const struct translation *t, const struct block *block)
{
    const struct block *late =
        survey_block_at(t->survey, spot_of(t->survey, block)->door + INSN_BYTES);
    if (may_handle_signal(t, block) || probes_of(t, block)->counters[PROBE_ARRIVAL])
        return false;
    return !base_expected(t, block) ||
           (t->survey->target->has_slots && (!late || base_expected(t, late)));
}

static bool has_door_stub(const struct translation *t, const struct block *block)
{
    return spot_of(t->survey, block)->door && !translate_door_suffices(t, block);
}

static void write_door_stub(struct translation *t, const struct block *block)
{
    asm_bind(&t->as, labels_of(t, block)->arrival);
    t->as.progress = (struct progress){0};
    t->base = 0;
    if (may_handle_signal(t, block))
        check_for_signal(t, block);
    translate_arrival(t, block);
}

static void write_lookup_stub(struct translation *t, const struct block *block)
{
    struct assembler *as = &t->as;
    labels_of(t, block)->lookup = asm_here(as);
    as->progress = (struct progress){0};
    t->base = 0;
    asm_imm(as, OP_LOAD, as->target->base, as->isa->sp, FRAME_BASE);
    asm_imm(as, OP_ADD_IMM, as->isa->sp, as->isa->sp, FRAME_BYTES);
    translate_arrival(t, block);
}

/* Edges. */

static bool is_far(const struct edge *edge)
{
    return edge->target - edge->from->start + NEAR_BYTES > (guest_addr)2 * NEAR_BYTES;
}

static uint32_t counter_of(const struct translation *t, const struct edge *edge)
{
    return probes_of(t, edge->from)->counters[edge - edge->from->edges];
}

/* What the base register surely holds after a block. */
static guest_addr base_after(const struct translation *t, const struct block *block)
{
    for (unsigned i = 0; i < block->length; i++)
        if (word_of(t->survey, block, i)->defines & register_bit(t->survey->target->base))
            return 0;
    uint32_t counter = probes_of(t, block)->counters[PROBE_BLOCK];
    guest_addr base = base_expected(t, block);
    return !counter || window_of(counter_address(t, counter)) == base ? base : 0;
}

static bool calls_natively(const struct translation *t, const struct edge *edge)
{
    return edge_is_call(edge) && spot_of(t->survey, edge->from)->link == LINK_NATIVE;
}

static bool needs_stub(const struct translation *t, const struct edge *edge)
{
    guest_addr expected = edge->to ? base_expected(t, edge->to) : 0;
    return !edge->to || counter_of(t, edge) || calls_natively(t, edge) ||
           (expected && expected != base_after(t, edge->from));
}

/* For an edge of a conditional transfer. Unless it `runs_on`, it ends in a jump. */
static void write_edge(struct translation *t, const struct edge *edge, bool runs_on)
{
    struct assembler *as = &t->as;
    const struct block *block = edge->from;
    unsigned counted = probes_of(t, block)->counters[PROBE_BLOCK] ? 1 << PROBE_BLOCK : 0;
    as->progress = progress_in(block, edge_length(edge), counted);
    t->base = base_after(t, block);
    label to = translate_target(t, edge);
    if (counter_of(t, edge)) {
        struct count count = {.address = counter_address(t, counter_of(t, edge)),
                              .live = survey_live_on(t->survey, edge),
                              .after =
                                  progress_in(block, edge_length(edge), counted | 1 << edge->taken),
                              .is_far = true};
        if (!runs_on && edge->to && !calls_natively(t, edge) &&
            window_of(count.address) == spot_of(t->survey, edge->to)->window)
            count.then = to;
        if (counters_add(t, count))
            return;
    }
    translate_prepare(t, edge->to);
    if (calls_natively(t, edge)) {
        as->can_move = false;
        asm_call(as, to);
        t->base = 0;
        translate_arrival(t, block->resume);
        to = labels_of(t, block->resume)->start;
    }
    if (!runs_on)
        asm_goto(as, to);
}

static void write_conditional(struct translation *t, const struct block *block, bool runs_on)
{
    struct assembler *as = &t->as;
    const struct edge *taken = &block->edges[1];
    const unsigned exit = block_exit_index(block);
    uint32_t word = block->branch->word;
    if (word_of(t->survey, block, exit)->defines) {
        translate_link(t, block);
        word = as->target->without_link(word);
    }
    label stub = labels_of(t, block)->taken;
    bool lies_aside = stub && (!taken->to || labels_of(t, taken->to)->prefix != taken);
    asm_branch_word(as, word, stub ? stub : translate_target(t, taken),
                    !lies_aside && is_far(taken));
    if (exit + 1 < block->length)
        translate_insn(t, block, exit + 1);
    write_edge(t, &block->edges[0], runs_on);
    if (!lies_aside)
        return;
    as->section = SECTION_COLD;
    asm_bind(as, stub);
    write_edge(t, taken, false);
    as->section = SECTION_HOT;
}

/* Blocks. */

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
    if (block->edge_count > 1) {
        write_conditional(t, block, next && first->to == next);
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
        translate_arrival(t, to);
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
        labels->arrival = has_door_stub(t, *block) ? asm_label(&t->as) : labels->start;
    }
    /* The last branch of a counter may jump for nothing. */
    bool jumps_free = t->is_atomic || survey->isa->word_bytes < COUNTER_BYTES;
    ARRAY_EACH (block, survey->all.blocks) {
        const struct edge *edge = &(*block)->edges[1];
        if ((*block)->edge_count < 2 || !needs_stub(t, edge))
            continue;
        labels_of(t, *block)->taken = asm_label(&t->as);
        if (!edge->to || edge_is_call(edge) || (jumps_free && counter_of(t, edge)) ||
            (has_door_stub(t, edge->to) && edge->to->entry))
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
    bool door_is_prefix = has_door_stub(t, block) && is_apart && !labels->prefix;
    as->can_move = false;
    if (!door_is_prefix && (spot->door ? has_door_stub(t, block) : spot->is_enterable)) {
        as->section = SECTION_COLD;
        (spot->door ? write_door_stub : write_lookup_stub)(t, block);
        asm_goto(as, labels->start);
        as->section = SECTION_HOT;
    }
    if (door_is_prefix)
        write_door_stub(t, block);
    if (labels->prefix) {
        asm_bind(as, labels_of(t, labels->prefix->from)->taken);
        write_edge(t, labels->prefix, true);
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
