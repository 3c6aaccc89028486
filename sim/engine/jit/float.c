/* Host code for floating point. The ordinary case of isa/float_form.h runs on the host's unit,
 * where IEEE 754 fixes the result. Every other case calls the ISA's own arithmetic. So NaNs,
 * subnormals, traps and flags follow the guest's rules by construction.
 *
 * Usually the host rounds as the operation wants, and the guest's inexact flag is set already. If
 * not, the operation is *watched*: MXCSR is loaded before it, and read after it.
 *
 * An ordinary operation can change only the cause bits, and hardly any program reads those. So it
 * just leaves its operands behind, and is done again in software if they are wanted. */
#include "sim/engine/jit/jit.h"

#ifdef __x86_64__
#include <xmmintrin.h>
#define set_host_mode _mm_setcsr
#else
#define set_host_mode(mode) ((void)(mode))
#endif

/* The operands stay in the first three XMM registers, and the work is done on copies. */
enum { WORK = FLOAT_OPERANDS, MOST_SLOW_JUMPS = 16 };
enum { MXCSR_DEFAULT = 0x1f80, MXCSR_INEXACT = 0x20, MXCSR_ROUNDING_SHIFT = 13 };

struct job {
    struct translation *t;
    struct x86 *hot, *cold;
    struct float_form form;
    bool may_be_watched;
    uint8_t *slow_jumps[MOST_SLOW_JUMPS];
    unsigned slow_jump_count;
};

/* While the guest runs. */

/* The bit of `float_permits` that lets such an operation run on the host, unwatched. */
static uint32_t permit_for(unsigned rounding, bool notes_inexact)
{
    return 1U << (2 * rounding + notes_inexact);
}

static uint32_t permit_to_watch(bool notes_inexact)
{
    return permit_for(FORM_DYNAMIC_ROUNDING + 1, notes_inexact);
}

static void read_mode(struct jit *jit)
{
    struct jit_data *data = jit->data;
    uint64_t status = jit->core->cpu.regs[jit->core->isa->float_status];
    struct float_mode mode = jit->core->isa->float_mode(status);
    uint32_t plain = 0, noting = 0;
    if (!mode.is_unusual)
        plain = permit_for(mode.rounding, false) | permit_for(FORM_DYNAMIC_ROUNDING, false) |
                permit_to_watch(false);
    if (plain && mode.inexact_flags) {
        plain |= permit_to_watch(true);
        noting = permit_for(mode.rounding, true) | permit_for(FORM_DYNAMIC_ROUNDING, true);
    }
    data->float_permits_once_inexact = plain | noting;
    data->float_permits = mode.inexact_flags & ~status ? plain : plain | noting;
    data->inexact_flags = mode.inexact_flags;

    uint32_t *host_mode = &data->host_modes[FORM_DYNAMIC_ROUNDING];
    if (data->float_watching || *host_mode != data->host_modes[mode.rounding])
        set_host_mode(data->host_modes[mode.rounding]);
    *host_mode = data->host_modes[mode.rounding];
    data->float_watching = false;
}

void jit_float_begin(struct jit *jit)
{
    static const uint8_t host_rounding[] = {
        [IEEE_TO_NEAREST] = 0, [IEEE_DOWNWARD] = 1, [IEEE_UPWARD] = 2, [IEEE_TOWARD_ZERO] = 3};
    for (unsigned i = 0; i < FORM_DYNAMIC_ROUNDING; i++)
        jit->data->host_modes[i] = MXCSR_DEFAULT | (unsigned)host_rounding[i]
                                                       << MXCSR_ROUNDING_SHIFT;
    jit->data->host_modes[FORM_DYNAMIC_ROUNDING] = MXCSR_DEFAULT;
    jit->data->float_request = FLOAT_SETTLED;
    read_mode(jit);
}

void jit_float_end(struct jit *jit)
{
    jit_float_settle(jit);
    set_host_mode(MXCSR_DEFAULT);
}

