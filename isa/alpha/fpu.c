/* What Alpha adds to IEEE 754: the register format, NaNs, qualifiers and FPCR.
 *
 * The processor handles only finite, normal numbers, and traps on the rest. If the instruction has
 * /s, Linux then completes it as IEEE 754 says, and sends a signal only if the program enabled one.
 * Here those two steps are one. */
#include "isa/alpha/fpu.h"

#include "isa/ieee.h"

#define TRUTH ((uint64_t)1 << 62) /* 2.0 */

enum { LONG_BITS = 32, ROUNDING_BITS = 3 };

/* An operation under way. */
struct work {
    union alpha_float_request request;
    uint64_t status;
    struct ieee_context context;
    unsigned raised; /* enum alpha_exception, beside the context's flags */
    bool refused;    /* it traps on an operand */
};

static enum ieee_format format_of(enum form_type type)
{
    return type == TYPE_WIDE_SINGLE ? IEEE_SINGLE : IEEE_DOUBLE;
}

static uint64_t to_register(enum ieee_format format, uint64_t value)
{
    if (format == IEEE_DOUBLE)
        return value;
    const uint64_t infinity = ieee_infinity(format), filler = (uint64_t)7 << 59;
    uint64_t exponent = value & infinity;
    bool is_filled = exponent == infinity || (exponent && exponent <= SINGLE_LOW_BITS);
    return (value & ~SINGLE_LOW_BITS) << LONG_BITS | (is_filled ? filler : 0) |
           (value & SINGLE_LOW_BITS) << SINGLE_SHIFT;
}

static uint64_t from_register(enum ieee_format format, uint64_t value)
{
    if (format == IEEE_DOUBLE)
        return value;
    return (value >> LONG_BITS & ~SINGLE_LOW_BITS) | (value >> SINGLE_SHIFT & SINGLE_LOW_BITS);
}

static uint64_t quiet_bit(enum ieee_format format)
{
    return (uint64_t)1 << (ieee_fraction_bits(format) - 1);
}

static bool is_subnormal(enum ieee_format format, uint64_t a)
{
    return !(a & ieee_infinity(format)) && a & ~ieee_sign(format);
}

static bool is_comparison(union alpha_float_request request)
{
    return request.operation >= OPERATION_UNORDERED;
}

static enum ieee_rounding rounding_of(unsigned field)
{
    static const uint8_t modes[] = {IEEE_TOWARD_ZERO, IEEE_DOWNWARD, IEEE_TO_NEAREST, IEEE_UPWARD};
    return modes[field & ROUNDING_BITS];
}

/* The exceptions that send a signal from an instruction with /s. To Linux, integer overflow is an
 * invalid operation. */
static unsigned enabled_exceptions(uint64_t status)
{
    unsigned enabled = status >> CONTROL_ENABLES & EXCEPTIONS_IEEE;
    unsigned disabled =
        (status >> FPCR_INVD & EXCEPTIONS_EARLY) | (status >> FPCR_UNFD) * EXCEPTION_UNDERFLOW;
    return (enabled & ~disabled) | (enabled & EXCEPTION_INVALID ? EXCEPTION_INTEGER : 0);
}

static bool zeroes_operands(uint64_t status)
{
    return status & (FPCR_BIT(FPCR_DNZ) | FPCR_BIT(CONTROL_DMZ));
}

static bool zeroes_results(uint64_t status)
{
    return status & FPCR_BIT(CONTROL_UMZ) ||
           (status & FPCR_BIT(FPCR_UNDZ) && status & FPCR_BIT(FPCR_UNFD));
}

static uint64_t take_operand(struct work *work, uint64_t value)
{
    enum ieee_format format = work->context.format;
    bool completed = work->request.traps & QUALIFIER_S;
    uint64_t a = from_register(format, value);
    if (is_subnormal(format, a)) {
        if (zeroes_operands(work->status))
            return a & ieee_sign(format);
        work->refused |= !completed || work->status & FPCR_BIT(CONTROL_DNO);
    } else if (ieee_is_nan(format, a)) {
        work->refused |= !completed;
        work->raised |= completed && a & quiet_bit(format) ? 0 : EXCEPTION_INVALID;
    } else if ((a & ~ieee_sign(format)) == ieee_infinity(format) && !completed &&
               !is_comparison(work->request)) {
        work->refused = true;
        work->raised |= EXCEPTION_INVALID;
    }
    return a;
}

