/* Pieces of bytes that are kept for as long as qsim runs: the first in memory, and the rest in a
 * temporary file that has no name. */
#pragma once

#include "sim/base/bytes.h"
#include "sim/base/error.h"

struct tape;

struct tape *tape_create(size_t most_in_memory);
void tape_destroy(struct tape *tape);

/* What the disk has no room for stays in memory too. */
void tape_append(struct tape *tape, const struct buffer *piece);
size_t tape_count(const struct tape *tape);
bool tape_read(const struct tape *tape, size_t index, struct buffer *piece, struct error *error);