static uint64_t compute_last(struct jit *jit, uint64_t *status)
{
    struct jit_data *data = jit->data;
    const uint64_t *operands = data->float_operands;
    struct uop uop = {.code = UOP_FLOAT, .size = sizeof(uint64_t), .imm = data->float_request};
    uint64_t result = 0;
    data->float_request = FLOAT_SETTLED;
    data->float_trapped = !jit->core->isa->compute_float(&uop, operands[0], operands[1],
                                                         operands[2], status, &result);
    return result;
}

uint64_t jit_float_settle(struct jit *jit)
{
    const struct isa *isa = jit->core->isa;
    uint64_t *status = &jit->core->cpu.regs[isa->float_status], again = *status;
    if (jit->data->float_request != FLOAT_SETTLED)
        compute_last(jit, &again);
    *status ^= (*status ^ again) & isa->float_cause;
    return 0;
}

static uint64_t compute_slowly(struct jit *jit)
{
    uint64_t *status = &jit->core->cpu.regs[jit->core->isa->float_status], before = *status;
    uint64_t result = compute_last(jit, status);
    if (jit->data->float_watching || (*status ^ before) & ~jit->core->isa->float_cause)
        read_mode(jit);
    return result;
}

/* Checks. */

static void slow_if(struct job *job, struct x86 *x86, enum x86_condition condition)
{
    assert(job->slow_jump_count < MOST_SLOW_JUMPS);
    job->slow_jumps[job->slow_jump_count++] = x86_jump(x86, condition, NULL);
}

static unsigned size_of(enum form_type type)
{
    return type == TYPE_SINGLE || type == TYPE_INT32 ? 4 : 8;
}

static bool is_integer(enum form_type type)
{
    return type == TYPE_INT32 || type == TYPE_INT64;
}

/* The type that the host computes in. */
static enum form_type host_type(enum form_type type)
{
    return type == TYPE_WIDE_SINGLE ? TYPE_SINGLE : type;
}

static unsigned prefix_of(enum form_type type)
{
    return host_type(type) == TYPE_SINGLE ? X86_SINGLE : X86_DOUBLE;
}

/* Leaves the value without its sign in RCX, and sets the zero flag by that. */
static void drop_sign(struct x86 *x86, unsigned xmm, unsigned size)
{
    x86_op(x86, X86_FROM_XMM, size, xmm, x86_register(RCX));
    x86_alu(x86, ALU_ADD, size, RCX, x86_register(RCX));
}

/* Goes on if the value is normal, and not so near either end of the range that rounding may have
 * brought it there. A zero goes on too if it is exact: `makers` has a bit for each operand that
 * makes it so by being zero, or none if it is exact anyway. */
static void check_ordinary(struct job *job, unsigned xmm, enum form_type type, unsigned makers)
{
    unsigned size = size_of(type), exponent_bits = size == 4 ? 8 : 11;
    int32_t bias = (1 << (exponent_bits - 1)) - 1, reach = type == TYPE_DOUBLE ? 1021 : 125;
    drop_sign(job->hot, xmm, size);
    x86_shift(job->hot, SHIFT_SHR, size, RCX, 8 * size - exponent_bits);
    x86_alu_immediate(job->hot, ALU_SUB, 4, x86_register(RCX), bias - reach);
    x86_alu_immediate(job->hot, ALU_CMP, 4, x86_register(RCX), 2 * reach);
    const uint8_t *back = x86_jump(job->hot, CC_ABOVE, job->cold->next);

    drop_sign(job->cold, xmm, size);
    if (!makers)
        x86_jump(job->cold, CC_EQUAL, back);
    else
        slow_if(job, job->cold, CC_NOT_EQUAL);
    for (unsigned operand = 0; makers >> operand; operand++) {
        drop_sign(job->cold, operand, size_of(job->form.from));
        x86_jump(job->cold, CC_EQUAL, back);
    }
    slow_if(job, job->cold, CC_ALWAYS);
}

