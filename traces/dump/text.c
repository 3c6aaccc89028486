/* The dump for a person: each instruction with its event, symbol and data address. */
#include <inttypes.h>

#include "sim/base/text.h"
#include "traces/dump/formats.h"
#include "traces/regenerate/pages.h"

enum {
    CACHED_LINES = 1 << 16,
    EVENT_WIDTH = 10,
    PLACE_WIDTH = 32,
    INSN_WIDTH = 28,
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

struct text {
    struct image **images;
    unsigned thread, processor; /* of the latest line; the run starts with 0 and 0 */
    unsigned asid;
    struct cached_line lines[CACHED_LINES];
};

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
    struct text *text = dump->state;
    struct cached_line *line = &text->lines[step->pc / INSN_BYTES % CACHED_LINES];
    if (line->text && line->pc == step->pc && line->word == step->insn.word &&
        line->image == span->image && line->bias == span->bias)
        return line;
    char insn[INSN_TEXT_MAX];
    dump->trace->isa->print(dump->trace->isa, &step->insn, step->pc, insn);
    char *place = describe_place(text->images[span->image], step->pc - span->bias,
                                 span->image > PROGRAM_IMAGE);
    int insn_width = step->insn.flags & (INSN_LOADS | INSN_STORES) ? INSN_WIDTH : 0;
    free(line->text);
    *line = (struct cached_line){step->pc, span->bias, step->insn.word, span->image, .length = 0};
    line->text = alloc_printf("  %-*s  %-*s", PLACE_WIDTH, place, insn_width, insn);
    line->length = strlen(line->text);
    free(place);
    return line;
}

static inline char *put_address(const struct dump *dump, char *out, guest_addr address)
{
    out = put_hex(PUT_LITERAL(out, "0x"), address, ADDRESS_DIGITS);
    if (!dump->batch->pages)
        return out;
    guest_addr physical = pages_look_up(dump->batch->pages, address).physical;
    return put_hex(PUT_LITERAL(out, " @0x"), physical, ADDRESS_DIGITS);
}

static inline char *put_text(struct dump *dump, char *out, uint64_t event, const struct span *span,
                             const struct completion *step)
{
    const struct cached_line *line = line_of(dump, span, step);
    out = put_decimal(out, event, EVENT_WIDTH);
    if (dump->batch->pages) {
        static const char modes[MMU_MODES][sizeof "  k"] = {"  k", "  s", "  u"};
        out = PUT_LITERAL(out, modes[dump->batch->privilege.mode]);
    }
    out = put_address(dump, PUT_LITERAL(out, "  "), step->pc);
    out = put_bytes(out, line->text, line->length);
    if (step->access != ACCESS_NONE) {
        out = step->access == ACCESS_LOAD ? PUT_LITERAL(out, "  load  ")
                                          : PUT_LITERAL(out, "  store ");
        out = put_address(dump, out, step->address);
    } else if (step->insn.flags & INSN_STORES) {
        out = PUT_LITERAL(out, "  failed");
    }
    return PUT_LITERAL(out, "\n");
}

static bool start(struct dump *dump, struct error *error)
{
    struct text *text = dump->state = NEW(struct text);
    text->images = trace_create_images(dump->trace, error);
    return text->images;
}

static void announce(struct dump *dump, const struct thread *thread)
{
    char *name = short_name(thread->name), *out = dump_begin_line(dump);
    out += snprintf(out, LINE_MAX_BYTES,
                    "# thread %" PRIu32 " of process %" PRIu32 " (%s) on processor %u\n",
                    thread->id, thread->process, name, thread->processor);
    dump_end_line(dump, out);
    free(name);
}

static void write_batch(struct dump *dump, const struct batch *batch)
{
    struct text *text = dump->state;
    if (batch->thread->number != text->thread || batch->thread->processor != text->processor)
        announce(dump, batch->thread);
    if (batch->privilege.asid != text->asid) {
        char *out =
            put_decimal(PUT_LITERAL(dump_begin_line(dump), "# ASID "), batch->privilege.asid, 0);
        dump_end_line(dump, PUT_LITERAL(out, "\n"));
    }
    text->asid = batch->privilege.asid;
    text->thread = batch->thread->number;
    text->processor = batch->thread->processor;
    write_insns(dump, batch, put_text);
}

static void clear(void *state)
{
    struct text *text = state;
    for (size_t i = 0; i < CACHED_LINES; i++)
        free(text->lines[i].text);
    trace_destroy_images(text->images);
}

const struct dump_format dump_text = {"text", .start = start, .write = write_batch, .clear = clear};
