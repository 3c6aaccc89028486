/* Host code for edges: their probes, and the way on to the next block.
 *
 * A guest's call is a host call and its return a host return, so the host predicts them. A return
 * must match the top frame. The stack is only a cache: it is emptied by a mismatch, and on leaving.
 */
#include "sim/engine/jit/jit.h"

struct value jit_target_of(const struct edge *edge)
{
    return edge->indirect ? (struct value){.kind = VALUE_PLACED, .place = x86_register(R11)}
                          : value_constant((int64_t)edge->target);
}

/* Probes. */

/* With an edge, all of `records`; without, those of the instruction. */
void jit_write_records(struct translation *t, const struct records *records,
                       const struct edge *edge)
{
    struct values *values = t->values;
    unsigned width = values->isa->word_bytes;
    int32_t size = 0;
    ARRAY_EACH (record, *records) {
        if (!edge && record->at != t->index)
            continue;
        if (!size)
            x86_op(values->x86, X86_LOAD, 8, RAX, CORE_FIELD(next_word));
        x86_store_immediate(values->x86, sizeof record->tag, x86_memory(RAX, size),
                            (int32_t)record->tag);
        size += sizeof record->tag;
        if (record->source == RECORD_TAG_ONLY)
            continue;
        struct value value = edge && record->source == RECORD_TARGET ? jit_target_of(edge)
                                                                     : values->of[record->source];
        values_copy_out(values, x86_memory(RAX, size), value, width, RCX);
        size += (int32_t)width;
    }
    if (size) {
        x86_alu_immediate(values->x86, ALU_ADD, 8, x86_register(RAX), size);
        x86_op(values->x86, X86_STORE, 8, RAX, CORE_FIELD(next_word));
    }
}

static void increment(struct x86 *x86, uint64_t *counter)
{
    bool is_near = x86_reaches(x86, counter);
    if (!is_near)
        x86_set(x86, RAX, (uintptr_t)counter);
    x86_alu_immediate(x86, ALU_ADD, 8, is_near ? x86_absolute(counter) : x86_memory(RAX, 0), 1);
}

static bool has_probes(const struct translation *t, const struct edge *edge)
{
    return edge->from->counted || !edge->in_tree || edge->records.count || edge->site ||
           jit_edge_has_taps(t, edge);
}

/* Afterwards the sign flag says whether the fuel has run out, if the edge takes any. */
static void write_probes(struct translation *t, struct edge *edge, bool logs_crossing)
{
    struct x86 *x86 = t->values->x86;
    if (edge->from->counted)
        increment(x86, &edge->from->count);
    if (!edge->in_tree)
        increment(x86, &edge->count);
    jit_write_records(t, &edge->records, edge);
    jit_write_edge_taps(t, edge);
    if (edge->advance)
        x86_alu_immediate(x86, ALU_SUB, 4, CORE_FIELD(clock.fuel), edge->advance);
    if (edge->site && logs_crossing)
        jit_write_crossing(t, edge);
}

/* Ways on. A stub that an edge needs is written first, since the edge may be cold code itself. */

struct way {
    struct edge *edge;
    const uint8_t *out_of_fuel; /* NULL if the edge takes none */
    const uint8_t *unlinked;    /* NULL if it needs no link */
};

static struct way prepare_way(struct translation *t, struct edge *edge)
{
    struct way way = {.edge = edge};
    if (edge->advance > 0)
        way.out_of_fuel = jit_write_departure(
            t->jit, (struct departure){.edge = edge, .kind = DEPART_OUT_OF_FUEL});
    if (!(edge->to && t->is_whole) && !edge->indirect)
        way.unlinked = jit_write_departure(
            t->jit, (struct departure){.address = edge->target, .kind = DEPART_TO_ADDRESS});
    return way;
}

static void aim(struct translation *t, uint8_t *jump, const struct way *way)
{
    if (!way->unlinked)
        ARRAY_PUSH(t->inner_jumps, (struct inner_jump){jump, way->edge->to});
    else
        jit_cache_link(t->jit,
                       (struct link){jump, way->unlinked, .from = t->block->start, .code = t->code},
                       way->edge->target);
}

static bool runs_on_into(const struct translation *t, const struct block *block)
{
    return block && block == t->following && t->values->x86 == &t->jit->hot;
}

static void test_fuel(struct translation *t, const struct way *way)
{
    if (way->out_of_fuel)
        x86_jump(t->values->x86, CC_SIGN, way->out_of_fuel);
}