static void check_permit(struct job *job)
{
    const struct float_form *form = &job->form;
    bool converts = form->operation == FORM_CONVERT;
    bool is_exact = form->operation == FORM_COMPARE ||
                    (converts && form->to == TYPE_DOUBLE && form->from != TYPE_INT64);
    bool truncates = converts && is_integer(form->to) && form->rounding == IEEE_TOWARD_ZERO;
    bool notes = form->notes_inexact && !is_exact;
    unsigned rounding = is_exact || truncates ? FORM_DYNAMIC_ROUNDING : form->rounding;
    struct jit_data *data = job->t->jit->data;
    x86_test_immediate(job->hot, 4, x86_absolute(&data->float_permits),
                       (int32_t)permit_for(rounding, notes));
    job->may_be_watched = notes || rounding != FORM_DYNAMIC_ROUNDING;
    if (!job->may_be_watched) {
        slow_if(job, job->hot, CC_EQUAL);
        return;
    }
    const uint8_t *back = x86_jump(job->hot, CC_EQUAL, job->cold->next);
    x86_test_immediate(job->cold, 4, x86_absolute(&data->float_permits),
                       (int32_t)permit_to_watch(notes));
    slow_if(job, job->cold, CC_EQUAL);
    x86_op(job->cold, X86_MXCSR, 4, MXCSR_LOAD, x86_absolute(&data->host_modes[rounding]));
    x86_store_immediate(job->cold, 4, x86_absolute(&data->float_watching), true);
    x86_jump(job->cold, CC_ALWAYS, back);
}

static void end_watch(struct job *job)
{
    struct jit_data *data = job->t->jit->data;
    struct x86 *cold = job->cold;
    x86_alu_immediate(job->hot, ALU_CMP, 4, x86_absolute(&data->float_watching), false);
    const uint8_t *back = x86_jump(job->hot, CC_NOT_EQUAL, cold->next);
    x86_store_immediate(cold, 4, x86_absolute(&data->float_watching), false);
    if (job->form.notes_inexact)
        x86_op(cold, X86_MXCSR, 4, MXCSR_STORE, x86_absolute(&data->host_flags));
    if (job->form.rounding != FORM_DYNAMIC_ROUNDING)
        x86_op(cold, X86_MXCSR, 4, MXCSR_LOAD,
               x86_absolute(&data->host_modes[FORM_DYNAMIC_ROUNDING]));
    if (job->form.notes_inexact) {
        x86_test_immediate(cold, 1, x86_absolute(&data->host_flags), MXCSR_INEXACT);
        x86_jump(cold, CC_EQUAL, back);
        x86_op(cold, X86_LOAD, 8, RCX, x86_absolute(&data->inexact_flags));
        x86_alu_to(cold, ALU_OR, 8, job->t->values->of[job->t->values->isa->float_status].place,
                   RCX);
        x86_op(cold, X86_LOAD, 4, RCX, x86_absolute(&data->float_permits_once_inexact));
        x86_op(cold, X86_STORE, 4, RCX, x86_absolute(&data->float_permits));
    }
    x86_jump(cold, CC_ALWAYS, back);
}

/* Returns the XMM register that has the operand in the host's type. */
static unsigned prepare_operand(struct job *job, unsigned operand)
{
    enum form_type type = job->form.from;
    if (!is_integer(type) && (job->form.strict || type == TYPE_WIDE_SINGLE))
        check_ordinary(job, operand, type, 0);
    if (type != TYPE_WIDE_SINGLE)
        return operand;
    const int32_t bits_beyond_single = (1 << 29) - 1;
    x86_op(job->hot, X86_FROM_XMM, 4, operand, x86_register(RCX));
    x86_test_immediate(job->hot, 4, x86_register(RCX), bits_beyond_single);
    slow_if(job, job->hot, CC_NOT_EQUAL);
    x86_op(job->hot, X86_MOVAPS, 4, WORK + 1 + operand, x86_register(operand));
    x86_op(job->hot, X86_DOUBLE | X86_OTHER_PRECISION, 4, WORK + 1 + operand,
           x86_register(operand));
    return WORK + 1 + operand;
}

