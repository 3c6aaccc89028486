/* A recursive descent parser, with precedence climbing for the binary operators. Operands that C
 * leaves unevaluated are parsed `dry`: they get their types, but nothing is loaded or stored. */
#include "shell/repl/expression.h"

#include <string.h>

#include "shell/repl/literal.h"
#include "shell/repl/words.h"
#include "sim/base/alloc.h"

struct parser {
    struct expression_scope *scope;
    enum expression_mode mode;
    const char *next; /* never at a space */
    unsigned depth;
    bool dry, assigned;
    const char *mistake;
    struct error *error;
};

enum precedence {
    EITHER,
    BOTH,
    BITWISE_OR,
    BITWISE_XOR,
    BITWISE_AND,
    EQUALITY,
    RELATION,
    SHIFT,
    SUM,
    PRODUCT,
};

/* A spelling comes before those that it starts with. */
static const struct binary {
    const char *spelling;
    enum precedence precedence;
    enum operation operation;
} binaries[] = {
    {"||", EITHER, OPERATION_OR},        {"&&", BOTH, OPERATION_AND},
    {"<<", SHIFT, OPERATION_SHIFT_LEFT}, {">>", SHIFT, OPERATION_SHIFT_RIGHT},
    {"<=", RELATION, OPERATION_AT_MOST}, {">=", RELATION, OPERATION_AT_LEAST},
    {"==", EQUALITY, OPERATION_EQUAL},   {"!=", EQUALITY, OPERATION_UNEQUAL},
    {"<", RELATION, OPERATION_LESS},     {">", RELATION, OPERATION_GREATER},
    {"|", BITWISE_OR, OPERATION_OR},     {"^", BITWISE_XOR, OPERATION_XOR},
    {"&", BITWISE_AND, OPERATION_AND},   {"+", SUM, OPERATION_ADD},
    {"-", SUM, OPERATION_SUBTRACT},      {"*", PRODUCT, OPERATION_MULTIPLY},
    {"/", PRODUCT, OPERATION_DIVIDE},    {"%", PRODUCT, OPERATION_REMAINDER},
};

typedef bool parse_function(struct parser *parser, struct value *value);
static parse_function parse_assignment, parse_unary;

/* For a failure whose message is already set. */
static bool blame(struct parser *parser, const char *at)
{
    parser->mistake = at;
    return false;
}

static bool fail(struct parser *parser, const char *at, const char *message)
{
    error_set(parser->error, "%s", message);
    return blame(parser, at);
}

static void advance(struct parser *parser, size_t length)
{
    parser->next += length;
    parser->next += words_space(parser->next);
}

static bool take(struct parser *parser, char wanted)
{
    if (*parser->next != wanted)
        return false;
    advance(parser, 1);
    return true;
}

static bool expect(struct parser *parser, char wanted)
{
    if (take(parser, wanted))
        return true;
    error_set(parser->error, "expected '%c'", wanted);
    return blame(parser, parser->next);
}

/* Every cycle of the grammar passes through here, which bounds the host's stack. */
static bool nest(struct parser *parser, parse_function *parse, struct value *value)
{
    if (parser->depth == EXPRESSION_MAX_DEPTH) {
        error_set(parser->error, "an expression nests at most %d deep", EXPRESSION_MAX_DEPTH);
        return blame(parser, parser->next);
    }
    parser->depth++;
    bool parsed = parse(parser, value);
    parser->depth--;
    return parsed;
}

static bool load(struct parser *parser, struct value *value, const char *at)
{
    if (!value->unread || parser->dry)
        return true;
    value->unread = false;
    return parser->scope->load(parser->scope, value, parser->error) || blame(parser, at);
}

static bool parse_loaded(struct parser *parser, parse_function *parse, struct value *value)
{
    const char *at = parser->next;
    return nest(parser, parse, value) && load(parser, value, at);
}

/* A dry operand has no true value, so it cannot be what an operation fails on. */
static bool combine(struct parser *parser, enum operation operation, struct value *left,
                    struct value right, const char *at)
{
    return value_combine(operation, *left, right, left, parser->error) || parser->dry ||
           blame(parser, at);
}

