/* Reads text as any editor or console leaves it: lines end in LF, CRLF or CR, and may start with a
 * byte order mark, since files get joined. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum { LINE_BYTES_MAX = 1 << 16 };

/* Set `file`, and zero the rest. */
struct line_reader {
    FILE *file;
    uint64_t number;     /* of the latest line, from 1 */
    char *text;          /* that line, without its end */
    const char *problem; /* why it cannot be used, and what to do; or NULL */
    int ending;          /* the byte that it was given up at, or that ended it */
    char bytes[LINE_BYTES_MAX + 1];
};

/* False at the end of the file. It waits for nothing beyond the line, or beyond a problem. */
bool line_read(struct line_reader *reader);
