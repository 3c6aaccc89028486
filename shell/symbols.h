/* Symbols and source lines across all the images that a thread sees, at the addresses of the run.
 * The program is searched first, and then the libraries in the order that they were loaded. */
#pragma once

#include "shell/view.h"

/* A symbol where the run has it. */
struct placed_symbol {
    const struct symbol *symbol;
    struct image *image;
    guest_addr address;
};

/* The image that lies lowest, as Linux loads them; NULL if there is none. */
struct image *symbols_program(struct view view);
/* The placements in that order, but with those of `first` before all. The caller frees them. */
struct placement *symbols_search_order(struct view view, const struct image *first, size_t *count);

/* The first symbol, of code or data, called `name`; failing that, the first clone of it. */
bool symbols_find(struct view view, const char *name, struct placed_symbol *found);
/* The symbol or label that holds `address`. The offset is `address - found->address`. */
bool symbols_at(struct view view, guest_addr address, struct placed_symbol *found);
bool symbols_line_at(struct view view, guest_addr address, struct source_line *line);
/* `address`, or the end of the code there that callers may skip: the first place that all reach. */
guest_addr symbols_past_skippable(struct view view, guest_addr address);

/* The next two return a number of distinct addresses, which the caller frees. They look only in
 * `only`, as `image_placed` may want, or everywhere if that is NULL. */

/* The entries of every function or code label called `name`, and of its clones. A name of the form
 * sub_ADDRESS, as reports give to procedures without a symbol, works too. */
size_t symbols_find_function(struct view view, const struct placement *only, const char *name,
                             guest_addr **addresses);
/* As image_find_line. `line` becomes the line that the first image with a match chose. */
size_t symbols_find_line(struct view view, const struct placement *only, struct source_line *line,
                         guest_addr **addresses);

/* Visits every symbol until `visit` returns false. */
void symbols_each(struct view view,
                  bool (*visit)(void *context, const struct placed_symbol *symbol), void *context);
/* The name that a mistyped one most likely stands for, or NULL. */
const char *symbols_suggest(struct view view, const char *name, bool code_only);
