#include "sim/base/colour.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool colour_is_possible(FILE *out)
{
    const char *kind = getenv("TERM");
    return kind && *kind && strcmp(kind, "dumb") != 0 && isatty(fileno(out));
}

static bool is_wanted(FILE *out)
{
    const char *refusal = getenv("NO_COLOR");
    return !(refusal && *refusal) && colour_is_possible(out);
}

struct paint colour_for(FILE *out, enum colour colour)
{
    /* ECMA-48's graphic renditions. */
    static const char *const renditions[] = {[COLOUR_RED] = "\033[31m",
                                             [COLOUR_YELLOW] = "\033[33m",
                                             [COLOUR_GREEN] = "\033[32m",
                                             [COLOUR_CYAN] = "\033[36m",
                                             [COLOUR_BOLD] = "\033[1m"};
    if (colour == COLOUR_NONE || !is_wanted(out))
        return (struct paint){"", ""};
    return (struct paint){renditions[colour], "\033[0m"};
}
