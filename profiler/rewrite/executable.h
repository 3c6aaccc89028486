/* Writes the ELF file of a rewritten program: its old segments, and three new ones. */
#pragma once

#include "profiler/rewrite/program.h"

/* The first holds the file's headers and lies lowest, where every kernel expects them. */
enum piece_kind { PIECE_HEADERS, PIECE_RECORD, PIECE_CODE, PIECES };

enum { HEADERS_BYTES = 4096 }; /* at the start of their piece, which leaves room for them */

struct piece {
    guest_addr address; /* a multiple of RECORD_UNIT */
    struct buffer bytes;
};

/* Whether the headers have room for those of the new segments. */
bool executable_has_room(const struct program *program);
void executable_write(const struct program *program, const struct piece pieces[PIECES],
                      guest_addr entry, const struct buffer *plan, struct buffer *out);
