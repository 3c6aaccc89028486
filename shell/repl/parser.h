/* What the two halves of the expression parser share: expression.c has the binary operators, and
 * operand.c what they join. */
#pragma once

#include "shell/repl/expression.h"

struct parser {
    struct expression_scope *scope;
    enum expression_mode mode;
    const char *next; /* never at a space */
    unsigned depth;
    bool dry, assigned;
    const char *mistake;
    struct error *error;
};

typedef bool parse_function(struct parser *parser, struct value *value);
parse_function parse_assignment, parse_unary;

/* Both return false. The first is for a failure whose message is already set. */
bool parser_blame(struct parser *parser, const char *at);
bool parser_fail(struct parser *parser, const char *at, const char *message);

void parser_advance(struct parser *parser, size_t length);
bool parser_take(struct parser *parser, char wanted);
bool parser_expect(struct parser *parser, char wanted);
/* Every cycle of the grammar passes through here, which bounds the host's stack. */
bool parser_nest(struct parser *parser, parse_function *parse, struct value *value);

/* Reads the value from memory, if that is still to be done. */
bool parser_fetch(struct parser *parser, struct value *value, const char *at);
/* The same for an operand, which must be a number or a pointer. An array becomes a pointer. */
bool parser_load(struct parser *parser, struct value *value, const char *at);
bool parse_loaded(struct parser *parser, parse_function *parse, struct value *value);
bool parser_combine(struct parser *parser, enum operation operation, struct value *left,
                    struct value right, const char *at);
