#include "sim/base/lines.h"

#include <errno.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static bool ends_line(int byte)
{
    return byte == '\n' || byte == '\r' || byte == EOF;
}

/* Passes over what is left of the line before. */
static int first_byte(struct line_reader *reader)
{
    while (reader->number && !ends_line(reader->ending))
        reader->ending = getc_unlocked(reader->file);
    int byte = reader->ending == EOF ? EOF : getc_unlocked(reader->file);
    return byte == '\n' && reader->ending == '\r' ? getc_unlocked(reader->file) : byte;
}

static const char *problem_of(const struct line_reader *reader)
{
    if (ferror(reader->file))
        return strerror(errno);
    if (!reader->ending)
        return "this is not text in UTF-8; save it in that encoding";
    return ends_line(reader->ending) ? NULL : "a line has at most 65536 bytes";
}

bool line_read(struct line_reader *reader)
{
    if (reader->ending == EOF)
        return false;
    int byte = first_byte(reader);
    size_t length = 0;
    for (; byte && !ends_line(byte) && length < LINE_BYTES_MAX; byte = getc_unlocked(reader->file))
        reader->bytes[length++] = (char)byte;
    reader->bytes[length] = '\0';
    reader->ending = byte;
    reader->number++;
    reader->problem = problem_of(reader);
    bool is_marked = strncmp(reader->bytes, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0;
    reader->text = reader->bytes + (is_marked ? strlen(BYTE_ORDER_MARK) : 0);
    return length || byte != EOF || reader->problem;
}
