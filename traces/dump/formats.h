/* What the writers of dump formats share. Each format has a row in the table in dump.c.
 *
 * Lines are put together by hand, as printf would take many times as long as regenerating them. */
#pragma once

#include <endian.h>
#include <string.h>

#include "traces/dump.h"
#include "traces/lens.h"

enum {
    OUTPUT_BYTES = 1 << 16,
    LINE_MAX_BYTES = 4096, /* with a name of NAME_MAX_BYTES that is all escapes, twice */
    NAME_MAX_BYTES = 256,
    ADDRESS_DIGITS = 8,
};

struct dump {
    const struct trace *trace;
    const struct dump_options *options;
    void *state; /* the format's own */
    struct lens lens;
    const struct batch *batch; /* that write_insns is at */
    FILE *out;
    int failure;                /* an errno */
    uint64_t insns, references; /* so far, of those selected */
    size_t used;
    char output[OUTPUT_BYTES + LINE_MAX_BYTES];
};

extern const struct dump_format dump_text, dump_lackey, dump_din, dump_champsim, dump_simpoint,
    dump_chrome;

void dump_flush(struct dump *dump);

/* Where to put the next line, of at most LINE_MAX_BYTES. */
static inline char *dump_begin_line(struct dump *dump)
{
    return dump->output + dump->used;
}

static inline void dump_end_line(struct dump *dump, const char *end)
{
    dump->used = (size_t)(end - dump->output);
    if (dump->used >= OUTPUT_BYTES)
        dump_flush(dump);
}

static inline char *put_bytes(char *out, const char *bytes, size_t size)
{
    memcpy(out, bytes, size);
    return out + size;
}

#define PUT_LITERAL(out, text) put_bytes(out, text, sizeof(text) - 1)

/* Writes 1 to 8 digits, and scribbles on the rest of 8 bytes. */
static inline char *put_short_hex(char *out, uint32_t number, int digits)
{
    /* Spreads the digits over the bytes of a word, and makes characters of all at once. */
    const uint64_t ones = 0x0101010101010101;
    uint64_t word = number << 4 * (ADDRESS_DIGITS - digits);
    word = (word | word << 16) & 0x0000ffff0000ffff;
    word = (word | word << 8) & 0x00ff00ff00ff00ff;
    word = (word | word << 4) & 15 * ones;
    word = htobe64(word + '0' * ones + ((word + 6 * ones) >> 4 & ones) * ('a' - '9' - 1));
    memcpy(out, &word, sizeof word);
    return out + digits;
}

static inline char *put_hex(char *out, uint64_t number, int least_digits)
{
    int digits = MAX(least_digits, (67 - __builtin_clzll(number | 1)) / 4);
    if (digits > ADDRESS_DIGITS)
        out = put_short_hex(out, (uint32_t)(number >> 32), digits - ADDRESS_DIGITS);
    return put_short_hex(out, (uint32_t)number, MIN(digits, ADDRESS_DIGITS));
}

static inline char *put_decimal(char *out, uint64_t number, int width)
{
    char text[sizeof "18446744073709551615"];
    int length = 0;
    do {
        text[sizeof text - ++length] = (char)('0' + number % 10);
        number /= 10;
    } while (number);
    for (; width > length; width--)
        *out++ = ' ';
    return put_bytes(out, text + sizeof text - length, (size_t)length);
}

/* Writes the lines of one instruction at `out`, and returns their end. */
typedef char *(*insn_writer)(struct dump *dump, char *out, uint64_t event, const struct span *span,
                             const struct completion *step);

static inline __attribute__((always_inline)) void
write_insns(struct dump *dump, const struct batch *batch, insn_writer write)
{
    const guest_addr *addresses = batch->addresses;
    uint64_t event = batch->first;
    dump->batch = batch;
    for (size_t i = 0; i < batch->span_count; i++) {
        const struct span *span = batch->spans[i];
        for (unsigned index = 0; index < span->length; index++) {
            struct completion step = span_completion(span, index, &addresses);
            dump_end_line(dump, write(dump, dump_begin_line(dump), event++, span, &step));
        }
    }
}
