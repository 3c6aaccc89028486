/* What MIPS adds to IEEE 754: its NaNs, in the legacy encoding where the top bit of the fraction
 * marks a signalling one, and FCSR. Every choice that the manual leaves open is made as QEMU makes
 * it, because one run mixes this code with Unicorn. */
#include "isa/mips/fpu.h"

#include "isa/ieee.h"

enum {
    ROUNDING_BITS = 0x3,
    EXCEPTION_BITS = 0x1f,      /* in the order of enum ieee_flag */
    CAUSE_UNIMPLEMENTED = 0x20, /* has no enable bit, and always traps */
    CAUSE_BITS = EXCEPTION_BITS | CAUSE_UNIMPLEMENTED,
    RESERVED_BITS = ~FCSR_WRITABLE,
};

/* The bits of a comparison's condition. */
enum { IF_UNORDERED = 1 << 0, IF_EQUAL = 1 << 1, IF_LESS = 1 << 2, SIGNAL_UNORDERED = 1 << 3 };

typedef uint64_t binary_operation(struct ieee_context *context, uint64_t a, uint64_t b);

static enum ieee_format ieee_format_of(enum mips_format format)
{
    return mips_format_is_wide(format) ? IEEE_DOUBLE : IEEE_SINGLE;
}

static unsigned size_of(enum mips_format format)
{
    return mips_format_is_wide(format) ? sizeof(uint64_t) : sizeof(uint32_t);
}

static bool is_integer(enum mips_format format)
{
    return format == FORMAT_W || format == FORMAT_L;
}

static uint64_t signalling_bit(enum ieee_format format)
{
    return (uint64_t)1 << (ieee_fraction_bits(format) - 1);
}

static uint64_t default_nan(enum ieee_format format)
{
    return ieee_infinity(format) | (signalling_bit(format) - 1);
}

static bool is_signalling(enum ieee_format format, uint64_t a)
{
    return ieee_is_nan(format, a) && a & signalling_bit(format);
}

static uint64_t invalid(struct ieee_context *context)
{
    context->flags |= IEEE_INVALID;
    return default_nan(context->format);
}

static uint64_t apply(struct ieee_context *context, binary_operation *operation, uint64_t a,
                      uint64_t b)
{
    enum ieee_format format = context->format;
    if (!ieee_is_nan(format, a) && !ieee_is_nan(format, b)) {
        uint64_t result = operation(context, a, b);
        return ieee_is_nan(format, result) ? default_nan(format) : result;
    }
    if (is_signalling(format, a) || is_signalling(format, b))
        return invalid(context);
    return ieee_is_nan(format, a) ? a : b;
}

static uint64_t root_of_first(struct ieee_context *context, uint64_t a, uint64_t b)
{
    (void)b;
    return ieee_square_root(context, a);
}

static uint64_t reciprocal(struct ieee_context *context, uint64_t a)
{
    return apply(context, ieee_divide, ieee_from_integer(context, 1), a);
}

static uint64_t multiply_add(struct ieee_context *context, enum mips_float_operation operation,
                             uint64_t a, uint64_t b, uint64_t c)
{
    bool subtracts = operation == FLOAT_MSUB || operation == FLOAT_NMSUB;
    bool negates = operation == FLOAT_NMADD || operation == FLOAT_NMSUB;
    uint64_t product = apply(context, ieee_multiply, a, b);
    uint64_t sum = apply(context, subtracts ? ieee_subtract : ieee_add, product, c);
    return negates ? sum ^ ieee_sign(context->format) : sum;
}

static uint64_t to_integer(struct ieee_context *context, enum mips_format to, uint64_t a)
{
    int64_t max = to == FORMAT_L ? INT64_MAX : INT32_MAX;
    /* A NaN is as invalid as an infinity, and gives the same. */
    if (ieee_is_nan(context->format, a))
        a = ieee_infinity(context->format);
    return uop_unsigned((uint64_t)ieee_to_integer(context, a, max), size_of(to));
}

