/* The operands of an expression: names and constants, members and elements, casts, and the unary
 * operators. */
#include <string.h>

#include "shell/repl/literal.h"
#include "shell/repl/parser.h"
#include "shell/repl/parts.h"
#include "shell/repl/words.h"
#include "sim/base/alloc.h"

bool parser_blame(struct parser *parser, const char *at)
{
    parser->mistake = at;
    return false;
}

bool parser_fail(struct parser *parser, const char *at, const char *message)
{
    error_set(parser->error, "%s", message);
    return parser_blame(parser, at);
}

void parser_advance(struct parser *parser, size_t length)
{
    parser->next += length;
    parser->next += words_space(parser->next);
}

bool parser_take(struct parser *parser, char wanted)
{
    if (*parser->next != wanted)
        return false;
    parser_advance(parser, 1);
    return true;
}

bool parser_expect(struct parser *parser, char wanted)
{
    if (parser_take(parser, wanted))
        return true;
    error_set(parser->error, "expected '%c'", wanted);
    return parser_blame(parser, parser->next);
}

bool parser_nest(struct parser *parser, parse_function *parse, struct value *value)
{
    if (parser->depth == EXPRESSION_MAX_DEPTH) {
        error_set(parser->error, "an expression nests at most %d deep", EXPRESSION_MAX_DEPTH);
        return parser_blame(parser, parser->next);
    }
    parser->depth++;
    bool parsed = parse(parser, value);
    parser->depth--;
    return parsed;
}

bool parser_fetch(struct parser *parser, struct value *value, const char *at)
{
    if (!value->unread || value->missing || parser->dry)
        return true;
    if (!parser->scope->load(parser->scope, value, parser->error))
        return parser_blame(parser, at);
    value->unread = type_is(value->type, TYPE_COMPOSITE);
    return true;
}

static struct value address_of(const struct parser *parser, struct type type, uint64_t address)
{
    return value_of_bits(type_pointer_to(type, parser->scope->word_bytes), address);
}

/* Such as a variable of a library that is not loaded yet, or of code that has not been reached. */
static bool is_unknown(const struct parser *parser, const struct value *value)
{
    return parser->dry && (value->missing || parser->mode == EXPRESSION_CHECK_SYNTAX);
}

static bool is_in_memory(const struct parser *parser, const struct value *value)
{
    return (value->home == HOME_MEMORY && !value->missing) || is_unknown(parser, value);
}

bool parser_load(struct parser *parser, struct value *value, const char *at)
{
    if (value->missing && !parser->dry)
        return parser_fail(parser, at, "that has been optimized out");
    if (type_has_kind(value->type, DATA_ARRAY) && is_in_memory(parser, value))
        *value = address_of(parser, parts_element(value, 0, false).type, value->where);
    if (type_is(value->type, TYPE_COMPOSITE))
        return parser_fail(parser, at, "expected a number or a pointer, of at most 64 bits");
    return parser_fetch(parser, value, at);
}

bool parse_loaded(struct parser *parser, parse_function *parse, struct value *value)
{
    const char *at = parser->next;
    return parser_nest(parser, parse, value) && parser_load(parser, value, at);
}

/* A dry operand has no true value, so it cannot be what an operation fails on. */
bool parser_combine(struct parser *parser, enum operation operation, struct value *left,
                    struct value right, const char *at)
{
    return value_combine(operation, *left, right, left, parser->error) || parser->dry ||
           parser_blame(parser, at);
}

/* A plain number, or a pointer to void, is taken to point at a word. */
static bool dereference(struct parser *parser, struct value *value, const char *at)
{
    if (type_is(value->type, TYPE_FLOAT))
        return parser_fail(parser, at, "a floating-point number is not an address");
    struct type type = value->type.pointers ? type_pointed_at(value->type) : value->type;
    if (type_has_kind(type, DATA_FUNCTION))
        return true;
    if (!value->type.pointers || type_is(type, TYPE_VOID)) {
        type = type_basic(TYPE_SIGNED, parser->scope->word_bytes);
        type.guessed = true;
    }
    *value = value_in_memory(type, value_address(*value, parser->scope->word_bytes));
    return true;
}

/* A reference stands for what it refers to. */
static bool follow_reference(struct parser *parser, struct value *value, const char *at)
{
    if (!type_has_kind(value->type, DATA_REFERENCE))
        return true;
    bool missing = value->missing;
    if (!parser_fetch(parser, value, at))
        return false;
    *value = value_in_memory(type_pointed_at(value->type), value->bits);
    value->missing = missing;
    return true;
}

static bool find(struct parser *parser, const char *at, size_t length, struct value *value)
{
    char *name = alloc_printf("%.*s", (int)length, at);
    bool found = parser->scope->find(parser->scope, name, value, parser->error);
    free(name);
    return found;
}

