/* Registers, in gdb's order, and memory. */
#include "isa/alpha/alpha.h"
#include "isa/mips/mips.h"
#include "shell/gdb/gdb.h"
#include "shell/message.h"
#include "sim/board/board.h"
#include "sim/board/cp0.h"
#include "sim/history.h"
#include "sim/mmu.h"

/* Some of gdb's registers, which follow one another there and here. */
struct run {
    const char *feature, *name;
    unsigned count;
    enum { OF_ISA, OF_PC, OF_CP0, OF_NOTHING } source;
    unsigned first;
};

static const struct run mips_runs[] = {
    {"cpu", "r", 32, OF_ISA, MIPS_ZERO},
    {"cp0", "status", 1, OF_CP0, CP0_STATUS},
    {"cpu", "lo", 1, OF_ISA, MIPS_LO},
    {"cpu", "hi", 1, OF_ISA, MIPS_HI},
    {"cp0", "badvaddr", 1, OF_CP0, CP0_BAD_VADDR},
    {"cp0", "cause", 1, OF_CP0, CP0_CAUSE},
    {"cpu", "pc", 1, OF_PC, 0},
    {"fpu", "f", 32, OF_ISA, MIPS_F0},
    {"fpu", "fcsr", 1, OF_ISA, MIPS_FCSR},
    {"fpu", "fir", 1, OF_NOTHING, 0},
    {0},
};

static const struct run alpha_runs[] = {
    {.count = 63, OF_ISA, ALPHA_V0}, {.count = 1, OF_ISA, ALPHA_FPCR},   {.count = 1, OF_PC, 0},
    {.count = 1, OF_NOTHING, 0},     {.count = 1, OF_ISA, ALPHA_UNIQUE}, {0},
};

static const struct run *runs_of(const struct isa *isa)
{
    return isa == &alpha_isa ? alpha_runs : mips_runs;
}

const char *gdb_architecture(const struct isa *isa)
{
    return isa == &alpha_isa ? "alpha" : "mips";
}

static bool is_float(const struct isa *isa, const struct run *run)
{
    return run->source == OF_ISA && run->first == isa->first_float;
}

static unsigned size_of(const struct isa *isa, const struct run *run)
{
    return is_float(isa, run) && mips_is_fr1(isa) ? sizeof(double) : isa->word_bytes;
}

static void describe_feature(const struct isa *isa, const char *feature, FILE *out)
{
    fprintf(out, "<feature name=\"org.gnu.gdb.mips.%s\">", feature);
    unsigned number = 0;
    for (const struct run *run = mips_runs; run->count; number += run++->count) {
        unsigned size = size_of(isa, run);
        const char *type = !is_float(isa, run)      ? "int"
                           : size == sizeof(double) ? "ieee_double"
                                                    : "ieee_single";
        for (unsigned i = 0; i < run->count && !strcmp(run->feature, feature); i++) {
            fprintf(out, run->count > 1 ? "<reg name=\"%s%u" : "<reg name=\"%s", run->name, i);
            fprintf(out, "\" bitsize=\"%u\" regnum=\"%u\" type=\"%s\"/>", size * BYTE_BITS,
                    number + i, type);
        }
    }
    fputs("</feature>", out);
}

void gdb_describe_registers(const struct isa *isa, FILE *out)
{
    static const char *const features[] = {"cpu", "cp0", "fpu"};
    for (size_t i = 0; i < COUNT_OF(features) && runs_of(isa) == mips_runs; i++)
        describe_feature(isa, features[i], out);
}

static uint64_t value_of(struct view view, const struct run *run, unsigned index)
{
    if (run->source == OF_ISA)
        return view_cpu(view)->regs[run->first + index];
    if (run->source == OF_CP0 && view_memory(view)->mmu)
        return board_cp0_register(view.machine, run->first);
    return run->source == OF_PC ? view_cpu(view)->pc : 0;
}