/* A quiet NaN keeps its sign and the top of its fraction, if there is anything there. */
static uint64_t convert_nan(struct ieee_context *context, enum ieee_format from, uint64_t a)
{
    enum ieee_format to = context->format;
    if (is_signalling(from, a))
        return invalid(context);
    uint64_t fraction = a << (64 - ieee_fraction_bits(from)) >> (64 - ieee_fraction_bits(to));
    if (!fraction)
        return default_nan(to);
    return (a & ieee_sign(from) ? ieee_sign(to) : 0) | ieee_infinity(to) | fraction;
}

static uint64_t convert(struct ieee_context *context, union mips_float_request request, uint64_t a)
{
    if (is_integer(request.to))
        return to_integer(context, request.to, a);
    enum ieee_format from = context->format;
    context->format = ieee_format_of(request.to);
    if (is_integer(request.from))
        return ieee_from_integer(context, uop_signed(a, size_of(request.from)));
    return ieee_is_nan(from, a) ? convert_nan(context, from, a) : ieee_convert(context, from, a);
}

static bool compare(struct ieee_context *context, unsigned condition, uint64_t a, uint64_t b)
{
    enum ieee_format format = context->format;
    if (!ieee_is_nan(format, a) && !ieee_is_nan(format, b)) {
        int order = ieee_compare(format, a, b);
        return (order < 0 && condition & IF_LESS) || (order == 0 && condition & IF_EQUAL);
    }
    if (condition & SIGNAL_UNORDERED || is_signalling(format, a) || is_signalling(format, b))
        context->flags |= IEEE_INVALID;
    return condition & IF_UNORDERED;
}

static uint64_t calculate(struct ieee_context *context, union mips_float_request request,
                          uint64_t a, uint64_t b, uint64_t c)
{
    static binary_operation *const basic[] = {
        [FLOAT_ADD] = ieee_add,
        [FLOAT_SUB] = ieee_subtract,
        [FLOAT_MUL] = ieee_multiply,
        [FLOAT_DIV] = ieee_divide,
    };
    switch (request.operation) {
    case FLOAT_SQRT:
        return apply(context, root_of_first, a, a);
    case FLOAT_RECIP:
        return reciprocal(context, a);
    case FLOAT_RSQRT:
        return reciprocal(context, apply(context, root_of_first, a, a));
    case FLOAT_MADD:
    case FLOAT_MSUB:
    case FLOAT_NMADD:
    case FLOAT_NMSUB:
        return multiply_add(context, request.operation, a, b, c);
    case FLOAT_ROUND:
    case FLOAT_TRUNC:
    case FLOAT_CEIL:
    case FLOAT_FLOOR:
        context->rounding = request.operation - FLOAT_ROUND;
        return to_integer(context, request.to, a);
    case FLOAT_CONVERT:
        return convert(context, request, a);
    case FLOAT_COMPARE:
        return compare(context, request.condition, a, b);
    default:
        return apply(context, basic[request.operation], a, b);
    }
}

static void replace_bits(uint64_t *status, uint64_t mask, uint64_t value)
{
    *status = (*status & ~mask) | (value & mask);
}

static void set_bit(uint64_t *status, unsigned bit, uint64_t value)
{
    replace_bits(status, (uint64_t)1 << bit, value << bit);
}

static bool traps(uint64_t status)
{
    uint64_t enabled = (status >> FCSR_ENABLES_SHIFT & EXCEPTION_BITS) | CAUSE_UNIMPLEMENTED;
    return status >> FCSR_CAUSE_SHIFT & enabled;
}

/* A write to a view is ignored if it sets reserved bits. Returns whether it was done. */
static bool write_control(uint64_t *status, unsigned number, uint32_t value)
{
    if (number == FCR_FCSR) {
        *status = value & FCSR_WRITABLE;
    } else if (number == FCR_FCCR && value <= FCCR_BITS) {
        for (unsigned code = 0; FCCR_BITS >> code; code++)
            set_bit(status, mips_condition_bit(code), value >> code);
    } else if (number == FCR_FEXR && !(value & RESERVED_BITS)) {
        replace_bits(status, FCSR_IN_FEXR, value);
    } else if (number == FCR_FENR && !(value & RESERVED_BITS)) {
        replace_bits(status, FCSR_IN_FENR, value);
        set_bit(status, FCSR_FLUSH_BIT, value >> FENR_FLUSH_BIT);
    } else {
        return false;
    }
    return true;
}

