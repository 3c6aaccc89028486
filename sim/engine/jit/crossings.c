/* Host code for edges that have a site: a crossing is logged, or takes one of the shortcuts of
 * sim/shortcuts.h. A stub for each kind of crossing does the latter, which keeps translations
 * small. It gets the site in RAX, the target in R11, and a call's return address in RDX. */
#include "sim/engine/jit/jit.h"

#define LENT(field) x86_absolute(&jit->data->shortcuts.field)
#define FRAME(base, index, field) \
    x86_memory(base,              \
               (index) * (int64_t)sizeof(struct open_call) + offsetof(struct open_call, field))
#define SHORTCUT(field) x86_memory(RCX, offsetof(struct shortcut, field))

/* Leaves the flags alone, and the log's earlier end in RAX. A 32-bit guest's addresses are written
 * as halves, since the reader masks them. */
static void write_log(struct jit *jit, struct value site, struct value target, bool with_fuel)
{
    struct values *values = &jit->values;
    struct x86 *x86 = values->x86;
    unsigned width = values->isa->word_bytes;
    x86_op(x86, X86_LOAD, 8, RAX, CORE_FIELD(next_crossing));
    values_copy_out(values, x86_memory(RAX, offsetof(struct crossing, site)), site, 8, RCX);
    values_copy_out(values, x86_memory(RAX, offsetof(struct crossing, target)), target, width, RCX);
    values_copy_out(values, x86_memory(RAX, offsetof(struct crossing, sp)),
                    values->of[values->isa->sp], width, RCX);
    if (with_fuel) {
        x86_op(x86, X86_LOAD, 4, RCX, CORE_FIELD(clock.fuel));
        x86_op(x86, X86_STORE, 4, RCX, x86_memory(RAX, offsetof(struct crossing, fuel)));
    }
    x86_op(x86, X86_LEA, 8, RCX, x86_memory(RAX, sizeof(struct crossing)));
    x86_op(x86, X86_STORE, 8, RCX, CORE_FIELD(next_crossing));
}

static const uint8_t *stub_for_jump(const struct jit *jit, const struct edge *edge)
{
    bool looks_local = edge->indirect && !(edge->from->branch->flags & INSN_TAIL_CALL);
    return looks_local ? jit->cross_local_jump : jit->cross_tail_call;
}

void jit_write_crossing(struct translation *t, const struct edge *edge)
{
    struct jit *jit = t->jit;
    struct x86 *x86 = t->values->x86;
    if (!jit->core->shortcuts) {
        write_log(jit, value_constant((intptr_t)edge->site), jit_target_of(edge),
                  !jit->core->stack_only);
        return;
    }
    enum insn_flow flow = edge->taken ? edge->from->branch->flow : FLOW_JUMP;
    if (x86_reaches(x86, edge->site))
        x86_op(x86, X86_LEA, 8, RAX, x86_absolute(edge->site));
    else
        x86_set(x86, RAX, (uintptr_t)edge->site);
    if (!edge->indirect)
        x86_set(x86, R11, edge->target);
    if (flow == FLOW_CALL)
        x86_set(x86, RDX, block_end(edge->from));
    x86_call(x86, flow == FLOW_CALL     ? jit->cross_call
                  : flow == FLOW_RETURN ? jit->cross_return
                                        : stub_for_jump(jit, edge));
}

/* The stubs. Each changes nothing until it is sure of its shortcut. */

static void write_end(struct x86 *x86)
{
    x86_alu_immediate(x86, ALU_CMP, 4, CORE_FIELD(clock.fuel), 0);
    x86_return(x86, 0);
}

/* The keeper does no floating-point arithmetic, so the guest's rounding may stay. */
static uint64_t follow_logged(struct jit *jit)
{
    struct core *core = jit->core;
    struct shortcut_keeper *keeper = core->shortcuts;
    const struct crossing *crossing = --core->next_crossing;
    uint64_t origin = core->clock.origin, mask = core->isa->address_mask;
    keeper->take_back(keeper, &jit->data->shortcuts, origin);
    keeper->follow(keeper, crossing->site, crossing->target & mask, crossing->sp & mask,
                   origin - (uint64_t)crossing->fuel);
    keeper->lend(keeper, &jit->data->shortcuts, origin);
    return 0;
}

static struct value in_register(unsigned reg)
{
    return (struct value){.kind = VALUE_PLACED, .place = x86_register(reg)};
}

static const uint8_t *write_long_way(struct jit *jit)
{
    struct x86 *x86 = &jit->hot;
    const uint8_t *code = x86->next;
    x86_op(x86, X86_LOAD, 8, RDX, x86_register(RAX));
    write_log(jit, in_register(RDX), in_register(R11), true);
    x86_test_immediate(x86, 1, LENT(follows_log), true);
    uint8_t *past = x86_jump(x86, CC_EQUAL, NULL);
    jit_write_helper_call(jit, follow_logged);
    x86_patch(past, x86->next);
    write_end(x86);
    return code;
}

