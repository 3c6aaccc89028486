/* C's expressions, evaluated as they are parsed. */
#pragma once

#include "shell/repl/value.h"

enum { EXPRESSION_MAX_DEPTH = 200 };

/* What names mean, and where values live. */
struct expression_scope {
    unsigned word_bytes;
    /* `name` keeps its `$`. It must have no effect, and leave memory unread. */
    bool (*find)(struct expression_scope *self, const char *name, struct value *value,
                 struct error *error);
    /* Fills in the bits of a value in memory; of a composite, only sees that it is there. */
    bool (*load)(struct expression_scope *self, struct value *value, struct error *error);
    /* Writes the value to its home, and leaves in it what the home then holds. */
    bool (*store)(struct expression_scope *self, struct value *value, struct error *error);
    /* May be NULL. `name` is one word, or "struct", "union", "class" or "enum" and one. */
    bool (*find_type)(struct expression_scope *self, const char *name, struct type *type);
    bool big_endian;
};

enum expression_mode {
    EXPRESSION_LOOK,         /* the value may be a composite, or missing */
    EXPRESSION_LOCATE,       /* the same, and it is not read */
    EXPRESSION_EVALUATE,     /* it is a number or a pointer */
    EXPRESSION_ASSIGN,       /* the same, but it must hold an assignment */
    EXPRESSION_CHECK,        /* only see that it could serve as a condition */
    EXPRESSION_CHECK_SYNTAX, /* the same, where symbols may be defined later */
    EXPRESSION_CHECK_LOOK,   /* only see that it could be looked at */
};

/* All of `text` must be the expression. Nothing is assigned unless it all parses. On failure
 * `*mistake` points into the text. */
bool expression_evaluate(struct expression_scope *scope, const char *text,
                         enum expression_mode mode, struct value *value, const char **mistake,
                         struct error *error);
