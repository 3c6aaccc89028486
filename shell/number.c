#include "shell/number.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "sim/base/alloc.h"
#include "sim/base/text.h"

enum {
    GROUP_DIGITS = 3,
    GROUP_BITS = 10,
    EXPONENT_MAX = 100000, /* any larger one overflows just the same */
};

static const char suffixes[] = "KMGT";

/* The value is `digits` times ten to the `exponent`. Trailing zeros are kept out of `digits`, so
 * that they cannot overflow it and a negative exponent always means a fraction. */
struct decimal {
    uint64_t digits;
    int64_t exponent;
    int64_t zeros; /* read since the last other digit */
    bool overflowed;
};

static bool is_digit(char c)
{
    return isdigit((unsigned char)c);
}

static bool append_digit(uint64_t *value, unsigned base, unsigned digit)
{
    return !__builtin_mul_overflow(*value, base, value) &&
           !__builtin_add_overflow(*value, digit, value);
}

static void add_digit(struct decimal *number, char digit)
{
    if (digit == '0') {
        number->zeros++;
        return;
    }
    for (; number->zeros > 0; number->zeros--)
        number->overflowed |= !append_digit(&number->digits, DECIMAL, 0);
    number->overflowed |= !append_digit(&number->digits, DECIMAL, (unsigned)(digit - '0'));
}

/* A comma must lead a group of three, so that "1,5M" is refused rather than read as 15M. */
static bool is_separator(const char *text)
{
    if (*text == ',')
        return strspn(text + 1, "0123456789") == GROUP_DIGITS;
    return *text == '_' && is_digit(text[1]);
}

/* Returns what follows the exponent or suffix, if there is one. */
static const char *read_scale(const char *text, struct decimal *number)
{
    const char *suffix = *text ? strchr(suffixes, toupper((unsigned char)*text)) : NULL;
    if (suffix) {
        number->exponent += GROUP_DIGITS * (suffix - suffixes + 1);
        return text + 1;
    }
    if (*text != 'e' && *text != 'E')
        return text;
    const char *next = text + 1 + (text[1] == '+');
    if (!is_digit(*next))
        return text;
    int64_t exponent = 0;
    for (; is_digit(*next); next++)
        exponent = exponent < EXPONENT_MAX ? exponent * DECIMAL + (*next - '0') : exponent;
    number->exponent += exponent;
    return next;
}

static bool read_decimal(const char *text, struct decimal *number)
{
    if (!is_digit(*text))
        return false;
    for (; is_digit(*text) || is_separator(text); text++)
        if (is_digit(*text))
            add_digit(number, *text);
    if (*text == '.' && is_digit(text[1]))
        for (text++; is_digit(*text); text++, number->exponent--)
            add_digit(number, *text);
    number->exponent += number->zeros;
    return *read_scale(text, number) == '\0';
}

static bool read_hexadecimal(const char *text, struct decimal *number)
{
    static const char digits[] = "0123456789abcdef";
    do {
        if (!isxdigit((unsigned char)*text))
            return false;
        unsigned digit = (unsigned)(strchr(digits, tolower((unsigned char)*text)) - digits);
        number->overflowed |= !append_digit(&number->digits, HEXADECIMAL, digit);
        text += text[1] == '_' && text[2] ? 2 : 1;
    } while (*text);
    return true;
}

bool number_parse_count(const char *text, uint64_t *count, struct error *error)
{
    struct decimal number = {0};
    bool is_hexadecimal = text[0] == '0' && (text[1] == 'x' || text[1] == 'X');
    if (!(is_hexadecimal ? read_hexadecimal(text + 2, &number) : read_decimal(text, &number)))
        return error_set(error,
                         "'%s' is not a count; write one like 1000000, 1,000,000, 1e6, 1M or "
                         "0xf4240",
                         text);
    if (number.exponent < 0 && (number.digits != 0 || number.overflowed))
        return error_set(error, "'%s' is not a whole number", text);
    for (; number.exponent > 0 && !number.overflowed; number.exponent--)
        number.overflowed = !append_digit(&number.digits, DECIMAL, 0);
    if (number.overflowed)
        return error_set(error, "'%s' is too large; the largest count is %" PRIu64, text,
                         UINT64_MAX);
    *count = number.digits;
    return true;
}

bool number_parse_size(const char *text, uint64_t *size, struct error *error)
{
    size_t length = strlen(text);
    bool may_have_suffix = length > 1 && is_digit(text[length - 2]);
    const char *suffix =
        may_have_suffix ? strchr(suffixes, toupper((unsigned char)text[length - 1])) : NULL;
    uint64_t unit = suffix ? (uint64_t)1 << GROUP_BITS * (suffix - suffixes + 1) : 1;
    char *digits = alloc_printf("%.*s", (int)(length - (suffix != NULL)), text);
    bool good =
        number_parse_count(digits, size, error) && !__builtin_mul_overflow(*size, unit, size);
    free(digits);
    return good || error_set(error, "'%s' is not a size; write one like 64, 32K or 8M", text);
}

bool number_parse_percent(const char *text, double most, double *percent)
{
    char *end;
    *percent = strtod(text, &end);
    return end != text && !end[*end == '%'] && *percent >= 0 && *percent <= most;
}
