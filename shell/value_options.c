#include "shell/value_options.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <string.h>

#include "shell/number.h"
#include "sim/base/text.h"
#include "sim/taps.h"

bool value_options_is_period(const char *word)
{
    uint64_t period;
    struct error ignored;
    return number_parse_count(word, &period, &ignored);
}

OPTION_SETTER(value_options_set_period)
{
    (void)row;
    uint64_t period = 1;
    if (text && !number_parse_count(text, &period, error))
        return false;
    if (period < 1 || period > TAP_MAX_PERIOD)
        return error_set(error, "the period is %s; give one from 1, for every execution, to %s",
                         text_count(period).text, text_count(TAP_MAX_PERIOD).text);
    options->value_period = (uint32_t)period;
    return true;
}

OPTION_SETTER(value_options_set_flag)
{
    (void)text, (void)error;
    *((bool *)options + row->field) = options->values.wanted = true;
    return true;
}

OPTION_SETTER(value_options_set_count)
{
    options->values.wanted = true;
    return number_parse_count(text, (uint64_t *)((char *)options + row->field), error);
}

OPTION_SETTER(value_options_set_cutoff)
{
    (void)row;
    double percent;
    if (!number_parse_percent(text, 100, &percent))
        return error_set(error, "'%s' is not a percentage; give one from 0 to 100, such as 2.5",
                         text);
    options->values.cutoff = (uint64_t)llround(percent / 100 * VALUE_CUTOFF_WHOLE);
    options->values.wanted = true;
    return true;
}

bool value_options_is_context(const char *word)
{
    return word[0] == '@';
}

static bool parse_context(const char *text, guest_addr *address, struct error *error)
{
    const char *digits = text + (text[0] == '@');
    digits += digits[0] == 'x';
    char *end;
    errno = 0;
    *address = strtoull(digits, &end, HEXADECIMAL);
    return (isxdigit((unsigned char)*digits) && !*end && !errno) ||
           error_set(error, "'%s' is no context; write it as a listing does, such as @x400a2c",
                     text);
}

/* A plain -vcontext beside one of the other two only brings its address. */
static bool set_context(struct value_options *values, enum value_context context, const char *text,
                        struct error *error)
{
    if (values->context > CONTEXT_BEST && context > CONTEXT_BEST && values->context != context)
        return error_set(error, "a context is from ra or from the stack; give --vcontext_ra or "
                                "--vcontext_sp0, or --vcontext for whichever holds it");
    values->context = MAX(values->context, context);
    values->wanted = true;
    values->has_one_context |= text != NULL;
    return !text || parse_context(text, &values->one_context, error);
}

OPTION_SETTER(value_options_set_context)
{
    (void)row;
    return set_context(&options->values, CONTEXT_BEST, text, error);
}

OPTION_SETTER(value_options_set_context_ra)
{
    (void)row;
    return set_context(&options->values, CONTEXT_RA, text, error);
}

OPTION_SETTER(value_options_set_context_stack)
{
    (void)row;
    return set_context(&options->values, CONTEXT_STACK, text, error);
}