/* A plain number, or a pointer to void, is taken to point at a word. */
static bool dereference(struct parser *parser, struct value *value, const char *at)
{
    if (type_is(value->type, TYPE_FLOAT))
        return fail(parser, at, "a floating-point number is not an address");
    struct type type = value->type.pointers ? type_pointed_at(value->type) : value->type;
    if (!value->type.pointers || type_is(type, TYPE_VOID)) {
        type = type_basic(TYPE_SIGNED, parser->scope->word_bytes);
        type.guessed = true;
    }
    *value = (struct value){type, .home = HOME_MEMORY, .where = value->bits, .unread = true};
    return true;
}

static bool parse_name(struct parser *parser, struct value *value)
{
    const char *at = parser->next;
    size_t length = strspn(at, "$");
    size_t digits = length ? strspn(at + length, "0123456789") : 0;
    length += digits ? digits : literal_name_length(at + length);
    if (!length)
        return fail(parser, at, "expected a number, a symbol or a $register");
    char *name = alloc_printf("%.*s", (int)length, at);
    bool found = parser->scope->find(parser->scope, name, value, parser->error);
    free(name);
    advance(parser, length);
    if (found)
        return true;
    *value = (struct value){.type = value_of_int(0).type, .home = HOME_MEMORY};
    return (parser->mode == EXPRESSION_CHECK_SYNTAX && *at != '$') || blame(parser, at);
}

static bool parse_primary(struct parser *parser, struct value *value)
{
    const char *at = parser->next;
    if (take(parser, '('))
        return nest(parser, parse_assignment, value) && expect(parser, ')');
    if (!literal_starts_constant(at))
        return parse_name(parser, value);
    if (!literal_read_constant(&parser->next, parser->scope->word_bytes, value, parser->error))
        return blame(parser, at);
    advance(parser, 0);
    return true;
}

static bool parse_subscripts(struct parser *parser, struct value *value)
{
    if (!parse_primary(parser, value))
        return false;
    for (const char *at = parser->next; take(parser, '['); at = parser->next) {
        if (!value->type.pointers || type_is(type_pointed_at(value->type), TYPE_VOID))
            return fail(parser, at, "the elements' type is not known; write ((int *)&NAME)[N]");
        struct value index;
        if (!load(parser, value, at) || !parse_loaded(parser, parse_assignment, &index) ||
            !expect(parser, ']') || !combine(parser, OPERATION_ADD, value, index, at) ||
            !dereference(parser, value, at))
            return false;
    }
    return true;
}

/* Reads "(TYPE", if that comes next. */
static bool take_cast(struct parser *parser, struct type *type)
{
    const char *start = parser->next;
    if (take(parser, '(') && literal_read_type(&parser->next, parser->scope->word_bytes, type))
        return true;
    parser->next = start;
    return false;
}

static bool parse_cast(struct parser *parser, struct type type, struct value *value, const char *at)
{
    if (type_is(type, TYPE_VOID))
        return fail(parser, at, "a value cannot be void");
    if (!expect(parser, ')') || !parse_loaded(parser, parse_unary, value))
        return false;
    bool same_bits = type_is(value->type, TYPE_SIGNED) && value->type.guessed &&
                     type_size(type) == type_size(value->type);
    *value = same_bits ? value_of_bits(type, value->bits) : value_convert(*value, type);
    return true;
}

static bool parse_address_of(struct parser *parser, struct value *value, const char *at)
{
    if (!nest(parser, parse_unary, value))
        return false;
    /* A function, an array or a label already stands for its address. */
    if (value->home == HOME_NONE && value->type.pointers)
        return true;
    if (value->home != HOME_MEMORY)
        return fail(parser, at, "only something in memory has an address");
    *value = value_of_bits(type_pointer_to(value->type, parser->scope->word_bytes), value->where);
    return true;
}

static bool parse_unary(struct parser *parser, struct value *value)
{
    const char *at = parser->next;
    struct type type;
    if (take_cast(parser, &type))
        return parse_cast(parser, type, value, at);
    if (take(parser, '&'))
        return parse_address_of(parser, value, at);
    if (!*at || !strchr("*!~-+", *at))
        return parse_subscripts(parser, value);

    advance(parser, 1);
    if (!parse_loaded(parser, parse_unary, value))
        return false;
    switch (*at) {
    case '*':
        return dereference(parser, value, at);
    case '!':
        *value = value_of_int(!value_is_true(*value));
        return true;
    case '~':
        return combine(parser, OPERATION_XOR, value, value_of_int(-1), at);
    default:
        return combine(parser, OPERATION_MULTIPLY, value, value_of_int(*at == '-' ? -1 : 1), at);
    }
}