/* Puts a computed number in the register format. */
static uint64_t deliver(struct work *work, uint64_t value)
{
    enum ieee_format format = work->context.format;
    if (ieee_is_nan(format, value))
        return to_register(format, ieee_infinity(format) | quiet_bit(format));
    bool tiny = work->context.flags & IEEE_UNDERFLOW || is_subnormal(format, value);
    if (tiny && (!(work->request.traps & QUALIFIER_S) || zeroes_results(work->status))) {
        work->raised |= EXCEPTION_UNDERFLOW | EXCEPTION_INEXACT;
        return 0;
    }
    if (tiny)
        work->raised |= enabled_exceptions(work->status) & EXCEPTION_UNDERFLOW;
    return to_register(format, value);
}

static uint64_t compare(struct work *work, uint64_t a, uint64_t b)
{
    enum alpha_float_operation operation = work->request.operation;
    if (ieee_is_nan(IEEE_DOUBLE, a) || ieee_is_nan(IEEE_DOUBLE, b)) {
        work->raised |= operation >= OPERATION_LESS ? EXCEPTION_INVALID : 0;
        return operation == OPERATION_UNORDERED ? TRUTH : 0;
    }
    int order = ieee_compare(IEEE_DOUBLE, a, b);
    bool holds = order ? order < 0 && operation >= OPERATION_LESS
                       : operation == OPERATION_EQUAL || operation == OPERATION_AT_MOST;
    return holds ? TRUTH : 0;
}

/* An integer that is too large keeps its low 64 bits. */
static uint64_t to_quad(struct work *work, uint64_t a)
{
    enum { BIAS = 1023 };
    const unsigned fraction_bits = ieee_fraction_bits(IEEE_DOUBLE);
    const uint64_t infinity = ieee_infinity(IEEE_DOUBLE), one = (uint64_t)1 << fraction_bits;
    if ((a & infinity) == infinity) {
        work->raised |= EXCEPTION_INVALID;
        return 0;
    }
    int64_t value = ieee_to_integer(&work->context, a, INT64_MAX);
    if (!(work->context.flags & IEEE_INVALID))
        return (uint64_t)value;
    work->context.flags = 0;
    work->raised |= EXCEPTION_INTEGER | EXCEPTION_INEXACT;
    uint64_t shift = ((a & infinity) >> fraction_bits) - BIAS - fraction_bits;
    uint64_t magnitude = shift < 8 * sizeof a ? (a % one + one) << shift : 0;
    return a & ieee_sign(IEEE_DOUBLE) ? -magnitude : magnitude;
}

static uint64_t convert(struct work *work, uint64_t value)
{
    enum ieee_format from = work->context.format, to = format_of(work->request.to);
    if (work->request.from == TYPE_INT64) {
        work->context.format = to;
        return deliver(work, ieee_from_integer(&work->context, (int64_t)value));
    }
    uint64_t a = take_operand(work, value);
    if (work->request.to == TYPE_INT64)
        return to_quad(work, a);
    work->context.format = to;
    /* In the register format, a NaN is a single if the end of its fraction is clear. */
    if (ieee_is_nan(from, a))
        return to_register(from, a | quiet_bit(from)) >> SINGLE_SHIFT << SINGLE_SHIFT;
    return deliver(work, ieee_convert(&work->context, from, a));
}

static uint64_t calculate(struct work *work, uint64_t first, uint64_t second)
{
    static uint64_t (*const basic[])(struct ieee_context *, uint64_t, uint64_t) = {
        [OPERATION_ADD] = ieee_add,
        [OPERATION_SUBTRACT] = ieee_subtract,
        [OPERATION_MULTIPLY] = ieee_multiply,
        [OPERATION_DIVIDE] = ieee_divide,
    };
    enum alpha_float_operation operation = work->request.operation;
    if (operation == OPERATION_CONVERT)
        return convert(work, first);

    enum ieee_format format = work->context.format;
    uint64_t a = take_operand(work, first);
    uint64_t b = operation == OPERATION_ROOT ? a : take_operand(work, second);
    if (is_comparison(work->request))
        return compare(work, a, b);
    if (ieee_is_nan(format, a) || ieee_is_nan(format, b))
        return to_register(format, (ieee_is_nan(format, b) ? b : a) | quiet_bit(format));
    return deliver(work, operation == OPERATION_ROOT ? ieee_square_root(&work->context, a)
                                                     : basic[operation](&work->context, a, b));
}

