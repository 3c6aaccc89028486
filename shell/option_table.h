/* Every option, once. Parsing, help, suggestions, completion and the manual page all read these
 * rows. */
#pragma once

#include "shell/options.h"

struct option_row {
    const char *name;  /* as help shows it; one dash does as well as two */
    const char *alias; /* may be NULL */
    const char *value; /* what help calls its value; NULL for a flag. See also completion.c */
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

/* Declares a function for option_row.set. */
#define OPTION_SETTER(name)                                                            \
    bool name(struct options *options, const struct option_row *row, const char *text, \
              struct error *error)

#define OPTION_NOTES                                                        \
    "N may be written 1000000, 1,000,000, 1_000_000, 1e6, 1M or 0xf4240.\n" \
    "An output named - is stdout."

enum { OPTION_ROWS_MAX = 128 };

const struct option_row *option_rows(size_t *count);

/* Whether a word of the command line has the form of an option. */
bool option_is_one(const char *word);
/* The first row of these scopes that such a word spells, or NULL. Sets `value` to one that is part
 * of the word, as in "--seed=1" and "-L/usr", or to NULL. */
const struct option_row *option_find(const char *word, unsigned scopes, const char **value);
/* The row's name or its alias, whichever the word spells. */
const char *option_name_as_typed(const struct option_row *row, const char *word);
/* An option that the word is the beginning of, or else the one that it is nearest to, or NULL. */
const char *option_suggest(const char *word, enum scope scope);
/* "-o, --output OUT". The caller frees it. */
char *option_form(const struct option_row *row);
