/* Follows constants through the code. A block inherits what its only predecessor knew, and any
 * other starts afresh, which is enough for the short sequences that build addresses. */
#include "profiler/rewrite/survey.h"

enum { INTEGER_REGISTERS = 32, HIGH_UNIT = 1 << 16 };

struct value {
    enum origin origin;
    uint64_t number; /* a constant, or the index of an import */
};

struct state {
    struct block *block;
    struct value of[UOP_REGS];
};

/* An address in the text, and where a register gets it. */
struct address {
    struct cursor at;
    uint8_t reg;
    bool is_taken;
    guest_addr value;
};
typedef ARRAY(struct address) address_list;

struct follower {
    struct survey *survey;
    struct span linkage; /* the table that the stubs of a program at a fixed address jump through */
    address_list *found; /* NULL if nothing is to be noted */
};

static struct value constant(uint64_t number)
{
    return (struct value){ORIGIN_CONSTANT, number};
}

static bool is_constant(struct value value, uint64_t number)
{
    return value.origin == ORIGIN_CONSTANT && value.number == number;
}

static struct value operand(const struct state *state, const struct uop *uop, uint8_t reg)
{
    return reg < UOP_REGS ? state->of[reg] : constant(reg == UOP_IMM ? (uint64_t)uop->imm : 0);
}

/* The operand that a pure micro-op only passes on, or NULL. Jumps clear an address's low bits. */
static const struct value *passed_on(const struct uop *uop, const struct value *a,
                                     const struct value *b)
{
    bool sums = uop->code == UOP_ADD || uop->code == UOP_OR;
    if (uop->code == UOP_MOV || (sums && is_constant(*a, 0)))
        return b;
    if ((sums && is_constant(*b, 0)) || (uop->code == UOP_AND && is_constant(*b, -INSN_BYTES)))
        return a;
    return NULL;
}

static struct value compute(const struct state *state, const struct uop *uop, guest_addr gp)
{
    struct value a = operand(state, uop, uop->a), b = operand(state, uop, uop->b);
    struct value c = operand(state, uop, uop->c);
    if (a.origin == ORIGIN_CONSTANT && b.origin == ORIGIN_CONSTANT && c.origin == ORIGIN_CONSTANT)
        return constant(uop_evaluate(uop->code, uop->size, a.number, b.number, c.number));
    const struct value *same = passed_on(uop, &a, &b);
    if (same)
        return *same;
    bool adds_gp = uop->code == UOP_ADD && gp && (is_constant(a, gp) || is_constant(b, gp));
    bool is_entry = a.origin == ORIGIN_LOADED || b.origin == ORIGIN_LOADED ||
                    a.origin == ORIGIN_UNKNOWN || b.origin == ORIGIN_UNKNOWN;
    if (adds_gp && is_entry)
        return (struct value){.origin = ORIGIN_TABLE};
    return (struct value){.origin = uop->code == UOP_SELECT ? ORIGIN_UNKNOWN : ORIGIN_COMPUTED};
}

static struct value load(const struct follower *follower, const struct state *state,
                         const struct uop *uop)
{
    const struct program *program = follower->survey->program;
    struct value base = operand(state, uop, uop->a);
    guest_addr address = base.number + (uint64_t)uop->imm;
    if (base.origin != ORIGIN_CONSTANT || uop->size != program->isa->word_bytes ||
        !(span_holds(program->got, address) || span_holds(follower->linkage, address)))
        return (struct value){.origin = ORIGIN_LOADED};
    uint64_t import = map_get_number(&program->imports, address, 0);
    if (import)
        return (struct value){ORIGIN_IMPORT, import - 1};
    uint64_t number = program_load(program, address, uop->size);
    return number ? constant(number) : (struct value){.origin = ORIGIN_LOADED};
}

/* A constant near the text may be the high part of an address in it, and a round one is taken to be
 * no more than that. */
static void note_constant(const struct follower *follower, struct cursor at, const struct uop *uop,
                          uint64_t number)
{
    struct survey *survey = follower->survey;
    struct span text = survey->program->text;
    word_of(survey, at.block, at.index)->flags |= WORD_CONSTANT;
    if (number + HIGH_UNIT < text.start || number >= text.end + HIGH_UNIT ||
        (uop->dst == survey->isa->gp && spot_of(survey, at.block)->part->gp))
        return;
    bool is_high = uop->b == UOP_IMM && uop->imm % HIGH_UNIT == 0;
    bool is_taken = number % HIGH_UNIT && !is_high && !insn_transfers(&at.block->insns[at.index]);
    ARRAY_PUSH(*follower->found, (struct address){at, uop->dst, is_taken, number});
}

static void note_exit(const struct follower *follower, const struct state *state,
                      const struct uop *uop)
{
    const struct survey *survey = follower->survey;
    struct value value =
        state->of[uop->code == UOP_JUMP ? uop->a : survey->program->abi->number_register];
    struct spot *spot = spot_of(survey, state->block);
    spot->origin = value.origin;
    spot->constant = value.number & survey->isa->address_mask;
}

