/* Compiles a block's definition to steps. The file says which registers are recorded and which are
 * live on each edge; the slice between them is found here, by going backward through the micro-ops
 * and keeping those that an address or a live register depends on. */
#include "traces/regenerate/code.h"

struct capture {
    uint8_t source, at;
};

struct captures {
    struct capture items[BLOCK_MAX_RECORDS];
    unsigned count;
};

struct compiler {
    const struct isa *isa;
    struct traced_block *block;
    struct reader in;
    uint32_t previous_tag;
    ARRAY(struct step) steps; /* last first */
};

struct liveness {
    bool of[UOP_NONE + 1];
};

static uint32_t take_tag(struct compiler *compiler)
{
    compiler->previous_tag = (compiler->previous_tag >> TAG_KIND_BITS << TAG_KIND_BITS) +
                             (uint32_t)reader_signed(&compiler->in);
    return compiler->previous_tag;
}

/* Only an edge has a way, and may end with a record that is no register's. */
static void take_records(struct compiler *compiler, struct captures *captures, struct way *way)
{
    struct reader *in = &compiler->in;
    unsigned length = compiler->block->whole.length;
    captures->count = 0;
    for (size_t left = reader_below(in, BLOCK_MAX_RECORDS + 1); left--;) {
        uint32_t tag = take_tag(compiler);
        if (tag_kind(tag) == TAG_REGISTER) {
            struct capture *capture = &captures->items[captures->count++];
            capture->source = (uint8_t)reader_below(in, SLICE_REGISTERS);
            capture->at = (uint8_t)(way ? length : reader_below(in, length));
        } else if (way && !left) {
            way->control_words = 1 + (tag_has_value(tag) ? log_value_words(compiler->isa) : 0);
        } else {
            in->failed = true;
        }
    }
}

static struct step step_of(const struct uop *uop, unsigned at)
{
    struct step step = {STEP_EVALUATE, (uint8_t)at, uop->code, (uint8_t)(64 - 8 * uop->size),
                        uop->dst,      uop->a,      uop->b,    uop->c,
                        uop->imm};
    bool immediate = uop->b == UOP_IMM;
    if (uop->code == UOP_MOV && immediate) {
        step.code = STEP_CONSTANT;
        step.imm = (int64_t)uop_evaluate(UOP_MOV, uop->size, 0, (uint64_t)uop->imm, 0);
    } else if (uop->code == UOP_MOV) {
        step.code = STEP_ADD_IMM;
        step.a = uop->b;
        step.imm = 0;
    } else if (uop->code == UOP_ADD) {
        step.code = immediate ? STEP_ADD_IMM : STEP_ADD;
    } else if (uop->code == UOP_SHL && immediate) {
        step.code = STEP_SHIFT_IMM;
        step.imm &= 8 * uop->size - 1;
    }
    return step;
}

static void slice_insn(struct compiler *compiler, unsigned at, struct liveness *live)
{
    const struct span *whole = &compiler->block->whole;
    struct uop uops[UOP_MAX];
    unsigned count = compiler->isa->lift(compiler->isa, &whole->insns[at],
                                         whole->start + (guest_addr)at * INSN_BYTES, uops);
    while (count--) {
        const struct uop *uop = &uops[count];
        bool needed = uop->dst < UOP_REGS && live->of[uop->dst];
        live->of[uop->dst] = false;
        if (uop->code <= UOP_LAST_PURE && needed) {
            ARRAY_PUSH(compiler->steps, step_of(uop, at));
            live->of[uop->a] = live->of[uop->b] = live->of[uop->c] = true;
        } else if (uop->code >= UOP_LOAD && uop->code <= UOP_STORE_CONDITIONAL) {
            ARRAY_PUSH(compiler->steps,
                       (struct step){STEP_ADDRESS, (uint8_t)at, .a = uop->a, .imm = uop->imm});
            live->of[uop->a] = true;
        }
    }
}

/* Takes those at `at` off the end of the list. */
static void slice_captures(struct compiler *compiler, struct captures *captures, unsigned at,
                           struct liveness *live)
{
    while (captures->count && captures->items[captures->count - 1].at == at) {
        uint8_t source = captures->items[--captures->count].source;
        struct step *next = &compiler->steps.items[compiler->steps.count - 1];
        live->of[source] = false;
        if (next->code == STEP_ADDRESS && next->at == at && next->a == source) {
            next->code = STEP_TAKE_ADDRESS;
            next->dst = source;
        } else {
            ARRAY_PUSH(compiler->steps, (struct step){STEP_TAKE, (uint8_t)at, .dst = source});
        }
    }
}

