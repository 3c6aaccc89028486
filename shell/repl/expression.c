/* A recursive descent parser, with precedence climbing for the binary operators. Operands that C
 * leaves unevaluated are parsed `dry`: they get their types, but nothing is loaded or stored. */
#include "shell/repl/expression.h"

#include <string.h>

#include "shell/repl/parser.h"
#include "shell/repl/words.h"
#include "sim/base/alloc.h"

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
        parser_advance(parser, strlen(binary->spelling));
        if (!parser_load(parser, left, left_at))
            return false;
        bool is_logical = binary->precedence <= BOTH, was_dry = parser->dry;
        bool decided = is_logical && value_is_true(*left) == (binary->precedence == EITHER);
        const char *right_at = parser->next;
        struct value right;
        parser->dry |= decided;
        if (!parse_binary(parser, binary->precedence + 1, &right) ||
            !parser_load(parser, &right, right_at))
            return false;
        parser->dry = was_dry;
        if (is_logical)
            *left = value_of_int(value_is_true(decided ? *left : right));
        else if (!parser_combine(parser, binary->operation, left, right, at))
            return false;
    }
    return true;
}

static bool parse_conditional(struct parser *parser, struct value *value)
{
    const char *at = parser->next;
    if (!parse_binary(parser, EITHER, value))
        return false;
    if (!parser_take(parser, '?'))
        return true;
    if (!parser_load(parser, value, at))
        return false;
    bool holds = value_is_true(*value), was_dry = parser->dry;
    struct value yes, no;
    parser->dry = was_dry || !holds;
    if (!parse_loaded(parser, parse_assignment, &yes) || !parser_expect(parser, ':'))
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

bool parse_assignment(struct parser *parser, struct value *target)
{
    const char *target_at = parser->next;
    if (!parse_conditional(parser, target))
        return false;
    const char *at = parser->next;
    const struct binary *binary = peek_binary(parser, true);
    if (!binary && *at != '=')
        return true;
    if (parser->mode >= EXPRESSION_CHECK)
        return parser_fail(parser, at, "a condition cannot assign; to compare, write '=='");
    if (type_is(target->type, TYPE_COMPOSITE))
        return parser_fail(parser, target_at, "assign its members or elements, one at a time");
    if (target->missing && !parser->dry)
        return parser_fail(parser, target_at, "that has been optimized out");
    if (target->home == HOME_NONE && target->type.described)
        return parser_fail(parser, target_at,
                           "that has no one place here, so it cannot be assigned");
    if (target->home == HOME_NONE)
        return parser_fail(parser, target_at,
                           "only a register, a variable or *ADDRESS can be assigned");
    parser_advance(parser, binary ? strlen(binary->spelling) + 1 : 1);

    struct value value, old = *target;
    if (!parse_loaded(parser, parse_assignment, &value))
        return false;
    if (binary && !(parser_load(parser, &old, target_at) &&
                    parser_combine(parser, binary->operation, &old, value, at)))
        return false;
    value = binary ? old : value;
    target->bits = type_has_kind(target->type, DATA_BOOLEAN)
                       ? value_is_true(value)
                       : value_convert(value, target->type).bits;
    target->unread = false;
    parser->assigned = true;
    return parser->dry || parser->scope->store(parser->scope, target, parser->error) ||
           parser_blame(parser, target_at);
}

static bool parse_all(struct parser *parser, const char *text, struct value *value)
{
    parser->next = text + words_space(text);
    const char *at = parser->next;
    bool looks = parser->mode == EXPRESSION_LOOK || parser->mode == EXPRESSION_CHECK_LOOK;
    if (!parser_nest(parser, parse_assignment, value) ||
        (parser->mode != EXPRESSION_LOCATE &&
         !(looks ? parser_fetch : parser_load)(parser, value, at)))
        return false;
    if (*parser->next)
        return parser_fail(parser, parser->next, "expected an operator");
    return parser->assigned || parser->mode != EXPRESSION_ASSIGN ||
           parser_fail(parser, parser->next, "expected '=' and the new value");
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
