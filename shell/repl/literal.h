/* The words of an expression that mean the same in any program: constants and type names. */
#pragma once

#include <stddef.h>

#include "shell/repl/value.h"

/* The length of what is at `text`, or 0. "f.part.0", "f@plt" and "ns::f" are names, and so is
 * anything of several characters in single quotes. */
size_t literal_word_length(const char *text);
size_t literal_name_length(const char *text);
size_t literal_quoted_name_length(const char *text);

/* The rest move `*text` past what they read. `word_bytes` is the size of a long and a pointer. */

bool literal_starts_constant(const char *text);
/* One of C's constants, or a count such as 1,000,000, 1e6 or 1M, which is a long long. */
bool literal_read_constant(const char **text, unsigned word_bytes, struct value *value,
                           struct error *error);

/* As in a cast: "unsigned char *". False, having read nothing, if no type is there. */
bool literal_read_type(const char **text, unsigned word_bytes, struct type *type);
