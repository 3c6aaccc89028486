/* ChampSim's trace: a `struct input_instr` of its inc/trace_instruction.h for each instruction.
 *
 * ChampSim was made for x86. It tells a branch's kind from which of three special registers the
 * record names, and takes its target from the next record. So a branch and its delay slot change
 * places here, while the addresses of the two records stay in order. */
#include "isa/operands.h"
#include "traces/dump/formats.h"

enum {
    DESTINATIONS = 2,
    SOURCES = 4,

    /* ChampSim's numbers. 0 is no register. */
    STACK_POINTER = 6,
    FLAGS = 25,
    INSTRUCTION_POINTER = 26,
    FIRST_ORDINARY = 32,

    CACHED_BITS = 14,
};

struct registers {
    uint8_t written[DESTINATIONS], read[SOURCES];
};

/* Little-endian. */
struct input_instr {
    uint64_t ip;
    uint8_t is_branch, branch_taken;
    struct registers registers;
    uint64_t stored[DESTINATIONS], loaded[SOURCES];
};

static_assert(sizeof(struct input_instr) == 64, "ChampSim's has no padding");

struct champsim {
    struct completion held; /* a branch that waits for its slot */
    bool holds;
    unsigned thread; /* of the latest batch */
    struct cached_registers {
        uint32_t word;
        bool known;
        struct registers registers;
    } cached[1 << CACHED_BITS];
};

/* Those that do not fit are left out. */
static void list_registers(const struct isa *isa, const struct register_set *set, bool with_sp,
                           uint8_t *list, size_t room)
{
    for (unsigned reg = 0; reg < isa->register_count && room; reg++) {
        /* Sticky flags would chain all floating-point operations, as no processor does. */
        if (!register_set_has(set, reg) || reg == isa->float_status || (reg == isa->sp && !with_sp))
            continue;
        *list++ = (uint8_t)(reg == isa->sp ? STACK_POINTER : FIRST_ORDINARY + reg);
        room--;
    }
}

static struct registers registers_of(struct dump *dump, const struct completion *step)
{
    struct champsim *champsim = dump->state;
    struct cached_registers *cached = &champsim->cached[step->pc / INSN_BYTES % (1 << CACHED_BITS)];
    if (!cached->known || cached->word != step->insn.word) {
        const struct isa *isa = dump->trace->isa;
        struct insn_operands operands = insn_operands(isa, &step->insn);
        bool with_sp = !insn_transfers(&step->insn);
        *cached = (struct cached_registers){.word = step->insn.word, .known = true};
        list_registers(isa, &operands.writes, with_sp, cached->registers.written, DESTINATIONS);
        list_registers(isa, &operands.reads, with_sp, cached->registers.read, SOURCES);
    }
    return cached->registers;
}

/* What makes ChampSim's inc/instruction.h see this kind of branch. */
static struct registers as_branch(struct registers own, const struct insn *insn, bool taken)
{
    uint8_t first = own.read[0], through = insn->flags & INSN_INDIRECT ? first : 0;
    if (insn->flow == FLOW_RETURN)
        return (struct registers){{INSTRUCTION_POINTER, STACK_POINTER}, {STACK_POINTER, through}};
    if (insn->flow == FLOW_CALL && taken)
        return (struct registers){{INSTRUCTION_POINTER, STACK_POINTER},
                                  {INSTRUCTION_POINTER, STACK_POINTER, through}};
    if (insn->flags & INSN_CONDITIONAL || !taken)
        return (struct registers){{INSTRUCTION_POINTER, own.written[0]},
                                  {INSTRUCTION_POINTER, first ? first : FLAGS, own.read[1]}};
    return (struct registers){{INSTRUCTION_POINTER, own.written[0]}, {through}};
}

/* `decided` is the span whose branch this is, or NULL. */
static void put_record(struct dump *dump, guest_addr ip, const struct completion *step,
                       const struct span *decided)
{
    struct input_instr record = {.ip = htole64(ip), .registers = registers_of(dump, step)};
    if (decided) {
        record.is_branch = true;
        record.branch_taken = decided->taken;
        record.registers = as_branch(record.registers, &step->insn, decided->taken);
    }
    if (step->access == ACCESS_LOAD)
        record.loaded[0] = htole64(step->address);
    else if (step->access == ACCESS_STORE)
        record.stored[0] = htole64(step->address);
    dump_end_line(dump, put_bytes(dump_begin_line(dump), (const char *)&record, sizeof record));
}

/* A branch that is parted from its slot, by a window's end or a signal, is written as no branch. */
static void release(struct dump *dump)
{
    struct champsim *champsim = dump->state;
    if (champsim->holds)
        put_record(dump, champsim->held.pc, &champsim->held, NULL);
    champsim->holds = false;
}

/* `decided` is the step's span, if the step is its last and it has a branch. */
static void put_step(struct dump *dump, const struct completion *step, const struct span *decided)
{
    struct champsim *champsim = dump->state;
    const struct completion *held = &champsim->held;
    bool transfers = insn_transfers(&step->insn);
    if (champsim->holds && decided && !transfers && step->pc == held->pc + INSN_BYTES) {
        put_record(dump, held->pc, step, NULL);
        put_record(dump, step->pc, held, decided);
        champsim->holds = false;
        return;
    }
    release(dump);
    if (transfers && !decided) {
        champsim->held = *step;
        champsim->holds = true;
    } else {
        put_record(dump, step->pc, step, transfers ? decided : NULL);
    }
}

static void write_batch(struct dump *dump, const struct batch *batch)
{
    struct champsim *champsim = dump->state;
    if (batch->thread->number != champsim->thread)
        release(dump);
    champsim->thread = batch->thread->number;
    const guest_addr *addresses = batch->addresses;
    for (size_t i = 0; i < batch->span_count; i++) {
        const struct span *span = batch->spans[i];
        for (unsigned index = 0; index < span->length; index++) {
            struct completion step = span_completion(span, index, &addresses);
            put_step(dump, &step, span->branch && index + 1 == span->length ? span : NULL);
        }
    }
}

static bool start(struct dump *dump, struct error *error)
{
    (void)error;
    dump->state = NEW(struct champsim);
    return true;
}

const struct dump_format dump_champsim = {
    "champsim",     .binary = true,       .has_addresses = true,
    .start = start, .write = write_batch, .finish = release};