/* Operations. Each leaves its result in RAX. */

static void deliver(struct job *job)
{
    enum form_type type = job->form.to;
    if (type == TYPE_WIDE_SINGLE)
        x86_op(job->hot, X86_SINGLE | X86_OTHER_PRECISION, 4, WORK, x86_register(WORK));
    x86_op(job->hot, X86_FROM_XMM, size_of(type), WORK, x86_register(RAX));
    if (job->form.negated) {
        x86_set(job->hot, RCX, (uint64_t)1 << (8 * size_of(type) - 1));
        x86_alu(job->hot, ALU_XOR, 8, RAX, x86_register(RCX));
    }
}

static void calculate(struct job *job, const unsigned *xmm)
{
    static const struct {
        uint16_t first, then; /* on a and b, and then on that and c */
        uint8_t makers;       /* see check_ordinary */
    } steps[] = {
        [FORM_ADD] = {X86_FADD, 0, 0},
        [FORM_SUBTRACT] = {X86_FSUB, 0, 0},
        [FORM_MULTIPLY] = {X86_FMUL, 0, 3},
        [FORM_DIVIDE] = {X86_FDIV, 0, 1},
        [FORM_SQUARE_ROOT] = {X86_SQRT, 0, 0},
        [FORM_MULTIPLY_ADD] = {X86_FMUL, X86_FADD, 3},
        [FORM_MULTIPLY_SUBTRACT] = {X86_FMUL, X86_FSUB, 3},
    };
    enum form_operation operation = job->form.operation;
    enum form_type type = host_type(job->form.to);
    x86_op(job->hot, X86_MOVAPS, 4, WORK, x86_register(xmm[0]));
    x86_op(job->hot, prefix_of(type) | steps[operation].first, 4, WORK,
           x86_register(xmm[operation != FORM_SQUARE_ROOT]));
    check_ordinary(job, WORK, type, steps[operation].makers);
    if (steps[operation].then) {
        x86_op(job->hot, prefix_of(type) | steps[operation].then, 4, WORK, x86_register(xmm[2]));
        check_ordinary(job, WORK, type, 0);
    }
    deliver(job);
}

static void convert(struct job *job, unsigned xmm)
{
    enum form_type from = host_type(job->form.from), to = host_type(job->form.to);
    if (is_integer(to)) {
        /* What does not fit gives the most negative integer, and only that overflows here. */
        unsigned opcode = job->form.rounding == IEEE_TOWARD_ZERO ? X86_TRUNCATE : X86_ROUND;
        x86_op(job->hot, prefix_of(from) | opcode, size_of(to), RAX, x86_register(xmm));
        x86_alu_immediate(job->hot, ALU_CMP, size_of(to), x86_register(RAX), 1);
        slow_if(job, job->hot, CC_OVERFLOW);
        return;
    }
    x86_op(job->hot, X86_MOVAPS, 4, WORK, x86_register(xmm));
    if (is_integer(from)) {
        x86_op(job->hot, X86_FROM_XMM, size_of(from), xmm, x86_register(RAX));
        x86_op(job->hot, prefix_of(to) | X86_FROM_INTEGER, size_of(from), WORK, x86_register(RAX));
    } else {
        if (from != to)
            x86_op(job->hot, prefix_of(from) | X86_OTHER_PRECISION, 4, WORK, x86_register(xmm));
        check_ordinary(job, WORK, to, 1);
    }
    deliver(job);
}

