#include "shell/repl/literal.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "shell/number.h"
#include "shell/repl/words.h"
#include "sim/base/alloc.h"
#include "sim/base/text.h"

enum { CONSTANT_MAX = 80 };

size_t literal_word_length(const char *text)
{
    size_t length = 0;
    while (!isdigit((unsigned char)*text) &&
           (isalnum((unsigned char)text[length]) || text[length] == '_'))
        length++;
    return length;
}

size_t literal_name_length(const char *text)
{
    const char *end = text;
    for (;;) {
        if (end[0] == ':' && end[1] == ':' && literal_word_length(end + 2))
            end += 2;
        else if (literal_word_length(end))
            end += literal_word_length(end);
        else if (end > text && (isdigit((unsigned char)*end) || *end == '.' || *end == '@'))
            end++;
        else
            return (size_t)(end - text);
    }
}

size_t literal_quoted_name_length(const char *text)
{
    const char *close =
        *text == '\'' && literal_word_length(text + 1) ? strchr(text + 1, '\'') : NULL;
    return close && close > text + 2 ? (size_t)(close + 1 - text) : 0;
}

bool literal_starts_constant(const char *text)
{
    return *text == '\'' || isdigit((unsigned char)text[*text == '.']);
}

static bool read_character(const char **text, struct value *value, struct error *error)
{
    static const char letters[] = "abfnrtv\\'\"", meanings[] = "\a\b\f\n\r\t\v\\'\"";
    const char *next = *text + 1;
    unsigned long code = (unsigned char)*next;
    if (code)
        next++;
    if (code == '\\' && *next && strchr(letters, *next)) {
        code = (unsigned char)meanings[strchr(letters, *next++) - letters];
    } else if (code == '\\') {
        char *end;
        code = *next == 'x' ? strtoul(next + 1, &end, HEXADECIMAL) : strtoul(next, &end, OCTAL);
        next = end == next ? "" : end;
    }
    if (*next != '\'' || code > UINT8_MAX)
        return error_set(error, "a character is written like 'a', '\\n' or '\\x7f'");
    *value = value_of_bits(type_basic(TYPE_SIGNED, SIZE_CHAR), code);
    *text = next + 1;
    return true;
}

static unsigned base_of(const char *text)
{
    if (text[0] != '0')
        return DECIMAL;
    if (tolower((unsigned char)text[1]) == 'x')
        return HEXADECIMAL;
    if (tolower((unsigned char)text[1]) == 'b')
        return BINARY;
    return isdigit((unsigned char)text[1]) && !strpbrk(text, ".eE") ? OCTAL : DECIMAL;
}

/* There is no comma operator, so a comma before a digit belongs to the number. */
static size_t number_length(const char *text)
{
    bool may_have_exponent = base_of(text) != HEXADECIMAL;
    size_t length = 1;
    for (;; length++) {
        unsigned char c = (unsigned char)text[length];
        bool is_sign = (c == '+' || c == '-') && may_have_exponent &&
                       tolower((unsigned char)text[length - 1]) == 'e';
        bool is_comma = c == ',' && isdigit((unsigned char)text[length + 1]);
        if (!isalnum(c) && c != '.' && c != '_' && !is_sign && !is_comma)
            return length;
    }
}

/* Only a point or a negative exponent makes a number floating point: 1e6 is a count. */
static bool parse_real(const char *text, struct value *value)
{
    char *end;
    double real = strtod(text, &end);
    bool is_single = tolower((unsigned char)*end) == 'f';
    *value = value_of_real(is_single ? SIZE_FLOAT : SIZE_DOUBLE, real);
    return strpbrk(text, ".-") && !end[is_single];
}

static bool parse_digits(const char *text, unsigned base, uint64_t *number, struct error *error)
{
    if (base == DECIMAL || base == HEXADECIMAL)
        return number_parse_count(text, number, error);
    const char *digits = base == BINARY ? text + strlen("0b") : text;
    char *end;
    errno = 0;
    *number = strtoull(digits, &end, (int)base);
    return (!errno && !*end && end != digits) ||
           error_set(error, "'%s' is not %s number of at most 64 bits", text,
                     base == BINARY ? "a binary" : "an octal");
}

