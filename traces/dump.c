/* Lines are put together by hand, as printf would take many times as long as regenerating them. */
#include "traces/dump.h"

#include <endian.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "sim/base/text.h"
#include "traces/regenerator.h"

enum {
    OUTPUT_BYTES = 1 << 16,
    LINE_MAX_BYTES = 4096, /* with a name of NAME_MAX_BYTES that is all escapes, twice */
    NAME_MAX_BYTES = 256,
    CACHED_LINES = 1 << 16,
    EVENT_WIDTH = 10,
    PLACE_WIDTH = 32,
    INSN_WIDTH = 28,
    ADDRESS_DIGITS = 8,
    PROGRAM_IMAGE = 1,
};

/* The part of a line of text that depends only on the instruction. */
struct cached_line {
    guest_addr pc, bias;
    uint32_t word;
    unsigned image;
    size_t length;
    char *text;
};

struct dump {
    const struct trace *trace;
    FILE *out;
    int failure; /* an errno */
    struct image **images;
    struct cached_line *lines;
    uint64_t insns, references;
    size_t used;
    char output[OUTPUT_BYTES + LINE_MAX_BYTES];
};

static void flush(struct dump *dump)
{
    if (!dump->failure && fwrite(dump->output, 1, dump->used, dump->out) != dump->used)
        dump->failure = errno;
    dump->used = 0;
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
    for (size_t i = 0; i < batch->span_count; i++) {
        const struct span *span = batch->spans[i];
        for (unsigned index = 0; index < span->length; index++) {
            struct completion step = span_completion(span, index, &addresses);
            char *end = write(dump, dump->output + dump->used, event++, span, &step);
            dump->used = (size_t)(end - dump->output);
            if (dump->used >= OUTPUT_BYTES)
                flush(dump);
        }
    }
}

/* text */

static char *short_name(const char *name)
{
    char start[NAME_MAX_BYTES];
    snprintf(start, sizeof start, "%s", name);
    return text_harmless(start);
}

static char *describe_place(struct image *image, guest_addr address, bool name_image)
{
    const struct symbol *symbol = image_symbol_at(image, address);
    const struct procedure *procedure = symbol ? NULL : image_procedure_at(image, address);
    char *file = short_name(name_image ? image_name(image) : "");
    char *name = short_name(symbol ? symbol->name : procedure->name);
    char *text = alloc_printf("%s%s%s+0x%" PRIx64, file, name_image ? ":" : "", name,
                              address - (symbol ? symbol->address : procedure->start));
    free(name);
    free(file);
    return text;
}

static const struct cached_line *line_of(struct dump *dump, const struct span *span,
                                         const struct completion *step)
{
    struct cached_line *line = &dump->lines[step->pc / INSN_BYTES % CACHED_LINES];
    if (line->text && line->pc == step->pc && line->word == step->insn.word &&
        line->image == span->image && line->bias == span->bias)
        return line;
    char insn[INSN_TEXT_MAX];
    dump->trace->isa->print(dump->trace->isa, &step->insn, step->pc, insn);
    char *place = describe_place(dump->images[span->image], step->pc - span->bias,
                                 span->image > PROGRAM_IMAGE);
    int insn_width = step->insn.flags & (INSN_LOADS | INSN_STORES) ? INSN_WIDTH : 0;
    free(line->text);
    *line = (struct cached_line){step->pc, span->bias, step->insn.word, span->image, .length = 0};
    line->text = alloc_printf("  0x%0*" PRIx64 "  %-*s  %-*s", ADDRESS_DIGITS, step->pc,
                              PLACE_WIDTH, place, insn_width, insn);
    line->length = strlen(line->text);
    free(place);
    return line;
}

static inline char *put_text(struct dump *dump, char *out, uint64_t event, const struct span *span,
                             const struct completion *step)
{
    const struct cached_line *line = line_of(dump, span, step);
    out = put_bytes(put_decimal(out, event, EVENT_WIDTH), line->text, line->length);
    if (step->access != ACCESS_NONE) {
        out = step->access == ACCESS_LOAD ? PUT_LITERAL(out, "  load  0x")
                                          : PUT_LITERAL(out, "  store 0x");
        out = put_hex(out, step->address, ADDRESS_DIGITS);
    } else if (step->insn.flags & INSN_STORES) {
        out = PUT_LITERAL(out, "  failed");
    }
    return PUT_LITERAL(out, "\n");
}