bool mips_compute_float(const struct uop *uop, uint64_t a, uint64_t b, uint64_t c, uint64_t *status,
                        uint64_t *result)
{
    union mips_float_request request = {.imm = uop->imm};
    if (request.operation == FLOAT_WRITE_CONTROL) {
        *result = 0;
        return !write_control(status, request.number, (uint32_t)a) || !traps(*status);
    }

    struct ieee_context context = {
        .format = ieee_format_of(request.from),
        .rounding = *status & ROUNDING_BITS,
        .flush = *status >> FCSR_FLUSH_BIT & 1,
    };
    unsigned size = size_of(request.from);
    uint64_t value = calculate(&context, request, uop_unsigned(a, size), uop_unsigned(b, size),
                               uop_unsigned(c, size));
    replace_bits(status, CAUSE_BITS << FCSR_CAUSE_SHIFT, context.flags << FCSR_CAUSE_SHIFT);
    if (traps(*status))
        return false;
    *status |= context.flags << FCSR_FLAGS_SHIFT;
    if (request.operation == FLOAT_COMPARE)
        set_bit(status, mips_condition_bit(request.number), value);
    *result = value;
    return true;
}

bool mips_describe_float(const struct uop *uop, struct float_form *form)
{
    static const uint8_t operations[] = {
        [FLOAT_ADD] = FORM_ADD,
        [FLOAT_SUB] = FORM_SUBTRACT,
        [FLOAT_MUL] = FORM_MULTIPLY,
        [FLOAT_DIV] = FORM_DIVIDE,
        [FLOAT_SQRT] = FORM_SQUARE_ROOT,
        [FLOAT_RECIP] = FORM_OTHER,
        [FLOAT_RSQRT] = FORM_OTHER,
        [FLOAT_MADD] = FORM_MULTIPLY_ADD,
        [FLOAT_MSUB] = FORM_MULTIPLY_SUBTRACT,
        [FLOAT_NMADD] = FORM_MULTIPLY_ADD,
        [FLOAT_NMSUB] = FORM_MULTIPLY_SUBTRACT,
        [FLOAT_ROUND] = FORM_CONVERT,
        [FLOAT_TRUNC] = FORM_CONVERT,
        [FLOAT_CEIL] = FORM_CONVERT,
        [FLOAT_FLOOR] = FORM_CONVERT,
        [FLOAT_CONVERT] = FORM_CONVERT,
        [FLOAT_COMPARE] = FORM_COMPARE,
    };
    static const uint8_t types[] = {[FORMAT_S] = TYPE_SINGLE,
                                    [FORMAT_D] = TYPE_DOUBLE,
                                    [FORMAT_W] = TYPE_INT32,
                                    [FORMAT_L] = TYPE_INT64};
    union mips_float_request request = {.imm = uop->imm};
    unsigned operation = request.operation;
    if (operation == FLOAT_WRITE_CONTROL)
        return false;
    bool has_rounding = operation >= FLOAT_ROUND && operation <= FLOAT_FLOOR;
    *form = (struct float_form){
        .operation = operations[operation],
        .from = types[request.from],
        .to = types[request.to],
        .rounding = has_rounding ? operation - FLOAT_ROUND : FORM_DYNAMIC_ROUNDING,
        .negated = operation == FLOAT_NMADD || operation == FLOAT_NMSUB,
        .notes_inexact = true,
        .if_less = request.condition & IF_LESS,
        .if_equal = request.condition & IF_EQUAL,
        .truth = 1,
        .status_bit = (uint64_t)1 << mips_condition_bit(request.number),
    };
    return true;
}

/* Flushing to zero concerns only subnormal results, which are never ordinary. */
struct float_mode mips_float_mode(uint64_t status)
{
    return (struct float_mode){
        .rounding = status & ROUNDING_BITS,
        .inexact_flags = (~status >> FCSR_ENABLES_SHIFT & IEEE_INEXACT) << FCSR_FLAGS_SHIFT,
    };
}
