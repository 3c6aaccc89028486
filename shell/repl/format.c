#include "shell/repl/format.h"

#include <float.h>
#include <inttypes.h>
#include <string.h>

#include "shell/number.h"
#include "shell/repl/parts.h"
#include "shell/repl/scope.h"
#include "shell/repl/show.h"
#include "shell/repl/words.h"
#include "sim/mmu.h"

enum { STRING_MAX = 200, REAL_TEXT_MAX = 32, DIGITS_PER_BYTE = 2 };

bool format_parse(struct repl *repl, char **text, const char *letters, struct format *format)
{
    static const char sizes[] = "bhwg"; /* 1, 2, 4 and 8 bytes */
    *format = (struct format){0};
    if (**text != '/')
        return true;
    char *next = *text + 1;
    int digits = (int)strspn(next, "0123456789");
    if (digits) {
        char *count = alloc_printf("%.*s", digits, next);
        bool valid = number_parse_count(count, &format->count, &repl->error) && format->count;
        free(count);
        if (!valid)
            return REPL_FAIL(repl, next, "the count must be from 1 to 2^64 - 1");
    }
    for (next += digits; *next && !words_space(next) && !strchr("$&*(", *next); next++) {
        if (strchr(sizes, *next))
            format->size = 1U << (strchr(sizes, *next) - sizes);
        else if (strchr(letters, *next))
            format->letter = *next;
        else
            return REPL_FAIL(repl, next, "the formats are the letters of '%s'", letters);
    }
    *text = next + words_space(next);
    return true;
}

void format_escaped(uint8_t byte, uint8_t quote)
{
    static const char codes[] = "\a\b\f\n\r\t\v\\", letters[] = "abfnrtv\\";
    const char *code = byte ? strchr(codes, byte) : NULL;
    if (code || byte == quote)
        printf("\\%c", code ? letters[code - codes] : quote);
    else if (byte >= ' ' && byte <= '~')
        putchar(byte);
    else
        printf("\\%03o", byte);
}

guest_addr format_string(struct repl *repl, guest_addr address)
{
    const struct memory *memory = view_memory(repl_view(repl));
    uint8_t byte = 1;
    putchar('"');
    for (guest_addr end = address + STRING_MAX;
         byte && address < end && mmu_peek(memory, address, &byte, 1); address++)
        if (byte)
            format_escaped(byte, '"');
    fputs(byte ? "\"..." : "\"", stdout);
    return address;
}

/* With the fewest digits that read back as the same number. */
static void print_real(struct value value)
{
    unsigned size = type_size(value.type);
    double real = value_real(value);
    char text[REAL_TEXT_MAX];
    for (int digits = size == SIZE_FLOAT ? FLT_DIG : DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, real);
        if (value_of_real(size, strtod(text, NULL)).bits == value.bits)
            break;
    }
    fputs(text, stdout);
}

static void print_decimal(struct value value, enum type_kind kind)
{
    value = value_of_bits(type_basic(kind, type_size(value.type)), value.bits);
    if (kind == TYPE_SIGNED)
        printf("%" PRId64, (int64_t)value_integer(value));
    else
        printf("%" PRIu64, value.bits);
}

static void print_binary(uint64_t bits)
{
    if (bits > 1)
        print_binary(bits >> 1);
    putchar(bits & 1 ? '1' : '0');
}

static void print_character(struct value value)
{
    bool is_unsigned = type_is(value.type, TYPE_UNSIGNED);
    print_decimal(value_of_bits(type_basic(TYPE_SIGNED, SIZE_CHAR), value.bits),
                  is_unsigned ? TYPE_UNSIGNED : TYPE_SIGNED);
    fputs(" '", stdout);
    format_escaped((uint8_t)value.bits, '\'');
    putchar('\'');
}

static struct value as_real(struct value value)
{
    unsigned size = type_size(value.type);
    if (type_is(value.type, TYPE_FLOAT) || (value.type.guessed && size >= SIZE_FLOAT))
        return value_of_bits(type_basic(TYPE_FLOAT, size), value.bits);
    return value_of_real(SIZE_DOUBLE, value_real(value));
}

static char natural_letter(struct type type)
{
    if (type.pointers)
        return type_is_string(type) ? 's' : 'a';
    if (type.kind == TYPE_FLOAT)
        return 'f';
    if (type.basic_size == SIZE_CHAR)
        return 'c';
    return type.kind == TYPE_SIGNED ? 'd' : 'u';
}

void format_value(struct repl *repl, struct value value, char letter)
{
    letter = letter ? letter : natural_letter(value.type);
    /* The other integer formats show a floating-point number's bits. */
    if (type_is(value.type, TYPE_FLOAT) && strchr("duc", letter))
        value = value_convert(value, type_basic(TYPE_SIGNED, SIZE_LONG_LONG));
    switch (letter) {
    case 'x':
        printf("0x%" PRIx64, value.bits);
        break;
    case 'z':
        printf("0x%0*" PRIx64, (int)type_size(value.type) * DIGITS_PER_BYTE, value.bits);
        break;
    case 'o':
        printf("%#" PRIo64, value.bits);
        break;
    case 't':
        print_binary(value.bits);
        break;
    case 'c':
        print_character(value);
        break;
    case 'f':
        print_real(as_real(value));
        break;
    case 'a':
    case 's':
        printf("0x%" PRIx64, value.bits);
        show_symbol(repl, value.bits);
        if (letter == 's' && mmu_flags_at(view_memory(repl_view(repl)), value.bits)) {
            putchar(' ');
            format_string(repl, value.bits);
        }
        break;
    default:
        print_decimal(value, letter == 'd' ? TYPE_SIGNED : TYPE_UNSIGNED);
    }
}

/* A struct or an array is copied, unless it is large: the history has it as it is now. */
static struct value to_keep(struct repl *repl, struct value value)
{
    if (value.type.described)
        debug_hold(value.type.described->debug);
    if (!type_is(value.type, TYPE_COMPOSITE))
        return (struct value){value.type, value.bits, .missing = value.missing};
    size_t size = type_size(value.type);
    const uint8_t *bytes =
        size && size <= VALUE_MAX_HELD ? parts_bytes(repl_view(repl), &value) : NULL;
    if (!bytes) {
        value.bytes = value.known = NULL;
        return value;
    }
    uint8_t *copy = alloc_zeroed(2, size);
    memcpy(copy, bytes, size);
    for (size_t i = 0; i < size; i++)
        copy[size + i] = !value.known || value.known[i];
    return (struct value){value.type, .bytes = copy, .known = copy + size};
}

void format_clear_history(struct repl *repl)
{
    ARRAY_EACH (value, repl->history) {
        free((uint8_t *)value->bytes);
        if (value->type.described)
            debug_release(value->type.described->debug);
    }
    ARRAY_CLEAR(repl->history);
}

void format_answer(struct repl *repl, struct value value, char letter)
{
    ARRAY_PUSH(repl->history, to_keep(repl, value));
    printf("$%zu = ", repl->history.count);
    format_typed(repl, value, letter);
    /* Nothing says which of the two a floating-point register holds. */
    if (!letter && value.home == HOME_REGISTER && type_is(value.type, TYPE_FLOAT) &&
        !value.type.described && type_size(value.type) == SIZE_FLOAT) {
        printf(" (as a double, $d%u = ", (unsigned)value.where - repl_isa(repl)->first_float);
        print_real(scope_double(repl, (unsigned)value.where));
        putchar(')');
    }
    putchar('\n');
}