static bool start_text(struct dump *dump, struct error *error)
{
    dump->lines = alloc_zeroed(CACHED_LINES, sizeof *dump->lines);
    dump->images = trace_create_images(dump->trace, error);
    return dump->images;
}

static void write_text(struct dump *dump, const struct batch *batch)
{
    write_insns(dump, batch, put_text);
}

/* lackey */

static inline char *put_lackey(struct dump *dump, char *out, uint64_t event,
                               const struct span *span, const struct completion *step)
{
    (void)dump, (void)event, (void)span;
    out = put_hex(PUT_LITERAL(out, "I  "), step->pc, ADDRESS_DIGITS);
    out = put_decimal(PUT_LITERAL(out, ","), INSN_BYTES, 0);
    if (step->access != ACCESS_NONE) {
        out = step->access == ACCESS_LOAD ? PUT_LITERAL(out, "\n L ") : PUT_LITERAL(out, "\n S ");
        out = put_hex(out, step->address, ADDRESS_DIGITS);
        out = put_decimal(PUT_LITERAL(out, ","), step->insn.access_size, 0);
    }
    return PUT_LITERAL(out, "\n");
}

static void write_lackey(struct dump *dump, const struct batch *batch)
{
    write_insns(dump, batch, put_lackey);
}

/* din */

static inline char *put_din(struct dump *dump, char *out, uint64_t event, const struct span *span,
                            const struct completion *step)
{
    (void)dump, (void)event, (void)span;
    out = put_hex(PUT_LITERAL(out, "2 "), step->pc, 1);
    if (step->access != ACCESS_NONE) {
        out = step->access == ACCESS_LOAD ? PUT_LITERAL(out, "\n0 ") : PUT_LITERAL(out, "\n1 ");
        out = put_hex(out, step->address, 1);
    }
    return PUT_LITERAL(out, "\n");
}

static void write_din(struct dump *dump, const struct batch *batch)
{
    write_insns(dump, batch, put_din);
}

/* none */

static void add_totals(struct dump *dump, const struct batch *batch)
{
    dump->insns += batch->insn_count;
    dump->references += batch->address_count - batch->failed_stores;
}

static void write_totals(struct dump *dump)
{
    dump->used = (size_t)snprintf(dump->output, OUTPUT_BYTES,
                                  "%" PRIu64 " instructions, %" PRIu64 " data references\n",
                                  dump->insns, dump->references);
}

static const struct dump_format formats[] = {
    {"text", "each instruction with its event, symbol and data address", start_text, write_text,
     NULL},
    {"lackey", "as Valgrind's lackey writes it", NULL, write_lackey, NULL},
    {"din", "for the Dinero cache simulators", NULL, write_din, NULL},
    {"none", "regenerate everything, and write only the totals", NULL, add_totals, write_totals},
};

const struct dump_format *dump_formats(size_t *count)
{
    *count = COUNT_OF(formats);
    return formats;
}

static bool write_stream(struct dump *dump, const struct dump_format *format,
                         struct regenerator *regenerator, struct error *error)
{
    if (format->start && !format->start(dump, error))
        return false;
    struct batch batch;
    while (!dump->failure && regenerator_next(regenerator, &batch))
        format->write(dump, &batch);
    bool good = regenerator_check(regenerator, error);
    if (good && format->finish)
        format->finish(dump);
    flush(dump);
    if (!dump->failure && fflush(dump->out) != 0)
        dump->failure = errno;
    if (dump->failure == EPIPE)
        clearerr(dump->out);
    else if (dump->failure)
        return error_set(error, "cannot write the dump: %s", strerror(dump->failure));
    return good;
}

bool dump_trace(const struct trace *trace, const struct dump_format *format, uint64_t from,
                uint64_t count, FILE *out, struct error *error)
{
    struct regenerator *regenerator = regenerator_create(trace, from, count, error);
    if (!regenerator)
        return false;
    struct dump *dump = NEW(struct dump);
    dump->trace = trace;
    dump->out = out;
    uint64_t last = trace->last.of[EVENT_INSTRUCTIONS];
    bool good = from <= last ? write_stream(dump, format, regenerator, error)
                             : error_set(error, "%s ends at event %s; give a smaller --from",
                                         trace->container->path, text_count(last).text);
    for (size_t i = 0; dump->lines && i < CACHED_LINES; i++)
        free(dump->lines[i].text);
    free(dump->lines);
    trace_destroy_images(dump->images);
    free(dump);
    regenerator_destroy(regenerator);
    return good;
}