bool gdb_read_registers(struct gdb *gdb, const char *text)
{
    struct view view;
    if (*text || !gdb_find_view(gdb, gdb->looked_at, &view))
        return false;
    const struct isa *isa = view_isa(view);
    for (const struct run *run = runs_of(isa); run->count; run++) {
        for (unsigned i = 0; i < run->count; i++) {
            uint8_t bytes[sizeof(uint64_t)];
            bytes_store(bytes, size_of(isa, run), isa->big_endian, value_of(view, run, i));
            gdb_reply_hex(gdb, bytes, size_of(isa, run));
        }
    }
    return true;
}

/* gdb shows no reason for a refusal, and no warning, so those go to qsim's own terminal. */
static bool may_change(const struct gdb *gdb)
{
    const struct session *session = gdb->repl->session;
    if (session->replaying)
        message_print("a replay follows its trace, so nothing in it can be changed");
    else if (history_is_past(session->history) && !history_has_strayed(session->history))
        message_print("this changes the past, so the recorded future no longer follows; "
                      "going backward drops the change");
    return !session->replaying;
}

static bool set_register(struct gdb *gdb, struct view view, const struct run *run, unsigned index,
                         uint64_t value)
{
    if (value == uop_unsigned(value_of(view, run, index), size_of(view_isa(view), run)))
        return true;
    if (run->source == OF_ISA && may_change(gdb))
        machine_set_register_of(view.machine, view.thread, run->first + index, value);
    else if (run->source == OF_PC && view.thread == machine_thread(view.machine) && may_change(gdb))
        machine_set_pc(view.machine, value);
    else
        return false;
    return true;
}

bool gdb_write_register(struct gdb *gdb, const char *text)
{
    struct view view;
    uint64_t index;
    if (!gdb_find_view(gdb, gdb->looked_at, &view) || !gdb_take_number(&text, '=', &index))
        return false;
    const struct isa *isa = view_isa(view);
    const struct run *run = runs_of(isa);
    for (; run->count && index >= run->count; run++)
        index -= run->count;
    struct buffer bytes = {0};
    gdb_take_bytes(&text, &bytes);
    bool done = run->count && bytes.size == size_of(isa, run) &&
                set_register(gdb, view, run, (unsigned)index,
                             bytes_load(bytes.data, size_of(isa, run), isa->big_endian));
    buffer_clear(&bytes);
    return done && gdb_reply(gdb, "OK");
}

/* Memory. gdb extends the sign of a 32-bit MIPS address. */

static bool take_range(struct gdb *gdb, const char **text, struct view *view, guest_addr *start,
                       uint64_t *size)
{
    if (!gdb_find_view(gdb, gdb->looked_at, view) || !gdb_take_number(text, ',', start))
        return false;
    *start &= view_isa(*view)->address_mask;
    return gdb_take_number(text, ':', size);
}

bool gdb_read_memory(struct gdb *gdb, const char *text)
{
    struct view view;
    guest_addr start;
    uint64_t size;
    if (!take_range(gdb, &text, &view, &start, &size))
        return false;
    uint8_t byte;
    for (uint64_t i = 0;
         i < MIN(size, PACKET_MAX / 2) && mmu_peek(view_memory(view), start + i, &byte, 1); i++)
        gdb_reply_hex(gdb, &byte, 1);
    return gdb->reply.size;
}

bool gdb_write_memory(struct gdb *gdb, const char *text)
{
    struct view view;
    guest_addr start;
    uint64_t size;
    if (!take_range(gdb, &text, &view, &start, &size))
        return false;
    struct buffer bytes = {0};
    gdb_take_bytes(&text, &bytes);
    bool done =
        bytes.size == size &&
        (!size || (may_change(gdb) && mmu_poke(view_memory(view), start, bytes.data, size)));
    buffer_clear(&bytes);
    return done && gdb_reply(gdb, "OK");
}