static void run_uop(const struct follower *follower, struct state *state, unsigned index,
                    const struct uop *uop)
{
    guest_addr gp = spot_of(follower->survey, state->block)->part->gp;
    if (follower->found && (uop->code == UOP_JUMP || uop->code == UOP_SYSCALL))
        note_exit(follower, state, uop);
    if (uop->dst >= UOP_REGS)
        return;
    struct value a = operand(state, uop, uop->a), b = operand(state, uop, uop->b), result = {0};
    if (uop->code <= UOP_LAST_PURE)
        result = compute(state, uop, gp);
    else if (uop->code == UOP_LOAD || uop->code == UOP_LOAD_SIGNED)
        result = load(follower, state, uop);
    bool is_copy = uop->b != UOP_IMM && passed_on(uop, &a, &b);
    if (follower->found && result.origin == ORIGIN_CONSTANT && uop->dst < INTEGER_REGISTERS &&
        !is_copy)
        note_constant(follower, (struct cursor){state->block, index}, uop, result.number);
    state->of[uop->dst] = result;
}

/* Compiled code always gives gp its procedure's value before it uses it. */
static void run_insns(const struct follower *follower, struct state *state, unsigned first,
                      unsigned end)
{
    const struct isa *isa = follower->survey->isa;
    const struct block *block = state->block;
    guest_addr gp = spot_of(follower->survey, block)->part->gp;
    for (unsigned i = first; i < end; i++) {
        struct uop uops[UOP_MAX];
        unsigned count = isa->lift(isa, &block->insns[i], block_address(block, i), uops);
        state->of[isa->zero] = constant(0);
        if (gp)
            state->of[isa->gp] = constant(gp);
        for (unsigned k = 0; k < count; k++)
            run_uop(follower, state, i, &uops[k]);
    }
}

static struct state entering(const struct survey *survey, struct state state, struct block *block)
{
    state.block = block;
    if (block_starts_procedure(block))
        state.of[survey->target->callee] = constant(block->start);
    return state;
}

static struct state fresh_state(const struct survey *survey, struct block *block)
{
    return entering(survey, (struct state){0}, block);
}

/* What a procedure opens by giving gp, or 0. */
static guest_addr gp_set_by(struct survey *survey, const struct part *part)
{
    struct state state = fresh_state(survey, part->region.blocks.items[0]);
    run_insns(&(struct follower){.survey = survey}, &state, 0, state.block->length);
    struct value gp = state.of[survey->isa->gp];
    struct span reach = {survey->program->got.start, survey->program->got.end + HIGH_UNIT};
    return gp.origin == ORIGIN_CONSTANT && reach.start && span_holds(reach, gp.number) ? gp.number
                                                                                       : 0;
}

/* Only a large program has several tables. Of any other, the value that most procedures set is that
 * of all; this is Boyer and Moore's vote. */
static void find_gps(struct survey *survey)
{
    struct span got = survey->program->got;
    guest_addr usual = got.end ? got.start + survey->target->gp_offset : 0;
    size_t lead = 0;
    ARRAY_EACH (part, survey->parts) {
        guest_addr gp = (*part)->gp = gp_set_by(survey, *part);
        usual = gp && !lead ? gp : usual;
        if (gp)
            lead = gp == usual ? lead + 1 : lead - 1;
    }
    ARRAY_EACH (part, survey->parts)
        (*part)->gp = got.end - got.start <= HIGH_UNIT ? usual : (*part)->gp;
}

static bool inherits(const struct survey *survey, const struct block *block)
{
    const struct spot *spot = spot_of(survey, block);
    return spot->predecessors + (spot->before != NULL) == 1 && !spot->callers &&
           !spot->part->is_open &&
           !(word_of(survey, block, 0)->flags & (WORD_TAKEN | WORD_PAD | WORD_FUNCTION));
}

typedef ARRAY(struct state) state_stack;

static void pass_to(const struct survey *survey, state_stack *stack, struct state state,
                    struct block *block)
{
    if (block && inherits(survey, block))
        ARRAY_PUSH(*stack, entering(survey, state, block));
}

static void follow_block(const struct follower *follower, state_stack *stack, struct state state)
{
    const struct survey *survey = follower->survey;
    struct block *block = state.block;
    run_insns(follower, &state, 0, block->length - 1);
    if (block->edges[0].annuls)
        pass_to(survey, stack, state, block->edges[0].to);
    run_insns(follower, &state, block->length - 1, block->length);
    for (unsigned i = block->edges[0].annuls; i < block->edge_count; i++)
        pass_to(survey, stack, state, block->edges[i].to);
    for (unsigned reg = 0; reg < INTEGER_REGISTERS; reg++)
        if (!(survey->target->preserved & register_bit(reg)))
            state.of[reg] = (struct value){0};
    pass_to(survey, stack, state, block->resume);
}

void survey_follow_constants(struct survey *survey)
{
    address_list found = {0};
    state_stack stack = {0};
    struct follower follower = {survey, program_section(survey->program, ".got.plt"), &found};
    find_gps(survey);
    ARRAY_EACH (block, survey->all.blocks) {
        if (!inherits(survey, *block))
            ARRAY_PUSH(stack, fresh_state(survey, *block));
        while (stack.count)
            follow_block(&follower, &stack, stack.items[--stack.count]);
    }
    ARRAY_EACH (address, found) {
        survey_flag(survey, address->value, address->is_taken ? WORD_TAKEN : 0);
        struct part *part = spot_of(survey, address->at.block)->part;
        part->takes_start |= address->value == survey->program->file.start;
        part->takes_end |= address->value == survey->program->text.end;
        survey_follow_pointer(survey, address->at, address->reg, address->value);
    }
    ARRAY_CLEAR(found);
    ARRAY_CLEAR(stack);
}