/* The operator that comes next, or NULL. It `assigns` if it is the "+" of "+=". */
static const struct binary *peek_binary(const struct parser *parser, bool assigns)
{
    for (const struct binary *binary = binaries; binary < binaries + COUNT_OF(binaries); binary++) {
        size_t length = strlen(binary->spelling);
        if (strncmp(parser->next, binary->spelling, length) != 0)
            continue;
        bool can_assign = binary->precedence > BOTH && binary->operation < OPERATION_LESS;
        return (can_assign && parser->next[length] == '=') == assigns ? binary : NULL;
    }
    return NULL;
}

static bool parse_binary(struct parser *parser, enum precedence weakest, struct value *left)
{
    const char *left_at = parser->next;
    if (!parse_unary(parser, left))
        return false;
    for (const struct binary *binary;
         (binary = peek_binary(parser, false)) && binary->precedence >= weakest;) {
        const char *at = parser->next;
        advance(parser, strlen(binary->spelling));
        if (!load(parser, left, left_at))
            return false;
        bool is_logical = binary->precedence <= BOTH, was_dry = parser->dry;
        bool decided = is_logical && value_is_true(*left) == (binary->precedence == EITHER);
        const char *right_at = parser->next;
        struct value right;
        parser->dry |= decided;
        if (!parse_binary(parser, binary->precedence + 1, &right) ||
            !load(parser, &right, right_at))
            return false;
        parser->dry = was_dry;
        if (is_logical)
            *left = value_of_int(value_is_true(decided ? *left : right));
        else if (!combine(parser, binary->operation, left, right, at))
            return false;
    }
    return true;
}

static bool parse_conditional(struct parser *parser, struct value *value)
{
    const char *at = parser->next;
    if (!parse_binary(parser, EITHER, value))
        return false;
    if (!take(parser, '?'))
        return true;
    if (!load(parser, value, at))
        return false;
    bool holds = value_is_true(*value), was_dry = parser->dry;
    struct value yes, no;
    parser->dry = was_dry || !holds;
    if (!parse_loaded(parser, parse_assignment, &yes) || !expect(parser, ':'))
        return false;
    parser->dry = was_dry || holds;
    if (!parse_loaded(parser, parse_conditional, &no))
        return false;
    parser->dry = was_dry;
    struct type type = yes.type.pointers  ? yes.type
                       : no.type.pointers ? no.type
                                          : type_common(yes.type, no.type);
    *value = value_convert(holds ? yes : no, type);
    return true;
}

static bool parse_assignment(struct parser *parser, struct value *target)
{
    const char *target_at = parser->next;
    if (!parse_conditional(parser, target))
        return false;
    const char *at = parser->next;
    const struct binary *binary = peek_binary(parser, true);
    if (!binary && *at != '=')
        return true;
    if (parser->mode >= EXPRESSION_CHECK)
        return fail(parser, at, "a condition cannot assign; to compare, write '=='");
    if (target->home == HOME_NONE)
        return fail(parser, target_at, "only a register, a variable or *ADDRESS can be assigned");
    advance(parser, binary ? strlen(binary->spelling) + 1 : 1);

    struct value value, old = *target;
    if (!parse_loaded(parser, parse_assignment, &value))
        return false;
    if (binary &&
        !(load(parser, &old, target_at) && combine(parser, binary->operation, &old, value, at)))
        return false;
    target->bits = value_convert(binary ? old : value, target->type).bits;
    target->unread = false;
    parser->assigned = true;
    return parser->dry || parser->scope->store(parser->scope, target, parser->error) ||
           blame(parser, target_at);
}

static bool parse_all(struct parser *parser, const char *text, struct value *value)
{
    parser->next = text + words_space(text);
    if (!parse_loaded(parser, parse_assignment, value))
        return false;
    if (*parser->next)
        return fail(parser, parser->next, "expected an operator");
    return parser->assigned || parser->mode != EXPRESSION_ASSIGN ||
           fail(parser, parser->next, "expected '=' and the new value");
}

bool expression_evaluate(struct expression_scope *scope, const char *text,
                         enum expression_mode mode, struct value *value, const char **mistake,
                         struct error *error)
{
    struct parser parser = {.scope = scope, .mode = mode, .dry = true, .error = error};
    bool succeeded = parse_all(&parser, text, value);
    if (succeeded && mode < EXPRESSION_CHECK) {
        parser.dry = false;
        succeeded = parse_all(&parser, text, value);
    }
    *mistake = parser.mistake;
    return succeeded;
}