/* Reads an edge and adds its steps. `live` gains what they need of the block's body. */
static void compile_way(struct compiler *compiler, unsigned index, struct liveness *live)
{
    struct traced_block *block = compiler->block;
    struct reader *in = &compiler->in;
    struct way *way = &block->ways[index];
    const struct span *whole = &block->whole;

    unsigned flags = (unsigned)reader_below(in, EDGE_FLAGS);
    bool annuls = flags & EDGE_ANNULS;
    if (annuls && (index || whole->length < 2)) {
        in->failed = true;
        return;
    }
    block->body_length -= annuls;
    way->span = span_part(whole, 0, whole->length - annuls);
    way->span.number = 2 * block->number + index;
    way->span.crosses = true;
    way->span.taken = flags & EDGE_TAKEN;
    way->span.indirect = flags & EDGE_INDIRECT;
    way->span.leaves = flags & (EDGE_LEAVES | EDGE_INDIRECT);
    for (unsigned i = whole->length; i--;)
        if (insn_transfers(&whole->insns[i]))
            way->span.branch = &whole->insns[i];
    if (!way->span.indirect)
        way->span.target =
            whole->start + (guest_addr)whole->length * INSN_BYTES + (uint64_t)reader_signed(in);

    struct liveness own = {0};
    register_set live_out = (register_set)reader_number(in);
    for (unsigned i = 0; i < SLICE_REGISTERS; i++)
        own.of[i] = live_out & register_bit(i);
    struct captures captures;
    take_records(compiler, &captures, way);
    if (flags & EDGE_TESTED) {
        block->test_tag = take_tag(compiler);
        block->choices[true] = way;
    } else {
        block->choices[false] = way;
    }
    in->failed |=
        (way->span.indirect && way->control_words < 2) || (way->span.taken && !way->span.branch);

    ARRAY_PUSH(compiler->steps, (struct step){STEP_END});
    slice_captures(compiler, &captures, whole->length, &own);
    if (way->span.length > block->body_length)
        slice_insn(compiler, block->body_length, &own);
    for (unsigned i = 0; i < UOP_REGS; i++)
        live->of[i] |= own.of[i];
}

static void take_insns(struct compiler *compiler, size_t image_count)
{
    struct reader *in = &compiler->in;
    struct span *whole = &compiler->block->whole;
    whole->start = compiler->block->start;
    whole->image = (unsigned)reader_below(in, image_count);
    whole->bias = reader_number(in);
    whole->length = (unsigned)reader_below(in, BLOCK_MAX_INSNS + 1);
    struct insn *insns = alloc_zeroed(whole->length, sizeof *insns);
    whole->insns = insns;
    const uint8_t *words = reader_take(in, (size_t)whole->length * INSN_BYTES);
    for (size_t i = 0; words && i < whole->length; i++)
        compiler->isa->decode(compiler->isa,
                              (uint32_t)bytes_load(words + i * INSN_BYTES, INSN_BYTES, false),
                              whole->start + i * INSN_BYTES, &insns[i]);
    in->failed |= !whole->length;
}

bool code_compile(struct code *code, struct traced_block *block)
{
    struct compiler compiler = {code->trace->isa, block, .in = reader_of(&block->definition)};
    struct reader *in = &compiler.in;
    take_insns(&compiler, code->trace->image_count);
    struct captures captures;
    take_records(&compiler, &captures, NULL);
    unsigned edge_count = (unsigned)reader_below(in, COUNT_OF(block->ways) + 1);

    block->body_length = block->whole.length;
    struct liveness live = {0};
    size_t way_ends[2] = {0};
    for (unsigned i = 0; i < edge_count && !in->failed; i++) {
        compile_way(&compiler, i, &live);
        way_ends[i] = compiler.steps.count;
    }
    if (edge_count == 1)
        block->choices[true] = block->choices[false];
    if (in->failed || (edge_count && !(block->choices[true] && block->choices[false]))) {
        ARRAY_CLEAR(compiler.steps);
        return false;
    }

    ARRAY_PUSH(compiler.steps, (struct step){STEP_END});
    for (unsigned at = block->body_length; at--;) {
        slice_insn(&compiler, at, &live);
        slice_captures(&compiler, &captures, at, &live);
    }
    size_t count = compiler.steps.count;
    block->steps = alloc_zeroed(count, sizeof *block->steps);
    for (size_t i = 0; i < count; i++)
        block->steps[i] = compiler.steps.items[count - 1 - i];
    ARRAY_CLEAR(compiler.steps);
    for (unsigned i = 0; i < edge_count; i++) {
        const struct step *steps = block->steps + count - way_ends[i];
        block->ways[i].steps = steps->code == STEP_END ? NULL : steps;
    }
    if (edge_count)
        block->full_length = block->whole.length;
    return !captures.count;
}
