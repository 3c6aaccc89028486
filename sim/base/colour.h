/* Colour, for a terminal that can show it and a user who has not set NO_COLOR. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

enum colour { COLOUR_NONE, COLOUR_RED, COLOUR_YELLOW, COLOUR_GREEN, COLOUR_CYAN, COLOUR_BOLD };

/* What to write before and after some text. Both are empty where there is to be no colour. */
struct paint {
    const char *on, *off;
};

/* Whether it is a terminal that takes escape sequences. */
bool colour_is_possible(FILE *out);
struct paint colour_for(FILE *out, enum colour colour);