static bool has_members(struct type type)
{
    return type_has_kind(type.pointers ? type_pointed_at(type) : type, DATA_STRUCT);
}

/* "f.part.0" is one name, unless `f` has members. */
static bool find_dotted(struct parser *parser, const char *at, size_t *length, struct value *value)
{
    size_t first = strcspn(at, "."), whole = *length;
    if (first >= whole)
        return find(parser, at, whole, value);
    *length = first;
    if (find(parser, at, first, value) && has_members(value->type))
        return true;
    if (!find(parser, at, whole, value))
        return find(parser, at, first, value);
    *length = whole;
    return true;
}

/* The keyword that the text starts with, or "". */
static const char *tag_at(const char *text)
{
    static const char *const tags[] = {"struct", "union", "class", "enum"};
    for (size_t i = 0; i < COUNT_OF(tags); i++)
        if (literal_word_length(text) == strlen(tags[i]) &&
            !strncmp(text, tags[i], strlen(tags[i])))
            return tags[i];
    return "";
}

static bool parse_name(struct parser *parser, struct value *value)
{
    const char *at = parser->next;
    size_t length = strspn(at, "$");
    size_t digits = length ? strspn(at + length, "0123456789") : 0;
    length += digits ? digits : literal_name_length(at + length);
    size_t quoted = literal_quoted_name_length(at);
    if (!length && !quoted)
        return parser_fail(parser, at, "expected a number, a symbol or a $register");
    bool found =
        quoted ? find(parser, at + 1, quoted - 2, value) : find_dotted(parser, at, &length, value);
    parser_advance(parser, quoted ? quoted : length);
    if (found)
        return follow_reference(parser, value, at);
    size_t tagged = *tag_at(at) ? literal_name_length(parser->next) : 0;
    if (tagged)
        error_set(parser->error, "no type '%s %.*s'; types need -g, and go in a cast or in sizeof",
                  tag_at(at), (int)tagged, parser->next);
    *value = (struct value){.type = value_of_int(0).type, .home = HOME_MEMORY};
    return (parser->mode == EXPRESSION_CHECK_SYNTAX && *at != '$') || parser_blame(parser, at);
}

static bool parse_primary(struct parser *parser, struct value *value)
{
    const char *at = parser->next;
    if (parser_take(parser, '('))
        return parser_nest(parser, parse_assignment, value) && parser_expect(parser, ')');
    if (!literal_starts_constant(at) || literal_quoted_name_length(at))
        return parse_name(parser, value);
    if (!literal_read_constant(&parser->next, parser->scope->word_bytes, value, parser->error))
        return parser_blame(parser, at);
    parser_advance(parser, 0);
    return true;
}

static bool parse_subscript(struct parser *parser, struct value *value, const char *at)
{
    struct value index;
    /* An array that is in registers or in the history has no address to add to. */
    bool is_held = type_has_kind(value->type, DATA_ARRAY) && value->home != HOME_MEMORY;
    if ((!is_held && !parser_load(parser, value, at)) ||
        !parse_loaded(parser, parse_assignment, &index) || !parser_expect(parser, ']'))
        return false;
    if (is_held) {
        if (!parser->dry && value_integer(index) >= data_type_plain(value->type.described)->count)
            return parser_fail(parser, at, "the array has no such element");
        *value = parts_element(value, value_integer(index), parser->scope->big_endian);
        return true;
    }
    if (!value->type.pointers || type_is(type_pointed_at(value->type), TYPE_VOID))
        return parser->mode == EXPRESSION_CHECK_SYNTAX ||
               parser_fail(parser, at, "the elements' type is not known; write ((int *)&NAME)[N]");
    return parser_combine(parser, OPERATION_ADD, value, index, at) &&
           dereference(parser, value, at);
}

/* As in gdb, a dot goes through a pointer too. */
static bool parse_member(struct parser *parser, struct value *value, const char *at)
{
    const char *name_at = parser->next;
    size_t length = literal_word_length(name_at);
    if (!length)
        return parser_fail(parser, name_at, "expected the name of a member");
    parser_advance(parser, length);
    if ((value->type.pointers || type_has_kind(value->type, DATA_ARRAY)) &&
        !(parser_load(parser, value, at) && dereference(parser, value, at)))
        return false;
    if (!type_has_kind(value->type, DATA_STRUCT))
        return parser->mode == EXPRESSION_CHECK_SYNTAX ||
               parser_fail(parser, at, "only a struct or a union has members, and types need -g");
    char *name = alloc_printf("%.*s", (int)length, name_at);
    struct value whole = *value;
    bool found = parts_find_member(&whole, name, parser->scope->big_endian, value);
    if (!found) {
        char *type = data_type_spell(whole.type.described, 0);
        error_set(parser->error, "%s has no member '%s'", type, name);
        error_add_advice(parser->error, parts_suggest_member(whole.type.described, name), NULL);
        free(type);
    }
    free(name);
    return found ? follow_reference(parser, value, at) : parser_blame(parser, name_at);
}