static void write_follow_link(struct jit *jit, struct x86_operand link)
{
    x86_op(&jit->hot, X86_LOAD, 4, RCX, link);
    x86_alu(&jit->hot, ALU_ADD, 8, RCX, LENT(table));
}

static void write_load_from(struct jit *jit, bool from_context)
{
    if (!from_context) {
        x86_set(&jit->hot, RDX, SHORTCUT_ANYWHERE);
        return;
    }
    x86_op(&jit->hot, X86_LOAD, 4, RDX, LENT(context.number));
    x86_alu(&jit->hot, ALU_ADD, 8, RDX, LENT(first_key));
}

/* Whether RCX is the shortcut from RDX. */
static void write_compare(struct x86 *x86, const uint8_t *if_not)
{
    x86_alu(x86, ALU_CMP, 8, RAX, SHORTCUT(site));
    x86_jump(x86, CC_NOT_EQUAL, if_not);
    x86_alu(x86, ALU_CMP, 8, R11, SHORTCUT(target));
    x86_jump(x86, CC_NOT_EQUAL, if_not);
    x86_alu(x86, ALU_CMP, 8, RDX, SHORTCUT(from));
    x86_jump(x86, CC_NOT_EQUAL, if_not);
}

/* Returns the start of code that finds the shortcut in its bucket, and runs on with it in RCX. */
static const uint8_t *write_search(struct jit *jit, bool from_context, const uint8_t *absent)
{
    struct x86 *x86 = &jit->hot;
    const uint8_t *try_other = x86->next;
    x86_alu_immediate(x86, ALU_CMP, 4, SHORTCUT(other), 0);
    x86_jump(x86, CC_EQUAL, absent);
    write_follow_link(jit, SHORTCUT(other));
    uint8_t *to_compare = x86_jump(x86, CC_ALWAYS, NULL);

    const uint8_t *start = x86->next;
    struct x86_operand golden = x86_absolute(&jit->data->golden);
    x86_op(x86, X86_LOAD, 8, RCX, x86_register(R11));
    x86_shift(x86, SHIFT_SHL, 8, RCX, SHORTCUT_TARGET_SHIFT);
    x86_alu(x86, ALU_ADD, 8, RCX, x86_register(RAX));
    if (from_context) {
        x86_op(x86, X86_IMUL, 8, RDX, golden);
        x86_alu(x86, ALU_ADD, 8, RCX, x86_register(RDX));
    }
    x86_op(x86, X86_IMUL, 8, RCX, golden);
    x86_shift(x86, SHIFT_SHR, 8, RCX, 64 - SHORTCUT_BUCKET_BITS);
    x86_op(x86, X86_LOAD, 8, RDX, LENT(buckets));
    write_follow_link(jit, x86_indexed(RDX, RCX, (unsigned)__builtin_ctz(sizeof(uint32_t)), 0));
    write_load_from(jit, from_context);
    x86_patch(to_compare, x86->next);
    write_compare(x86, try_other);
    return start;
}

/* What is done when the guess is wrong. It is written first, and ends with `back`. */
struct second_try {
    const uint8_t *start;
    uint8_t *back;
};

static struct second_try write_second_try(struct jit *jit, const uint8_t *long_way)
{
    struct x86 *x86 = &jit->hot;
    const uint8_t *start = write_search(jit, true, long_way);
    x86_op(x86, X86_LOAD, 8, RDX, LENT(latest));
    x86_op(x86, X86_LOAD, 8, RAX, x86_register(RCX));
    x86_alu(x86, ALU_SUB, 8, RAX, LENT(table));
    x86_op(x86, X86_STORE, 4, RAX, x86_memory(RDX, offsetof(struct shortcut, successor)));
    return (struct second_try){start, x86_jump(x86, CC_ALWAYS, NULL)};
}

/* Puts the shortcut from the context in RCX. RAX is free after that. */
static void write_find(struct jit *jit, struct second_try second_try)
{
    x86_op(&jit->hot, X86_LOAD, 8, RCX, LENT(latest));
    write_follow_link(jit, SHORTCUT(successor));
    write_load_from(jit, true);
    write_compare(&jit->hot, second_try.start);
    x86_patch(second_try.back, jit->hot.next);
}

/* The last test, and the first changes. */
static void write_charge(struct jit *jit, const uint8_t *give_up)
{
    struct x86 *x86 = &jit->hot;
    x86_op(x86, X86_MOVSXD, 8, RDX, CORE_FIELD(clock.fuel));
    x86_alu(x86, ALU_CMP, 8, RDX, LENT(due));
    x86_jump(x86, CC_LESS, give_up);
    x86_op(x86, X86_LOAD, 8, RAX, LENT(charged));
    x86_op(x86, X86_STORE, 8, RDX, LENT(charged));
    x86_alu(x86, ALU_SUB, 8, RAX, x86_register(RDX));
    x86_alu_to(x86, ALU_ADD, 8, SHORTCUT(time), RAX);
    x86_alu_immediate(x86, ALU_ADD, 8, SHORTCUT(count), 1);
    x86_op(x86, X86_STORE, 8, RCX, LENT(latest));
    x86_op(x86, X86_LOAD, 4, RAX, SHORTCUT(successor));
    x86_alu(x86, ALU_ADD, 8, RAX, LENT(table));
    x86_op(x86, X86_PREFETCH, 4, PREFETCH_NEAREST, x86_memory(RAX, 0));
}

