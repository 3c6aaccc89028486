/* Where a procedure keeps its caller's registers. Much of MIPS's C library has no call frame
 * information, and there the procedure's own stores tell. */
#include "sim/image/dwarf.h"

enum { SCAN_BYTES_MAX = 4096 };

static uint64_t bit(unsigned number)
{
    return (uint64_t)1 << number;
}

static bool read_rules(Dwarf_CFI *table, guest_addr address, struct unwind_rules *rules)
{
    Dwarf_Frame *frame = NULL;
    if (!table || dwarf_cfi_addrframe(table, address, &frame) != 0)
        return false;
    Dwarf_Op room[3], *operations = NULL;
    size_t count = 0;
    if (dwarf_frame_cfa(frame, &operations, &count) == 0 && count == 1 &&
        operations->atom == DW_OP_bregx && operations->number < DEBUG_FIRST_FLOAT)
        *rules = (struct unwind_rules){true, (unsigned)operations->number,
                                       .offset = (int64_t)operations->number2};
    for (unsigned number = 0; number < DEBUG_REGISTERS; number++) {
        if (dwarf_frame_register(frame, (int)number, room, &operations, &count) != 0 || !count ||
            operations->atom != DW_OP_call_frame_cfa ||
            (count > 1 && (count > 2 || operations[1].atom != DW_OP_plus_uconst)))
            continue;
        rules->saved |= bit(number);
        rules->saved_at[number] = count > 1 ? (int64_t)operations[1].number : 0;
    }
    free(frame);
    return true;
}

/* What is known of the registers, part of the way through a procedure. */
struct scan {
    const struct isa *isa;
    uint64_t written;           /* by DWARF's numbers */
    bool is_known[UOP_REGS];    /* it holds the stack pointer on entry, plus ... */
    int64_t offset[UOP_REGS];   /* ... this */
    unsigned copy_of[UOP_REGS]; /* for a temporary: the register that it was made from */
};

unsigned debug_register_number(const struct isa *isa, unsigned number)
{
    if (number - isa->first_float < DEBUG_REGISTERS - DEBUG_FIRST_FLOAT)
        return DEBUG_FIRST_FLOAT + number - isa->first_float;
    return number < DEBUG_FIRST_FLOAT ? number : DEBUG_REGISTERS;
}

static void scan_store(struct scan *scan, const struct uop *uop, struct unwind_rules *rules)
{
    if (uop->a >= UOP_REGS || uop->b >= UOP_REGS || !scan->is_known[uop->a] ||
        uop->size < scan->isa->word_bytes)
        return;
    unsigned number =
        debug_register_number(scan->isa, uop->b < UOP_FIRST_TEMP ? uop->b : scan->copy_of[uop->b]);
    if (number == DEBUG_REGISTERS)
        return;
    /* A double may be made of an even register and the next. */
    number -= number >= DEBUG_FIRST_FLOAT && uop->size > scan->isa->word_bytes ? number % 2 : 0;
    if ((scan->written | rules->saved) & bit(number) || !(scan->isa->preserved & bit(number)))
        return;
    rules->saved |= bit(number);
    rules->saved_at[number] = scan->offset[uop->a] + uop->imm;
}

/* A frame that has been opened stays so: an epilogue on the way is that of another path. */
static void scan_result(struct scan *scan, const struct uop *uop)
{
    bool from_register = uop->a < UOP_REGS;
    bool adds =
        from_register && uop->code == UOP_ADD && uop->b == UOP_IMM && scan->is_known[uop->a];
    if (uop->dst == scan->isa->sp && (!adds || uop->imm > 0))
        return;
    scan->is_known[uop->dst] = adds && (uop->dst == scan->isa->sp || uop->dst >= UOP_FIRST_TEMP);
    scan->offset[uop->dst] = adds ? scan->offset[uop->a] + uop->imm : 0;
    scan->copy_of[uop->dst] = !from_register            ? UOP_REGS
                              : uop->a < UOP_FIRST_TEMP ? uop->a
                                                        : scan->copy_of[uop->a];
    if (debug_register_number(scan->isa, uop->dst) < DEBUG_REGISTERS)
        scan->written |= bit(debug_register_number(scan->isa, uop->dst));
}

static void scan_code(struct image *image, guest_addr address, struct unwind_rules *rules)
{
    const struct isa *isa = image->isa;
    struct scan scan = {.isa = isa};
    scan.is_known[isa->sp] = true;
    guest_addr start = image_procedure_at(image, address)->start;
    uint32_t word;
    for (guest_addr pc = start;
         pc < address && pc - start < SCAN_BYTES_MAX && image_word_at(image, pc, &word);
         pc += INSN_BYTES) {
        struct insn insn;
        struct uop uops[UOP_MAX];
        isa->decode(isa, word, pc, &insn);
        unsigned count = isa->lift(isa, &insn, pc, uops);
        for (const struct uop *uop = uops; uop < uops + count; uop++)
            if (uop->code == UOP_STORE)
                scan_store(&scan, uop, rules);
            else if (uop->dst < UOP_REGS)
                scan_result(&scan, uop);
    }
}

void image_unwind_rules(struct image *image, guest_addr address, struct unwind_rules *rules)
{
    *rules = (struct unwind_rules){0};
    struct debug *debug = image_debug(image);
    if (!debug || (!read_rules(debug->eh_frame, address, rules) &&
                   !read_rules(dwarf_getcfi(debug->dwarf), address, rules)))
        scan_code(image, address, rules);
}
