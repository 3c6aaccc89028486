/* `qsim --complete WORD...`: what may come next on a command line, for the scripts in completions/.
 * The last WORD is the one being typed, which may be empty. The answer is
 *     files|folders|none SKIP      which paths fit, after the word's first SKIP characters
 *     CANDIDATE[:DESCRIPTION]      a line for each other text that fits there */
#pragma once

#define COMPLETION_OPTION "--complete"

/* `words` ends with NULL. Returns the exit status. */
int completion_main(const char *const *words);
