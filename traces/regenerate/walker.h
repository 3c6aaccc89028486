/* Abstract execution: follows the code of a trace from block to block, as the record log directs,
 * and runs the slices that compute addresses. */
#pragma once

#include "traces/regenerate/stretch.h"
#include "traces/regenerator.h"

struct walker;

struct walker *walker_create(const struct trace *trace);
void walker_destroy(struct walker *walker);
/* Before the first run: slices are not translated. */
void walker_interpret(struct walker *walker);

/* Takes the next CODE chunk, after making all the changes that are left of the one before. */
bool walker_open_code(struct walker *walker, const struct chunk *code, struct error *error);
/* Goes to the start of a stretch, which must last until the next. */
bool walker_start(struct walker *walker, const struct stretch *stretch, struct error *error);
/* Gives at least one instruction, and none past `limit`, which is within the stretch. */
bool walker_run(struct walker *walker, uint64_t limit, struct batch *batch, struct error *error);