static void write_copy(struct x86 *x86, struct x86_operand to, struct x86_operand from)
{
    x86_op(x86, X86_LOAD, 8, RDX, from);
    x86_op(x86, X86_STORE, 8, RDX, to);
}

static void write_load_sp(struct jit *jit)
{
    const struct isa *isa = jit->values.isa;
    values_load(&jit->values, RDX, jit->values.of[isa->sp], isa->word_bytes);
}

/* Where the stubs go without a shortcut, and with one in RCX that does not apply. */
struct ways_out {
    const uint8_t *long_way, *give_up;
};

/* The frame above the top is free, so it is filled in first. */
static void write_call(struct jit *jit, struct ways_out out)
{
    struct x86 *x86 = &jit->hot;
    struct second_try second_try = write_second_try(jit, out.long_way);
    jit->cross_call = x86->next;
    x86_op(x86, X86_LOAD, 8, RCX, LENT(top));
    x86_alu(x86, ALU_CMP, 8, RCX, LENT(last));
    x86_jump(x86, CC_NOT_BELOW, out.long_way);
    x86_op(x86, X86_STORE, 8, RAX, FRAME(RCX, 1, site));
    x86_op(x86, X86_STORE, 8, R11, FRAME(RCX, 1, target));
    x86_op(x86, X86_STORE, 8, RDX, FRAME(RCX, 1, return_address));
    write_load_sp(jit);
    x86_op(x86, X86_STORE, 8, RDX, FRAME(RCX, 1, sp));
    write_copy(x86, FRAME(RCX, 1, context), LENT(context));
    write_find(jit, second_try);
    write_charge(jit, out.give_up);
    x86_alu_immediate(x86, ALU_ADD, 8, LENT(top), sizeof(struct open_call));
    write_copy(x86, LENT(context), SHORTCUT(to));
    write_end(x86);
}

static void write_return(struct jit *jit, struct ways_out out)
{
    struct x86 *x86 = &jit->hot;
    struct second_try second_try = write_second_try(jit, out.long_way);
    jit->cross_return = x86->next;
    x86_op(x86, X86_LOAD, 8, RCX, LENT(top));
    x86_alu(x86, ALU_CMP, 8, R11, FRAME(RCX, 0, return_address));
    x86_jump(x86, CC_NOT_EQUAL, out.long_way);
    write_find(jit, second_try);
    write_charge(jit, out.give_up);
    x86_op(x86, X86_LOAD, 8, RCX, LENT(top));
    write_copy(x86, LENT(context), FRAME(RCX, 0, context));
    x86_alu_immediate(x86, ALU_SUB, 8, LENT(top), sizeof(struct open_call));
    write_end(x86);
}

/* The tests are those of is_tail_call_plain. */
static const uint8_t *write_tail_call(struct jit *jit, struct ways_out out)
{
    struct x86 *x86 = &jit->hot;
    struct second_try second_try = write_second_try(jit, out.long_way);
    const uint8_t *start = x86->next;
    write_find(jit, second_try);
    x86_op(x86, X86_LOAD, 8, RAX, LENT(top));
    x86_op(x86, X86_LOAD, 8, RDX, FRAME(RAX, 0, target));
    x86_alu(x86, ALU_CMP, 8, RDX, SHORTCUT(frame_target));
    x86_jump(x86, CC_NOT_EQUAL, out.give_up);
    x86_alu(x86, ALU_CMP, 8, R11, FRAME(RAX, 0, return_address));
    x86_jump(x86, CC_EQUAL, out.give_up);
    write_load_sp(jit);
    x86_alu(x86, ALU_CMP, 8, RDX, FRAME(RAX, -1, sp));
    x86_jump(x86, CC_EQUAL, out.give_up);
    write_charge(jit, out.give_up);
    write_copy(x86, LENT(context), SHORTCUT(to));
    write_end(x86);
    return start;
}

static const uint8_t *write_local_jump(struct jit *jit, const uint8_t *absent)
{
    const uint8_t *start = write_search(jit, false, absent);
    x86_alu_immediate(&jit->hot, ALU_ADD, 8, SHORTCUT(count), 1);
    write_end(&jit->hot);
    return start;
}

void jit_write_crossing_stubs(struct jit *jit)
{
    jit->data->golden = MAP_GOLDEN;
    struct ways_out out = {.give_up = jit->hot.next}; /* runs on into the long way */
    x86_op(&jit->hot, X86_LOAD, 8, RAX, SHORTCUT(site));
    out.long_way = write_long_way(jit);
    write_call(jit, out);
    write_return(jit, out);
    /* A jump may be of either kind. The likelier is tried first. */
    jit->cross_local_jump = write_local_jump(jit, write_tail_call(jit, out));
    out.long_way = write_local_jump(jit, out.long_way);
    jit->cross_tail_call = write_tail_call(jit, out);
}