/* Returns the place that has the target's code. */
static struct x86_operand look_up_target(struct translation *t)
{
    struct x86 *x86 = t->values->x86;
    unsigned scale_bits = (unsigned)__builtin_ctz(sizeof(struct jit_target) / INSN_BYTES);
    x86_op(x86, X86_LOAD, 4, RAX, x86_register(R11));
    x86_alu_immediate(x86, ALU_AND, 4, x86_register(RAX), (JIT_TARGETS - 1) * INSN_BYTES);
    x86_op(x86, X86_LEA, 8, RCX, x86_absolute(t->jit->data->targets));
    x86_alu(x86, ALU_CMP, 8, R11,
            x86_indexed(RCX, RAX, scale_bits, offsetof(struct jit_target, pc)));
    x86_jump(x86, CC_NOT_EQUAL, t->jit->depart_to_target);
    return x86_indexed(RCX, RAX, scale_bits, offsetof(struct jit_target, code));
}

static void write_jump(struct translation *t, const struct way *way)
{
    struct x86 *x86 = t->values->x86;
    write_probes(t, way->edge, true);
    if (way->edge->indirect) {
        test_fuel(t, way);
        x86_jump_through(x86, look_up_target(t));
    } else if (runs_on_into(t, way->edge->to)) {
        test_fuel(t, way);
    } else {
        aim(t, x86_jump(x86, way->out_of_fuel ? CC_NO_SIGN : CC_ALWAYS, NULL), way);
        if (way->out_of_fuel)
            x86_jump(x86, CC_ALWAYS, way->out_of_fuel);
    }
}

/* A call is never cold code. */
static void write_call(struct translation *t, const struct way *way)
{
    struct x86 *x86 = t->values->x86;
    struct block *block = way->edge->from;
    write_probes(t, way->edge, true);
    test_fuel(t, way);
    if (t->jit->core->stack_only)
        x86_push(x86, x86_register(RAX));
    x86_set(x86, RAX, block_end(block));
    x86_push(x86, x86_register(RAX));
    if (way->edge->indirect)
        x86_call_through(x86, look_up_target(t));
    else
        aim(t, x86_call(x86, NULL), way);

    struct edge back = {.to = block->resume, .target = block_end(block)};
    struct way resume = prepare_way(t, &back);
    if (!runs_on_into(t, back.to))
        aim(t, x86_jump(x86, CC_ALWAYS, NULL), &resume);
}

/* When only the stack is wanted, a return takes its call back out of the log, with all that came
 * between. So the log holds just the calls that are still open. */
static void write_return(struct translation *t, const struct way *way)
{
    struct jit *jit = t->jit;
    bool stack_only = jit->core->stack_only;
    x86_alu(&jit->hot, ALU_CMP, 8, R11,
            x86_memory(RSP, offsetof(struct jit_frame, return_address)));
    x86_jump(&jit->hot, CC_NOT_EQUAL, jit->cold.next);
    t->values->x86 = &jit->cold;
    x86_op(&jit->cold, X86_LOAD, 8, RSP, x86_absolute(&jit->data->empty_stack));
    write_jump(t, way);
    t->values->x86 = &jit->hot;

    if (stack_only) {
        x86_op(&jit->hot, X86_LOAD, 8, RAX, x86_memory(RSP, offsetof(struct jit_frame, crossing)));
        x86_op(&jit->hot, X86_STORE, 8, RAX, CORE_FIELD(next_crossing));
    }
    write_probes(t, way->edge, !stack_only);
    test_fuel(t, way);
    x86_return(&jit->hot, sizeof(guest_addr) + (stack_only ? sizeof(struct crossing *) : 0));
}

void jit_write_edge(struct translation *t, struct edge *edge)
{
    struct way way = prepare_way(t, edge);
    assert(edge->site || !t->jit->core->stack_only || !edge_is_call(edge));
    if (edge_is_call(edge))
        write_call(t, &way);
    else if (edge->indirect && edge->from->branch->flow == FLOW_RETURN)
        write_return(t, &way);
    else
        write_jump(t, &way);
}

void jit_write_side_edge(struct translation *t, struct edge *edge, enum x86_condition condition)
{
    struct jit *jit = t->jit;
    bool is_loop = edge->taken && edge->target <= edge->from->start;
    if (edge_is_call(edge) || (is_loop && has_probes(t, edge))) {
        struct block *following = t->following;
        uint8_t *past = x86_jump(&jit->hot, condition ^ 1, NULL);
        t->following = NULL;
        jit_write_edge(t, edge);
        t->following = following;
        x86_patch(past, jit->hot.next);
        return;
    }
    struct way way = prepare_way(t, edge);
    if (!has_probes(t, edge)) {
        aim(t, x86_jump(&jit->hot, condition, NULL), &way);
        return;
    }
    x86_jump(&jit->hot, condition, jit->cold.next);
    t->values->x86 = &jit->cold;
    write_jump(t, &way);
    t->values->x86 = &jit->hot;
}
