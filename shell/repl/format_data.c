/* Prints values that have a type from debug information, as gdb does. */
#include <inttypes.h>
#include <math.h>

#include "shell/repl/format.h"
#include "shell/repl/parts.h"
#include "shell/symbols.h"
#include "sim/base/text.h"

enum {
    ELEMENTS_MAX = 200,
    REPEATS_MAX = 10, /* a longer run is counted, and stands for this many elements */
    NESTING_MAX = 20,
    PARTS_MAX = 20000, /* in all of one value */
    SIZE_QUAD = 16,
};

struct printer {
    struct repl *repl;
    char letter;
    bool big_endian;
    unsigned depth, parts;
};

static void print_part(struct printer *printer, struct value value);

static void print_type(const char *before, const struct data_type *type, unsigned stars,
                       const char *after)
{
    char *spelling = data_type_spell(type, stars);
    fputs(before, stdout);
    text_print(stdout, spelling);
    fputs(after, stdout);
    free(spelling);
}

static void print_struct(struct printer *printer, const struct value *value)
{
    size_t count;
    const struct data_member *members = data_type_members(value->type.described, &count);
    if (!count && !type_size(value->type)) {
        fputs("<incomplete type>", stdout);
        return;
    }
    putchar('{');
    for (size_t i = 0; i < count && printer->parts < PARTS_MAX; i++) {
        fputs(i ? ", " : "", stdout);
        if (members[i].is_base) {
            print_type("<", members[i].type, 0, "> = ");
        } else if (members[i].name) {
            text_print(stdout, members[i].name);
            fputs(" = ", stdout);
        }
        print_part(printer, parts_member(value, &members[i], printer->big_endian));
    }
    if (!count || members[count - 1].is_base)
        printf("%s<No data fields>", count ? ", " : "");
    fputs(printer->parts < PARTS_MAX ? "}" : "...}", stdout);
}

struct elements {
    const uint8_t *bytes, *known; /* either may be NULL */
    uint64_t size, count;
};

/* How many elements are the same as this one, from it on. */
static uint64_t run_length(const struct elements *elements, uint64_t first)
{
    uint64_t size = elements->size, end = first + 1;
    const uint8_t *bytes = elements->bytes, *known = elements->known;
    while (bytes && end < elements->count &&
           memcmp(bytes + first * size, bytes + end * size, size) == 0 &&
           (!known || memcmp(known + first * size, known + end * size, size) == 0))
        end++;
    return end - first;
}

static void print_text(struct elements text)
{
    text.count -= !text.bytes[text.count - 1];
    bool is_open = false;
    uint64_t at = 0, shown = 0;
    for (uint64_t run; at < text.count && shown < ELEMENTS_MAX; at += run, shown += run) {
        run = run_length(&text, at);
        if (run > REPEATS_MAX) {
            printf("%s%s'", is_open ? "\"" : "", at ? ", " : "");
            format_escaped(text.bytes[at], '\'');
            printf("' <repeats %" PRIu64 " times>", run);
        } else if (!is_open) {
            printf("%s\"", at ? ", " : "");
        }
        is_open = run <= REPEATS_MAX;
        for (uint64_t i = 0; is_open && i < run; i++)
            format_escaped(text.bytes[at], '"');
    }
    printf("%s%s", !at ? "\"\"" : is_open ? "\"" : "", at < text.count ? "..." : "");
}

static void print_array(struct printer *printer, const struct value *value)
{
    const struct data_type *array = data_type_plain(value->type.described);
    struct elements elements = {parts_bytes(repl_view(printer->repl), value), value->known,
                                array->target->size, array->count};
    if (!elements.count) {
        struct type first =
            type_pointer_to(type_described(array->target), repl_isa(printer->repl)->word_bytes);
        format_value(printer->repl, value_of_bits(first, value->where), 0);
        return;
    }
    if (elements.bytes && elements.size == SIZE_CHAR &&
        (!printer->letter || printer->letter == 's') &&
        data_type_plain(array->target)->kind == DATA_INTEGER &&
        !(elements.known && memchr(elements.known, false, elements.count))) {
        print_text(elements);
        return;
    }
    putchar('{');
    uint64_t at = 0;
    for (unsigned shown = 0;
         at < elements.count && shown < ELEMENTS_MAX && printer->parts < PARTS_MAX;) {
        fputs(at ? ", " : "", stdout);
        print_part(printer, parts_element(value, at, printer->big_endian));
        uint64_t run = run_length(&elements, at);
        if (run > REPEATS_MAX)
            printf(" <repeats %" PRIu64 " times>", run);
        at += run > REPEATS_MAX ? run : 1;
        shown += run > REPEATS_MAX ? REPEATS_MAX : 1;
    }
    fputs(at < elements.count ? "...}" : "}", stdout);
}

