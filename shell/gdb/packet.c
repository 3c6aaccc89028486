/* The fields of packets, and the console's text as packets. */
#include <ctype.h>
#include <errno.h>
#include <stdarg.h>

#include "shell/gdb/gdb.h"
#include "sim/base/text.h"

bool gdb_reply(struct gdb *gdb, const char *format, ...)
{
    char text[sizeof(struct error)];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    buffer_put(&gdb->reply, text, strlen(text));
    return true;
}

static void put_hex(struct buffer *out, const uint8_t *bytes, size_t size)
{
    static const char digits[] = "0123456789abcdef";
    for (size_t i = 0; i < size; i++)
        buffer_put(out, (char[]){digits[bytes[i] / HEXADECIMAL], digits[bytes[i] % HEXADECIMAL]},
                   2);
}

bool gdb_reply_hex(struct gdb *gdb, const void *bytes, size_t size)
{
    put_hex(&gdb->reply, bytes, size);
    return true;
}

bool gdb_take_number(const char **text, char separator, uint64_t *number)
{
    char *end = NULL;
    errno = 0;
    *number = strtoull(*text, &end, HEXADECIMAL);
    if (!isxdigit((unsigned char)**text) || errno || (*end && *end != separator))
        return false;
    *text = end + (*end != '\0');
    return true;
}

void gdb_take_bytes(const char **text, struct buffer *bytes)
{
    for (const char *at;
         at = *text, isxdigit((unsigned char)at[0]) && isxdigit((unsigned char)at[1]); *text += 2)
        *buffer_extend(bytes, 1) =
            (uint8_t)strtoul((char[]){at[0], at[1], '\0'}, NULL, HEXADECIMAL);
}

static ssize_t write_to_console(void *gdb, const char *text, size_t size)
{
    enum { PIECE = 256 };
    for (size_t at = 0; at < size; at += PIECE) {
        struct buffer packet = {0};
        buffer_put(&packet, "O", 1);
        put_hex(&packet, (const uint8_t *)text + at, MIN(size - at, PIECE));
        connection_send(&((struct gdb *)gdb)->connection, &packet);
        buffer_clear(&packet);
    }
    return (ssize_t)size;
}

FILE *gdb_capture(struct gdb *gdb, FILE **stream)
{
    FILE *earlier = *stream;
    FILE *console = fopencookie(gdb, "w", (cookie_io_functions_t){.write = write_to_console});
    assert(console);
    fflush(earlier);
    *stream = console;
    return earlier;
}

void gdb_release(FILE **stream, FILE *earlier)
{
    fclose(*stream);
    *stream = earlier;
}
