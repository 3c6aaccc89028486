/* Divides a program's text into blocks, with the simulator's own search, and joins them into one
 * graph. A block starts wherever anything suggests that control may come. */
#include "profiler/rewrite/survey.h"

#include "profiler/rewrite/finder.h"

void survey_flag(struct survey *survey, guest_addr address, unsigned flags)
{
    if (program_has_code(survey->program, address))
        word_at(survey, address)->flags |= flags;
}

struct block *survey_block_at(const struct survey *survey, guest_addr address)
{
    bool is_inside = span_holds(survey->program->text, address) && address % INSN_BYTES == 0;
    return is_inside ? word_at(survey, address)->block : NULL;
}

static bool is_padding(const struct survey *survey, uint32_t word)
{
    return !word || survey->target->is_filler(word);
}

bool survey_is_padding(const struct survey *survey, const struct block *block)
{
    for (unsigned i = 0; i < block->length; i++)
        if (!is_padding(survey, block->insns[i].word))
            return false;
    return true;
}

bool survey_has_flag(const struct survey *survey, const struct block *block, unsigned flags)
{
    for (unsigned i = 0; i < block->length; i++)
        if (word_of(survey, block, i)->flags & flags)
            return true;
    return false;
}

/* Blocks. */

static void reach_flagged(struct survey *survey)
{
    const struct program *program = survey->program;
    const unsigned leading = WORD_TAKEN | WORD_PAD | WORD_FUNCTION;
    bool was_data = false;
    for (guest_addr at = program->text.start; at < program->text.end; at += INSN_BYTES) {
        unsigned flags = word_at(survey, at)->flags;
        if ((flags & leading || (flags & WORD_DATA && !was_data)) && program_has_code(program, at))
            code_finder_reach(survey->finder, at);
        was_data = flags & WORD_DATA;
    }
}

/* Code that follows padding may be a procedure that nothing tells of. */
static void reach_everything(struct survey *survey)
{
    const struct program *program = survey->program;
    bool in_padding = false;
    for (guest_addr at = program->text.start; at < program->text.end; at += INSN_BYTES) {
        if (!program_has_code(program, at))
            continue;
        guest_addr own = at - program->bias;
        bool pads = is_padding(survey, (uint32_t)program_load(program, at, INSN_BYTES));
        bool is_new = !code_finder_holds(survey->finder, at);
        if (is_new || (in_padding && !pads) ||
            image_procedure_at(program->image, own)->start == own)
            code_finder_reach(survey->finder, at);
        in_padding = pads && (in_padding || is_new || code_finder_follows_call(survey->finder, at));
    }
}

static void find_registers(struct survey *survey, struct block *block)
{
    const struct isa *isa = survey->isa;
    enum { INTEGER_REGISTERS = 32 };
    for (unsigned i = 0; i < block->length; i++) {
        const struct insn *insn = &block->insns[i];
        struct word *word = word_of(survey, block, i);
        if (survey->target->is_filler(insn->word))
            continue;
        struct uop uops[UOP_MAX];
        unsigned count = isa->lift(isa, insn, block_address(block, i), uops);
        for (const struct uop *uop = uops; uop < uops + count; uop++) {
            const uint8_t sources[] = {uop->a, uop->b, uop->c};
            for (size_t k = 0; k < COUNT_OF(sources); k++)
                word->uses |= sources[k] < INTEGER_REGISTERS ? register_bit(sources[k]) : 0;
            word->defines |= uop->dst < INTEGER_REGISTERS ? register_bit(uop->dst) : 0;
        }
        /* The kernel may look at any register, and micro-ops say nothing of a hint's operands. */
        if (insn->flow == FLOW_SYSCALL || insn->flow == FLOW_FAULT ||
            (!count && insn->flow == FLOW_NEXT))
            word->uses |= ~survey->target->spare;
    }
}

static void clear_graph(struct survey *survey)
{
    ARRAY_EACH (part, survey->parts) {
        ARRAY_CLEAR((*part)->region.blocks);
        free(*part);
    }
    ARRAY_CLEAR(survey->parts);
    ARRAY_CLEAR(survey->all.blocks);
    free(survey->spots);
}

static void add_to_part(struct survey *survey, struct block *block)
{
    struct part *part = survey->parts.count ? survey->parts.items[survey->parts.count - 1] : NULL;
    if (!part || part->region.procedure != block->region->procedure) {
        part = NEW(struct part);
        part->region.procedure = block->region->procedure;
        ARRAY_PUSH(survey->parts, part);
    }
    ARRAY_PUSH(part->region.blocks, block);
    spot_of(survey, block)->part = part;
}

/* A system call or trap goes out of the graph, as a return does, so that flow is conserved whether
 * or not control comes back. */