static void compare(struct job *job, const unsigned *xmm)
{
    const struct float_form *form = &job->form;
    struct x86 *x86 = job->hot;
    x86_op(x86, host_type(form->from) == TYPE_SINGLE ? X86_UCOMISS : X86_UCOMISD, 4, xmm[0],
           x86_register(xmm[1]));
    slow_if(job, x86, CC_PARITY);
    x86_set(x86, RCX, 0);
    if (form->if_less || form->if_equal)
        x86_set_if(x86, !form->if_less ? CC_EQUAL : form->if_equal ? CC_NOT_ABOVE : CC_BELOW, RCX);
    x86_unary(x86, UNARY_NEG, 8, x86_register(RCX));
    if (form->status_bit) {
        struct x86_operand status = job->t->values->of[job->t->values->isa->float_status].place;
        assert(form->status_bit <= UINT32_MAX);
        x86_op(x86, X86_LOAD, 4, RAX, status);
        x86_alu(x86, ALU_XOR, 4, RAX, x86_register(RCX));
        x86_alu_immediate(x86, ALU_AND, 4, x86_register(RAX), (int32_t)form->status_bit);
        x86_alu_to(x86, ALU_XOR, 4, status, RAX);
    }
    x86_set(x86, RAX, form->truth);
    x86_alu(x86, ALU_AND, 8, RAX, x86_register(RCX));
}

static void write_ordinary_case(struct job *job, unsigned operand_count)
{
    unsigned xmm[FLOAT_OPERANDS] = {0};
    if (job->form.operation == FORM_OTHER) {
        slow_if(job, job->hot, CC_ALWAYS);
        return;
    }
    check_permit(job);
    for (unsigned i = 0; i < operand_count; i++)
        xmm[i] = prepare_operand(job, i);
    if (job->form.operation == FORM_COMPARE)
        compare(job, xmm);
    else if (job->form.operation == FORM_CONVERT)
        convert(job, xmm[0]);
    else
        calculate(job, xmm);
    if (job->may_be_watched)
        end_watch(job);
}

static void leave_operands(struct job *job, const struct uop *uop, unsigned operand_count)
{
    struct values *values = job->t->values;
    struct jit_data *data = job->t->jit->data;
    for (unsigned i = 0; i < operand_count; i++)
        x86_op(values->x86, X86_FROM_XMM, 8, i, x86_absolute(&data->float_operands[i]));
    values_copy_out(values, x86_absolute(&data->float_request), value_constant(uop->imm), 8, RAX);
}

void jit_write_float(struct translation *t, unsigned index)
{
    struct values *values = t->values;
    const struct uop *uop = &values->uops[index];
    struct job job = {.t = t, .hot = &t->jit->hot, .cold = &t->jit->cold};
    if (!values->isa->describe_float(uop, &job.form)) {
        job.form.operation = FORM_OTHER;
        if (values->isa->float_cause) /* it may keep the cause that it finds */
            jit_write_helper_call(t->jit, jit_float_settle);
    }

    struct operands operands = values_take(values, index);
    const struct value inputs[FLOAT_OPERANDS] = {operands.a, operands.b, operands.c};
    unsigned count = uop->c != UOP_NONE ? 3 : uop->b != UOP_NONE ? 2 : 1;
    for (unsigned i = 0; i < count; i++)
        x86_op(job.hot, X86_TO_XMM, 8, i, values_operand(values, inputs[i], 8, RAX));
    if (values->isa->float_cause)
        leave_operands(&job, uop, count);
    write_ordinary_case(&job, count);

    const uint8_t *step = jit_step_stub(t);
    for (unsigned i = 0; i < job.slow_jump_count; i++)
        x86_patch(job.slow_jumps[i], job.cold->next);
    values->x86 = job.cold;
    if (!values->isa->float_cause)
        leave_operands(&job, uop, count);
    jit_write_helper_call(t->jit, compute_slowly);
    x86_alu_immediate(job.cold, ALU_CMP, 4, x86_absolute(&t->jit->data->float_trapped), 0);
    x86_jump(job.cold, CC_NOT_EQUAL, step);
    x86_jump(job.cold, CC_ALWAYS, job.hot->next);
    values->x86 = job.hot;
    values_store(values, values_result(values, index, 8), RAX, 8);
}