static bool parse_integer(char *text, unsigned word_bytes, struct value *value, struct error *error)
{
    unsigned longs = 0;
    bool is_unsigned = false;
    for (char *last = text + strlen(text) - 1; strchr("uUlL", *last); *last-- = '\0') {
        longs += tolower((unsigned char)*last) == 'l';
        is_unsigned |= tolower((unsigned char)*last) == 'u';
    }
    unsigned base = base_of(text);
    uint64_t number;
    if (!parse_digits(text, base, &number, error))
        return false;

    bool is_count = base == DECIMAL && text[strspn(text, "0123456789")];
    unsigned size = is_count || longs > 1 ? SIZE_LONG_LONG : longs ? word_bytes : SIZE_INT;
    if (number > (is_unsigned || base != DECIMAL ? UINT32_MAX : INT32_MAX))
        size = SIZE_LONG_LONG;
    is_unsigned |= number > (size == SIZE_INT ? INT32_MAX : INT64_MAX);
    *value = value_of_bits(type_basic(is_unsigned ? TYPE_UNSIGNED : TYPE_SIGNED, size), number);
    return true;
}

bool literal_read_constant(const char **text, unsigned word_bytes, struct value *value,
                           struct error *error)
{
    if (**text == '\'')
        return read_character(text, value, error);
    size_t length = number_length(*text);
    if (length > CONSTANT_MAX)
        return error_set(error, "a number has at most %d characters", CONSTANT_MAX);
    char number[CONSTANT_MAX + 1] = {0};
    memcpy(number, *text, length);
    *text += length;
    return parse_real(number, value) || parse_integer(number, word_bytes, value, error);
}

enum { SIZE_UNCHANGED = 0, SIZE_WORD = -1 };

/* A type starts as int, and each of its words changes the kind, the size or both. */
static const struct type_word {
    const char *name;
    enum type_kind kind; /* TYPE_SIGNED leaves it as it is */
    int size;
} type_words[] = {
    {"const", TYPE_SIGNED, SIZE_UNCHANGED},
    {"signed", TYPE_SIGNED, SIZE_UNCHANGED},
    {"unsigned", TYPE_UNSIGNED, SIZE_UNCHANGED},
    {"void", TYPE_VOID, SIZE_CHAR},
    {"char", TYPE_SIGNED, SIZE_CHAR},
    {"short", TYPE_SIGNED, SIZE_SHORT},
    {"int", TYPE_SIGNED, SIZE_UNCHANGED},
    {"long", TYPE_SIGNED, SIZE_WORD},
    {"float", TYPE_FLOAT, SIZE_FLOAT},
    {"double", TYPE_FLOAT, SIZE_DOUBLE},
    {"size_t", TYPE_UNSIGNED, SIZE_WORD},
    {"int8_t", TYPE_SIGNED, sizeof(int8_t)},
    {"int16_t", TYPE_SIGNED, sizeof(int16_t)},
    {"int32_t", TYPE_SIGNED, sizeof(int32_t)},
    {"int64_t", TYPE_SIGNED, sizeof(int64_t)},
    {"uint8_t", TYPE_UNSIGNED, sizeof(uint8_t)},
    {"uint16_t", TYPE_UNSIGNED, sizeof(uint16_t)},
    {"uint32_t", TYPE_UNSIGNED, sizeof(uint32_t)},
    {"uint64_t", TYPE_UNSIGNED, sizeof(uint64_t)},
};

static const struct type_word *read_type_word(const char **text)
{
    size_t length = literal_name_length(*text);
    for (const struct type_word *word = type_words; word < type_words + COUNT_OF(type_words);
         word++) {
        if (strlen(word->name) == length && strncmp(word->name, *text, length) == 0) {
            *text += length + words_space(*text + length);
            return word;
        }
    }
    return NULL;
}

bool literal_read_type(const char **text, unsigned word_bytes, struct type *type)
{
    const char *start = *text;
    bool seen_long = false;
    *type = type_basic(TYPE_SIGNED, SIZE_INT);
    for (const struct type_word *word; (word = read_type_word(text));) {
        if (word->size == SIZE_WORD) {
            type->basic_size = seen_long ? SIZE_LONG_LONG : word_bytes;
            seen_long = true;
        } else if (word->size != SIZE_UNCHANGED) {
            type->basic_size = (unsigned)word->size;
        }
        if (word->kind != TYPE_SIGNED)
            type->kind = word->kind;
    }
    if (*text == start)
        return false;
    for (; **text == '*'; *text += 1 + words_space(*text + 1))
        *type = type_pointer_to(*type, word_bytes);
    return true;
}