/* IEEE's binary128, to the precision of the host's long double. */
static long double quad_of(uint64_t high, uint64_t low)
{
    enum { HIGH_BITS = 48, LOW_BITS = 64, EXPONENT_MASK = 0x7fff, BIAS = 16383 };
    int exponent = (int)(high >> HIGH_BITS & EXPONENT_MASK);
    uint64_t one = (uint64_t)1 << HIGH_BITS;
    long double fraction = (long double)(high % one) + ldexpl((long double)low, -LOW_BITS);
    long double size = exponent == EXPONENT_MASK ? (fraction != 0 ? NAN : INFINITY)
                                                 : ldexpl(fraction + (exponent ? one : 0),
                                                          MAX(exponent, 1) - BIAS - HIGH_BITS);
    return (int64_t)high < 0 ? -size : size;
}

/* A number that is too wide to compute with. */
static void print_wide(struct printer *printer, const struct value *value)
{
    const uint8_t *bytes = parts_bytes(repl_view(printer->repl), value);
    unsigned size = type_size(value->type), half = size / 2;
    bool big_endian = printer->big_endian;
    if (type_has_kind(value->type, DATA_COMPLEX) && (half == SIZE_FLOAT || half == SIZE_DOUBLE)) {
        for (unsigned i = 0; i < 2; i++) {
            print_part(printer, parts_at(value, type_basic(TYPE_FLOAT, half),
                                         (uint64_t)i * half * BYTE_BITS, 0, big_endian));
            fputs(i ? "i" : " + ", stdout);
        }
    } else if (!bytes || size != SIZE_QUAD || (value->known && memchr(value->known, false, size))) {
        fputs("<cannot be shown>", stdout);
    } else {
        uint64_t high = bytes_load(bytes + (big_endian ? 0 : half), half, big_endian);
        uint64_t low = bytes_load(bytes + (big_endian ? half : 0), half, big_endian);
        if (type_has_kind(value->type, DATA_FLOAT) && !printer->letter)
            printf("%.18Lg", quad_of(high, low));
        else
            printf("0x%016" PRIx64 "%016" PRIx64, high, low);
    }
}

/* An enum whose constants are single bits is a set of flags. */
static void print_enum(struct printer *printer, struct value value)
{
    size_t count;
    const struct data_member *constants = data_type_members(value.type.described, &count);
    bool are_flags = value.bits != 0;
    for (size_t i = 0; i < count; i++) {
        if (constants[i].name &&
            value_of_bits(value.type, constants[i].constant).bits == value.bits) {
            text_print(stdout, constants[i].name);
            return;
        }
        are_flags &= constants[i].name && __builtin_popcountll(constants[i].constant) <= 1;
    }
    if (!are_flags) {
        format_value(printer->repl, value, type_is(value.type, TYPE_SIGNED) ? 'd' : 'u');
        return;
    }
    const char *separator = "(";
    for (size_t i = 0; i < count; i++) {
        if (!(value.bits & constants[i].constant))
            continue;
        fputs(separator, stdout);
        text_print(stdout, constants[i].name);
        value.bits &= ~constants[i].constant;
        separator = " | ";
    }
    if (value.bits)
        printf("%sunknown: 0x%" PRIx64, separator, value.bits);
    putchar(')');
}

static void print_scalar(struct printer *printer, struct value value)
{
    if (type_has_kind(value.type, DATA_REFERENCE)) {
        printf("@0x%" PRIx64 ": ", value.bits);
        print_part(printer, value_in_memory(type_pointed_at(value.type), value.bits));
    } else if (!printer->letter && type_has_kind(value.type, DATA_ENUM)) {
        print_enum(printer, value);
    } else if (!printer->letter && type_has_kind(value.type, DATA_BOOLEAN)) {
        if (value.bits > 1)
            format_value(printer->repl, value, 'u');
        else
            fputs(value.bits ? "true" : "false", stdout);
    } else {
        format_value(printer->repl, value, printer->letter);
    }
}

static void print_part(struct printer *printer, struct value value)
{
    printer->parts++;
    printer->depth++;
    if (value.missing)
        fputs("<optimized out>", stdout);
    else if (printer->depth > NESTING_MAX)
        fputs("{...}", stdout);
    else if (!parts_load(repl_view(printer->repl), &value, &(struct error){0}))
        printf("<error: cannot access memory at 0x%" PRIx64 ">", value.where);
    else if (!type_is(value.type, TYPE_COMPOSITE))
        print_scalar(printer, value);
    else if (type_has_kind(value.type, DATA_STRUCT))
        print_struct(printer, &value);
    else if (type_has_kind(value.type, DATA_ARRAY))
        print_array(printer, &value);
    else
        print_wide(printer, &value);
    printer->depth--;
}

void format_data(struct repl *repl, struct value value, char letter)
{
    print_part(&(struct printer){repl, letter, .big_endian = repl_isa(repl)->big_endian}, value);
}

/* Scripts read `print &global` as a number, with or without debug information. */
static bool is_address_of_symbol(struct repl *repl, struct value value)
{
    struct placed_symbol found;
    return value.type.stars && symbols_at(repl_view(repl), value.bits, &found) &&
           found.address == value.bits;
}

void format_typed(struct repl *repl, struct value value, char letter)
{
    if (value.type.described && value.type.pointers && !letter && !value.missing &&
        !type_is_string(value.type) && !is_address_of_symbol(repl, value))
        print_type("(", value.type.described, value.type.stars, ") ");
    format_data(repl, value, letter);
}
