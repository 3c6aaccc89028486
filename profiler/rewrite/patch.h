/* The steps that follow once the new code has its address. */
#pragma once

#include "profiler/rewrite/translation.h"

/* Turns the old text into doors, hosted calls and traps. False if one of them does not reach. */
bool patch_old_text(struct translation *t);
/* Writes the tables of POOL_WAYS_IN and POOL_REWINDS, one after the other. */
void patch_write_tables(const struct translation *t, struct buffer *out);
/* Fills in the plan's marks. */
void patch_add_marks(const struct translation *t, struct plan *plan);
