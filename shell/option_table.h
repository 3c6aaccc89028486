/* Every option, once. Parsing, help and suggestions all read these rows. */
#pragma once

#include "shell/options.h"

struct option_row {
    const char *name;  /* as help shows it; one dash does as well as two */
    const char *alias; /* may be NULL */
    const char *value; /* what help calls its value; NULL for a flag */
    const char *help;
    unsigned scopes; /* enum scope */

    /* The error need not name the option. A flag's `text` is NULL. */
    bool (*set)(struct options *options, const struct option_row *row, const char *text,
                struct error *error);
    size_t field; /* the offset in struct options, for the `set` functions that rows share */

    /* Each of the rest may be NULL. */
    const char *(*choice)(size_t index); /* the values allowed, and then NULL */
    const char *needs;                   /* an option without which this one is pointless */
    const char *variable;                /* of the environment, which gives its default */
    /* Makes the value optional, and says whether the next word is one. Without, `text` is NULL. */
    bool (*is_value)(const char *word);
};

enum { OPTION_ROWS_MAX = 128 };

const struct option_row *option_rows(size_t *count);
/* "a, b or c". The caller frees it. */
char *option_list_choices(const struct option_row *row);
