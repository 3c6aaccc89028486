/* A conditional branch, and the code on its edges. */
#include "profiler/rewrite/translation.h"

/* Of old code, which no translation spreads beyond a short branch's reach. */
enum { NEAR_BYTES = 256 };

static bool is_far(const struct edge *edge)
{
    return edge->target - edge->from->start + NEAR_BYTES > (guest_addr)2 * NEAR_BYTES;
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

bool edges_need_stub(const struct translation *t, const struct edge *edge)
{
    guest_addr expected = edge->to ? base_expected(t, edge->to) : 0;
    return !edge->to || counter_of(t, edge) || calls_natively(t, edge) ||
           (expected && expected != base_after(t, edge->from));
}

void edges_write(struct translation *t, const struct edge *edge, bool runs_on)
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
        arrivals_count(t, block->resume);
        to = labels_of(t, block->resume)->start;
    }
    if (!runs_on)
        asm_goto(as, to);
}

void edges_write_branch(struct translation *t, const struct block *block, bool runs_on)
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
    edges_write(t, &block->edges[0], runs_on);
    if (!lies_aside)
        return;
    as->section = SECTION_COLD;
    asm_bind(as, stub);
    edges_write(t, taken, false);
    as->section = SECTION_HOT;
}
