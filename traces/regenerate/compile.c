/* Compiles a block's definition to steps. The file says which registers are recorded and which are
 * live on each edge; the slice between them is found here, by going backward through the micro-ops
 * and keeping those that an address or a live register depends on. */
#include "traces/regenerate/code.h"

#include <string.h>

struct capture {
    uint8_t source, at;
};

struct captures {
    struct capture items[BLOCK_MAX_RECORDS];
    unsigned count;
};

struct compiler {
    const struct isa *isa;
    struct traced_block *block; /* without its steps */
    unsigned body_length;       /* the instructions that every way runs */
    size_t way_ends[2];         /* how many steps there were once each way had added its own */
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
            way->control_words = (uint8_t)record_words(compiler->isa, tag);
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
            next->code |= STEP_TAKE;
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
    const struct span *whole = &block->whole;
    unsigned flags = (unsigned)reader_below(in, EDGE_FLAGS);
    bool annuls = flags & EDGE_ANNULS, tested = flags & EDGE_TESTED;
    if ((annuls && (index || whole->length < 2)) || compiler->way_ends[tested]) {
        in->failed = true;
        return;
    }
    compiler->body_length -= annuls;

    struct span *span = &block->spans[tested];
    *span = span_part(whole, 0, whole->length - annuls);
    span->number = 2 * whole->number + tested;
    span->taken = flags & EDGE_TAKEN;
    span->indirect = flags & EDGE_INDIRECT;
    span->leaves = flags & (EDGE_LEAVES | EDGE_INDIRECT);
    for (unsigned i = span->length; i--;)
        if (insn_transfers(&whole->insns[i]))
            span->branch = &whole->insns[i];
    if (!span->indirect)
        span->target =
            whole->start + (guest_addr)whole->length * INSN_BYTES + (uint64_t)reader_signed(in);
    struct way *way = &block->ways[tested];
    *way = (struct way){.target = span->target,
                        .length = (uint8_t)span->length,
                        .leaves = span->leaves,
                        .indirect = span->indirect};

    struct liveness own = {0};
    register_set live_out = (register_set)reader_number(in);
    for (unsigned i = 0; i < SLICE_REGISTERS; i++)
        own.of[i] = live_out & register_bit(i);
    struct captures captures;
    take_records(compiler, &captures, way);
    if (tested)
        block->test_tag = take_tag(compiler);
    in->failed |= (span->indirect && way->control_words < 2) || (span->taken && !span->branch) ||
                  span->target == BLOCK_REPLACED;

    ARRAY_PUSH(compiler->steps, (struct step){.code = STEP_END});
    slice_captures(compiler, &captures, whole->length, &own);
    if (span->length > compiler->body_length)
        slice_insn(compiler, compiler->body_length, &own);
    compiler->way_ends[tested] = compiler->steps.count;
    for (unsigned i = 0; i < UOP_REGS; i++)
        live->of[i] |= own.of[i];
}

static void take_insns(struct compiler *compiler, size_t image_count)
{
    struct reader *in = &compiler->in;
    struct span *whole = &compiler->block->whole;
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

static bool compile(struct compiler *compiler, size_t image_count)
{
    struct traced_block *block = compiler->block;
    struct reader *in = &compiler->in;
    take_insns(compiler, image_count);
    struct captures captures;
    take_records(compiler, &captures, NULL);
    unsigned edge_count = (unsigned)reader_below(in, COUNT_OF(block->ways) + 1);
    block->full_length = edge_count ? block->whole.length : UINT_MAX;
    block->branches = edge_count == 2;
    compiler->body_length = block->whole.length;
    struct liveness live = {0};
    for (unsigned i = 0; i < edge_count && !in->failed; i++)
        compile_way(compiler, i, &live);
    if (in->failed || (edge_count && !compiler->way_ends[false]))
        return false;
    if (edge_count == 1) {
        block->ways[true] = block->ways[false];
        block->spans[true] = block->spans[false];
        block->spans[true].number++;
        compiler->way_ends[true] = compiler->way_ends[false];
    }

    ARRAY_PUSH(compiler->steps, (struct step){.code = STEP_END});
    for (unsigned at = compiler->body_length; at--;) {
        slice_insn(compiler, at, &live);
        slice_captures(compiler, &captures, at, &live);
    }
    for (unsigned i = 0; edge_count && i < COUNT_OF(block->ways); i++)
        if (compiler->steps.items[compiler->way_ends[i] - 1].code != STEP_END)
            block->ways[i].steps = (uint16_t)(compiler->steps.count - compiler->way_ends[i]);
    return !captures.count;
}

struct traced_block *traced_block_create(const struct trace *trace, guest_addr start, size_t number,
                                         struct reader definition)
{
    struct traced_block head = {.start = start, .whole = {.start = start, .number = number}};
    struct compiler compiler = {trace->isa, &head, .in = definition};
    struct traced_block *block = NULL;
    if (compile(&compiler, trace->image_count)) {
        size_t count = compiler.steps.count;
        head.allocation =
            alloc_resize(NULL, CACHE_LINE + sizeof head + count * sizeof(struct step), 1);
        block = (void *)(head.allocation + CACHE_LINE - (uintptr_t)head.allocation % CACHE_LINE);
        memcpy(block, &head, sizeof head);
        for (size_t i = 0; i < count; i++)
            block->steps[i] = compiler.steps.items[count - 1 - i];
    } else {
        free((void *)head.whole.insns);
    }
    ARRAY_CLEAR(compiler.steps);
    return block;
}

void traced_block_destroy(struct traced_block *block)
{
    free((void *)block->whole.insns);
    free(block->allocation);
}