/* The two list the same five in opposite orders. */
static unsigned exceptions_of(unsigned ieee_flags)
{
    unsigned exceptions = 0;
    for (unsigned i = 0; IEEE_INVALID >> i; i++)
        exceptions |= ieee_flags & IEEE_INVALID >> i ? 1U << i : 0;
    return exceptions;
}

uint64_t alpha_fit_status(uint64_t status)
{
    status &= (FPCR_BITS | CONTROL_SETTINGS) & ~FPCR_BIT(FPCR_SUM);
    return status >> FPCR_FLAGS & EXCEPTIONS_ALL ? status | FPCR_BIT(FPCR_SUM) : status;
}

bool alpha_compute_float(const struct uop *uop, uint64_t a, uint64_t b, uint64_t c,
                         uint64_t *status, uint64_t *result)
{
    (void)c;
    union alpha_float_request request = {.imm = uop->imm};
    if (request.operation == OPERATION_WRITE_FPCR) {
        *status = alpha_fit_status((a & FPCR_BITS) | (*status & ~FPCR_BITS));
        *result = 0;
        return true;
    }

    unsigned rounding = request.rounding == ROUND_DYNAMIC ? *status >> FPCR_DYN : request.rounding;
    struct work work = {
        .request = request,
        .status = *status,
        .context = {.format = format_of(request.from), .rounding = rounding_of(rounding)},
    };
    uint64_t value = calculate(&work, a, b);
    unsigned raised = work.raised | (work.refused ? 0 : exceptions_of(work.context.flags));
    unsigned reported = EXCEPTIONS_EARLY | (request.traps & QUALIFIER_I ? EXCEPTION_INEXACT : 0) |
                        (request.traps & QUALIFIER_U ? EXCEPTION_UNDERFLOW | EXCEPTION_INTEGER : 0);
    if (request.traps & QUALIFIER_S) {
        raised &= reported;
        reported &= enabled_exceptions(*status);
    }
    *status = alpha_fit_status(*status | (uint64_t)raised << FPCR_FLAGS);
    if (work.refused || raised & reported)
        return false;
    *result = value;
    return true;
}

bool alpha_describe_float(const struct uop *uop, struct float_form *form)
{
    static const uint8_t operations[] = {
        [OPERATION_ADD] = FORM_ADD,           [OPERATION_SUBTRACT] = FORM_SUBTRACT,
        [OPERATION_MULTIPLY] = FORM_MULTIPLY, [OPERATION_DIVIDE] = FORM_DIVIDE,
        [OPERATION_ROOT] = FORM_SQUARE_ROOT,  [OPERATION_CONVERT] = FORM_CONVERT,
    };
    union alpha_float_request request = {.imm = uop->imm};
    enum alpha_float_operation operation = request.operation;
    if (operation == OPERATION_WRITE_FPCR)
        return false;
    bool completed = request.traps & QUALIFIER_S;
    *form = (struct float_form){
        .operation = is_comparison(request) ? FORM_COMPARE : operations[operation],
        .from = request.from,
        .to = request.to,
        .rounding = request.rounding == ROUND_DYNAMIC ? FORM_DYNAMIC_ROUNDING
                                                      : rounding_of(request.rounding),
        /* A subnormal single is not held as the double of its value. */
        .strict = request.from == TYPE_WIDE_SINGLE || (request.from == TYPE_DOUBLE && !completed),
        .notes_inexact = !completed || request.traps & QUALIFIER_I,
        .if_less = operation >= OPERATION_LESS,
        .if_equal = operation == OPERATION_EQUAL || operation == OPERATION_AT_MOST,
        .truth = TRUTH,
    };
    return true;
}

struct float_mode alpha_float_mode(uint64_t status)
{
    return (struct float_mode){
        .rounding = rounding_of(status >> FPCR_DYN),
        .inexact_flags = enabled_exceptions(status) & EXCEPTION_INEXACT
                             ? 0
                             : (uint64_t)EXCEPTION_INEXACT << FPCR_FLAGS | FPCR_BIT(FPCR_SUM),
        .is_unusual = zeroes_operands(status) || status & FPCR_BIT(CONTROL_DNO),
    };
}
