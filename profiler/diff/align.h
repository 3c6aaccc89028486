/* Finds which of a procedure's source lines are the same after its file was edited. A profile has
 * no source text, so only the lines' numbers and costs can show it. */
#pragma once

#include "profiler/diff/costs.h"

/* Of one procedure in one file, with rising numbers. */
struct line_run {
    const struct costs_line *items;
    size_t count;
};

/* For each old line, the index of the new one, or COSTS_NONE. They rise. The caller frees them. */
size_t *align_lines(struct line_run old, struct line_run new);
