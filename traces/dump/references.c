/* The dumps that are a line for each reference: Valgrind's lackey, and din for the Dinero cache
 * simulators. */
#include "traces/dump/formats.h"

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

const struct dump_format dump_lackey = {"lackey", .has_addresses = true, .write = write_lackey};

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

const struct dump_format dump_din = {"din", .has_addresses = true, .write = write_din};
