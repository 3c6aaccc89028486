/* A point in the code as a user names it. It holds for any run, wherever that loads its images. */
#pragma once

#include "shell/view.h"

struct repl;

struct location {
    enum { LOCATION_FUNCTION, LOCATION_LINE, LOCATION_ADDRESS } kind;
    char *name; /* the function, the source file, or the path of the image that holds the address */
    unsigned line;
    guest_addr address; /* the image's own; or the run's, if `name` is NULL */
};

/* FUNCTION, FILE:LINE, LINE, *ADDRESS, or nothing for the pc. It fails as a command does. */
bool location_parse(struct repl *repl, char *text, struct location *location);
void location_clear(struct location *location);

/* Its addresses in the run, which the caller frees: within `only`, unless that is NULL. */
size_t location_find(const struct location *location, struct view view,
                     const struct placement *only, guest_addr **addresses);
/* Says why nothing was found. Returns whether a library that is loaded later could mend that. */
bool location_explain(const struct location *location, struct view view, struct error *error);
/* The line to show for one of its addresses. Several may start there, and a user who named one of
 * them expects that one. Its `file` is NULL if there is none. */
struct source_line location_line(const struct location *location, struct view view,
                                 guest_addr address);
/* Parses and finds. Returns 0 on failure. */
size_t location_resolve(struct repl *repl, char *text, guest_addr **addresses);
/* As it could be typed again. */
void location_print(const struct location *location);
