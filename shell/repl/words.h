/* Takes a command's line apart. The line is cut in place, so a word keeps its column. */
#pragma once

#include <stddef.h>

#include "sim/base/error.h"

/* How much white space `text` starts with. */
size_t words_space(const char *text);
/* Cuts white space off both ends. */
char *words_trim(char *text);

/* These move `*text` on to the word after the one that they take. */

/* The next word, which is empty at the end of the line. */
char *words_take(char **text);
/* Takes the next word only if it is `wanted`. */
bool words_take_if(char **text, const char *wanted);
/* The next word as sh reads it, with quotes, backslashes and a leading "~/". It also ends at a `<`
 * or `>` outside quotes. The caller frees it. NULL if a quote is not closed. */
char *words_take_quoted(char **text, struct error *error);
/* The folder that a leading `~/` names, or NULL if there is no such start or no HOME. */
const char *words_home_at(const char *text);
/* The one of these, which end with NULL, that a mistyped word most likely stands for; or NULL. */
const char *words_suggest(const char *word, const char *const *known);
