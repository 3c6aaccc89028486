/* An input that stands for a whole file, without the sizes, checksums and compression that a
 * mutation would spoil. It is a series of *pieces*, each PIECE_MARK, four letters, a key as a
 * `number`, and a body up to the next mark. A target that uses these has its inputs mutated a piece
 * at a time. seeds/files.py writes them. */
#pragma once

#include "sim/base/alloc.h"
#include "sim/container.h"

#define PIECE_MARK "\n\xf7PIECE "

struct piece {
    uint32_t type;
    uint64_t key;
    const uint8_t *body;
    size_t size;
};

/* Takes the next piece from `in`, and skips whatever is before its mark. */
bool pieces_next(struct reader *in, struct piece *piece);

/* Writes a container whose chunks are the pieces. One of type STRM joins the chunk before it, as an
 * uncompressed stream of a trace's addresses.
 *
 * An input that starts as a container does is written as it is, but with its checksums put right.
 * That reaches the index and the zstd frames. */
void pieces_write_container(const char *name, enum container_kind kind, const uint8_t *data,
                            size_t size);