static bool parse_postfix(struct parser *parser, struct value *value)
{
    bool parsed = parse_primary(parser, value);
    while (parsed) {
        const char *at = parser->next;
        bool is_arrow = strncmp(at, "->", strlen("->")) == 0;
        if (!is_arrow && *at != '.' && *at != '[')
            return true;
        parser_advance(parser, is_arrow ? strlen("->") : 1);
        parsed = (*at == '[' ? parse_subscript : parse_member)(parser, value, at);
    }
    return false;
}

/* Takes a type that the program has named, and its stars. */
static bool take_named_type(struct parser *parser, struct type *type)
{
    const char *tag = tag_at(parser->next);
    parser_advance(parser, strlen(tag));
    size_t length = literal_name_length(parser->next);
    const char *after = parser->next + length + words_space(parser->next + length);
    if (!length || !parser->scope->find_type || (*after != '*' && *after != ')'))
        return false;
    char *whole = alloc_printf("%s%s%.*s", tag, *tag ? " " : "", (int)length, parser->next);
    bool found = parser->scope->find_type(parser->scope, whole, type);
    free(whole);
    for (parser->next = after; found && parser_take(parser, '*');)
        *type = type_pointer_to(*type, parser->scope->word_bytes);
    return found;
}

/* Reads "(TYPE", if that comes next. */
static bool take_cast(struct parser *parser, struct type *type)
{
    const char *start = parser->next;
    if (parser_take(parser, '(') &&
        (literal_read_type(&parser->next, parser->scope->word_bytes, type) ||
         take_named_type(parser, type)))
        return true;
    parser->next = start;
    return false;
}

static bool parse_sizeof(struct parser *parser, struct value *value)
{
    bool was_dry = parser->dry;
    parser_advance(parser, strlen("sizeof"));
    parser->dry = true;
    if (!(take_cast(parser, &value->type) ? parser_expect(parser, ')')
                                          : parser_nest(parser, parse_unary, value)))
        return false;
    parser->dry = was_dry;
    *value =
        value_of_bits(type_basic(TYPE_UNSIGNED, parser->scope->word_bytes), type_size(value->type));
    return true;
}

static bool parse_cast(struct parser *parser, struct type type, struct value *value, const char *at)
{
    if (type_is(type, TYPE_VOID))
        return parser_fail(parser, at, "a value cannot be void");
    if (type_is(type, TYPE_COMPOSITE))
        return parser_fail(parser, at, "cast the address instead: *(TYPE *)&NAME");
    if (!parser_expect(parser, ')') || !parse_loaded(parser, parse_unary, value))
        return false;
    bool same_bits = type_is(value->type, TYPE_SIGNED) && value->type.guessed &&
                     type_size(type) == type_size(value->type);
    *value = same_bits ? value_of_bits(type, value->bits) : value_convert(*value, type);
    return true;
}

/* `&table + 8` means the same whether or not there is debug information. */
static bool parse_address_of(struct parser *parser, struct value *value, const char *at)
{
    const char *after_name = parser->next + literal_word_length(parser->next);
    if (!parser_nest(parser, parse_unary, value))
        return false;
    /* A function, an array or a label already stands for its address. */
    if (value->home == HOME_NONE && value->type.pointers && !value->type.described)
        return true;
    if (!is_in_memory(parser, value) || value->bit_count)
        return parser_fail(parser, at, "only something in memory has an address");
    bool is_whole = type_is(value->type, TYPE_COMPOSITE) &&
                    parser->next == after_name + words_space(after_name);
    *value = address_of(parser, value->type, value->where);
    value->type.counts_bytes = is_whole;
    return true;
}

bool parse_unary(struct parser *parser, struct value *value)
{
    const char *at = parser->next;
    struct type type;
    if (literal_word_length(at) == strlen("sizeof") && strncmp(at, "sizeof", strlen("sizeof")) == 0)
        return parse_sizeof(parser, value);
    if (take_cast(parser, &type))
        return parse_cast(parser, type, value, at);
    if (parser_take(parser, '&'))
        return parse_address_of(parser, value, at);
    if (!*at || !strchr("*!~-+", *at))
        return parse_postfix(parser, value);

    parser_advance(parser, 1);
    if (!parse_loaded(parser, parse_unary, value))
        return false;
    switch (*at) {
    case '*':
        return dereference(parser, value, at);
    case '!':
        *value = value_of_int(!value_is_true(*value));
        return true;
    case '~':
        return parser_combine(parser, OPERATION_XOR, value, value_of_int(-1), at);
    default:
        return parser_combine(parser, OPERATION_MULTIPLY, value, value_of_int(*at == '-' ? -1 : 1),
                              at);
    }
}