static void link_block(struct survey *survey, struct block *block)
{
    if (block_enters_kernel(block)) {
        block->edge_count = 1;
        block->edges[0] = (struct edge){.from = block, .target = block_end(block)};
    }
    struct block *next = survey_block_at(survey, block_end(block));
    block->resume = block_calls(block) || block_enters_kernel(block) ? next : NULL;
    if (block->resume)
        spot_of(survey, next)->before = block;
    for (struct edge *edge = block->edges; edge < block->edges + block->edge_count; edge++) {
        bool leaves = edge->indirect || block_enters_kernel(block);
        edge->to = leaves ? NULL : survey_block_at(survey, edge->target);
        if (!edge->to)
            continue;
        spot_of(survey, edge->to)->predecessors++;
        spot_of(survey, edge->to)->callers += edge_is_call(edge);
    }
}

static void build_graph(struct survey *survey)
{
    const struct span text = survey->program->text;
    code_finder_reach_targets(survey->finder, survey->program);
    clear_graph(survey);
    for (guest_addr at = text.start; at < text.end; at += INSN_BYTES) {
        struct word *word = word_at(survey, at);
        *word = (struct word){.block = code_finder_block_at(survey->finder, at),
                              .flags = word->flags & ~WORD_CONSTANT};
        if (word->block)
            ARRAY_PUSH(survey->all.blocks, word->block);
    }
    survey->spots = alloc_zeroed(survey->all.blocks.count, sizeof *survey->spots);
    ARRAY_EACH (block, survey->all.blocks) {
        (*block)->index = (unsigned)(block - survey->all.blocks.items);
        add_to_part(survey, *block);
        find_registers(survey, *block);
    }
    ARRAY_EACH (block, survey->all.blocks)
        link_block(survey, *block);
}

/* Jumps that are computed. */

static bool has_taken_label(const struct survey *survey, const struct part *part)
{
    ARRAY_EACH (block, part->region.blocks)
        for (unsigned i = block_starts_procedure(*block); i < (*block)->length; i++)
            if (word_of(survey, *block, i)->flags & WORD_TAKEN)
                return true;
    return false;
}

static void find_jumps(struct survey *survey, struct part *part)
{
    ARRAY_EACH (block, part->region.blocks) {
        if (!block_jumps_within(survey, *block))
            continue;
        enum origin origin = spot_of(survey, *block)->origin;
        part->is_open |= origin == ORIGIN_COMPUTED;
        part->has_jump |= origin != ORIGIN_CONSTANT;
    }
    part->is_open |= part->has_jump && !has_taken_label(survey, part);
}

/* Makes a block of every instruction of each open procedure, and adds those to `open`. */
static void split_open_parts(struct survey *survey, struct map *open)
{
    ARRAY(guest_addr) starts = {0};
    ARRAY_EACH (part, survey->parts) {
        find_jumps(survey, *part);
        if (!(*part)->is_open)
            continue;
        map_put_number(open, (uintptr_t)(*part)->region.procedure, 0, true);
        ARRAY_EACH (block, (*part)->region.blocks)
            for (unsigned i = 1; i <= block_exit_index(*block); i++)
                ARRAY_PUSH(starts, block_address(*block, i));
    }
    ARRAY_EACH (start, starts)
        code_finder_reach(survey->finder, *start);
    ARRAY_CLEAR(starts);
}

struct survey *survey_create(struct program *program, struct error *error)
{
    struct code_finder *finder = code_finder_create(program, error);
    if (!finder)
        return NULL;
    struct survey *survey = NEW(struct survey);
    /* One more, for the delay slot of a branch in the last word. */
    size_t words = (program->text.end - program->text.start) / INSN_BYTES + 1;
    *survey = (struct survey){.program = program,
                              .isa = program->isa,
                              .target = program->target,
                              .finder = finder,
                              .words = alloc_zeroed(words, sizeof(struct word))};
    survey_flag_landmarks(survey);
    reach_everything(survey);
    reach_flagged(survey);

    /* The code shows more targets, and those change what is known at each instruction. */
    struct map open = {0};
    build_graph(survey);
    program_note_pass(program, SHARE_GRAPH);
    survey_follow_constants(survey);
    program_note_pass(program, SHARE_CONSTANTS);
    survey_flag_jump_tables(survey);
    split_open_parts(survey, &open);
    reach_flagged(survey);
    build_graph(survey);
    program_note_pass(program, SHARE_GRAPH);
    ARRAY_EACH (part, survey->parts)
        (*part)->is_open = map_get_number(&open, (uintptr_t)(*part)->region.procedure, 0);
    map_clear(&open);
    survey_follow_constants(survey);
    program_note_pass(program, SHARE_CONSTANTS);
    ARRAY_EACH (part, survey->parts)
        find_jumps(survey, *part);
    survey_classify(survey);
    program_note_pass(program, SHARE_CLASSIFY);
    return survey;
}

void survey_destroy(struct survey *survey)
{
    if (!survey)
        return;
    clear_graph(survey);
    code_finder_destroy(survey->finder);
    free(survey->words);
    free(survey);
}
