#include "profiler/flow/signature.h"

#include "isa/operands.h"
#include "sim/base/alloc.h"
#include "sim/base/map.h"

enum { MOST_STEPS = 400, MOST_STACK_SLOTS = 8, MOST_STACK_STEPS = 4096 };

/* Sets of registers are numbered as in an ISA's `preserved`. */
static uint64_t bit(unsigned reg)
{
    return reg < 64 ? (uint64_t)1 << reg : 0;
}

bool signature_pairs_floats(const struct isa *isa)
{
    return isa_fit_register(isa, isa->first_float, UINT64_MAX) != UINT64_MAX;
}

/* Following every path from an address, for as long as some register of interest is untouched. */

struct path {
    guest_addr at;
    uint64_t untouched;
};

struct scan {
    const struct image *image;
    const struct isa *isa;
    const struct procedure *caller; /* whose calls are entered; with NULL, none is */
    uint64_t read, wide, returned;  /* `wide` are those whose high half was read too */
    uint64_t used;                  /* read, other than by a callee that puts them in its frame */
    ARRAY(struct path) paths;
    struct map seen; /* address -> the registers that have been followed from there */
};

static bool decode(const struct image *image, guest_addr address, struct insn *insn)
{
    uint32_t word;
    if (!image_word_at(image, address, &word))
        return false;
    image_isa(image)->decode(image_isa(image), word, address, insn);
    return insn->flow != FLOW_FAULT;
}

/* A write to part of a floating-point register reads the rest, only to keep it. */
static uint64_t scan_float_reads(struct scan *scan, const struct insn *insn, uint64_t untouched)
{
    uint64_t all = 0;
    struct uop uops[UOP_MAX];
    for (unsigned count = scan->isa->lift(scan->isa, insn, 0, uops), i = 0; i < count; i++) {
        const struct uop *uop = &uops[i];
        bool masks = uop->code == UOP_AND && uop->b == UOP_IMM;
        if (masks && uop->imm == ~(int64_t)UINT32_MAX)
            continue;
        struct float_form form;
        bool is_narrow = uop->code == UOP_FLOAT
                             ? scan->isa->describe_float(uop, &form) && form.from == TYPE_SINGLE
                             : uop->size == sizeof(float) || (masks && uop->imm == UINT32_MAX);
        uint64_t read = (bit(uop->a) | bit(uop->b) | bit(uop->c)) & untouched;
        all |= read;
        scan->wide |= is_narrow ? 0 : read;
    }
    return all;
}

static void scan_insn(struct scan *scan, const struct insn *insn, guest_addr at,
                      uint64_t *untouched)
{
    struct insn_operands operands = insn_operands(scan->isa, insn);
    uint64_t read = operands.reads.bits[0] & *untouched, floats = -bit(scan->isa->first_float);
    if (insn->flags & INSN_LOADS) /* a partial load keeps some of its register */
        read &= bit(operands.base) | bit(operands.index);
    if (read & floats)
        read = (read & ~floats) | scan_float_reads(scan, insn, read & floats);
    scan->read |= read;
    bool is_in_callee = scan->caller && (at < scan->caller->start || at >= scan->caller->end);
    uint64_t frames = bit(scan->isa->sp) | scan->isa->preserved; /* one may be a frame pointer */
    if (!is_in_callee || operands.stored.reg == UOP_NONE || !(frames & bit(operands.base)))
        scan->used |= read;
    *untouched &= ~operands.writes.bits[0];
}

/* Leaves `path` at the next instruction, or with no registers to follow. */
static void step(struct scan *scan, struct path *path)
{
    struct insn insn, slot;
    if (!decode(scan->image, path->at, &insn) || insn.flow == FLOW_SYSCALL) {
        path->untouched = 0;
        return;
    }
    scan_insn(scan, &insn, path->at, &path->untouched);
    path->at += INSN_BYTES;
    if (!insn_transfers(&insn))
        return;
    uint64_t if_taken = path->untouched;
    if (insn.flags & INSN_DELAYED && decode(scan->image, path->at, &slot)) {
        scan_insn(scan, &slot, path->at, &if_taken);
        path->at += INSN_BYTES;
    }
    if (insn.flow == FLOW_RETURN)
        scan->returned |= if_taken;
    else if (!(insn.flags & INSN_INDIRECT) && (insn.flow == FLOW_JUMP || scan->caller))
        ARRAY_PUSH(scan->paths, (struct path){insn.target, if_taken});
    if (!(insn.flags & INSN_CONDITIONAL))
        path->untouched = 0;
    else if (!(insn.flags & INSN_ANNULS))
        path->untouched = if_taken;
}

/* Breadth first, so that the steps are spent near the start. */
static struct scan scan_from(struct place start, uint64_t registers, const struct procedure *caller)
{
    struct scan scan = {start.image, image_isa(start.image), .caller = caller};
    ARRAY_PUSH(scan.paths, (struct path){start.address, registers});
    for (size_t i = 0, steps = 0; i < scan.paths.count && steps < MOST_STEPS; i++) {
        struct path path = scan.paths.items[i];
        uint64_t seen = map_get_number(&scan.seen, path.at, 0);
        map_put_number(&scan.seen, path.at, 0, seen | path.untouched);
        path.untouched &= ~seen;
        for (size_t forks = scan.paths.count;
             path.untouched && forks == scan.paths.count && steps < MOST_STEPS; steps++)
            step(&scan, &path);
        if (path.untouched)
            ARRAY_PUSH(scan.paths, path);
    }
    ARRAY_CLEAR(scan.paths);
    map_clear(&scan.seen);
    return scan;
}

/* Floats. */

static uint64_t float_bits(const struct isa *isa, unsigned reg)
{
    return bit(reg) | (signature_pairs_floats(isa) ? bit(reg + 1) : 0);
}

static enum slot_type float_type(const struct scan *scan, unsigned reg)
{
    bool is_double =
        signature_pairs_floats(scan->isa) ? scan->read & bit(reg + 1) : scan->wide & bit(reg);
    return is_double || scan->isa->singles_are_wide ? SLOT_DOUBLE : SLOT_SINGLE;
}

/* Arguments on the stack. */

/* The constant that an instruction adds to its one source register; false if it does more. */
static bool adds_constant(const struct isa *isa, const struct insn *insn, int64_t *constant)
{
    struct uop uops[UOP_MAX];
    if (isa->lift(isa, insn, 0, uops) != 1)
        return false;
    *constant = uops->b == UOP_IMM ? uops->imm : 0;
    bool moves = uops->code == UOP_MOV || uops->code == UOP_OR;
    return uops->code == UOP_ADD || (moves && !*constant);
}

static void note_stack_load(const struct isa *isa, const struct insn *insn,
                            const struct insn_operands *operands, int64_t above,
                            struct passing_slot slots[MOST_STACK_SLOTS])
{
    int64_t index = (above - isa->convention.stack_offset) / isa->word_bytes;
    if (above < isa->convention.stack_offset || index >= MOST_STACK_SLOTS)
        return;
    enum slot_type type = SLOT_INTEGER;
    if (operands->result.reg >= isa->first_float && operands->result.reg != UOP_NONE)
        type = insn->access_size == sizeof(double) ? SLOT_DOUBLE : SLOT_SINGLE;
    if (type != SLOT_SINGLE || isa->word_bytes == sizeof(float))
        slots[index] = (struct passing_slot){
            type, true, isa->sp, (int32_t)(isa->convention.stack_offset + index * isa->word_bytes)};
}

/* They are loaded from above the frame, by the stack pointer or by a copy of it. The code is read
 * in order, as the frame is made near the start and lasts. */
static void add_stack_slots(const struct procedure *procedure, struct signature *signature)
{
    const struct isa *isa = image_isa(procedure->image);
    struct passing_slot slots[MOST_STACK_SLOTS] = {0};
    int64_t frame = 0, copy_frame = 0, constant = 0;
    unsigned copy = UOP_NONE;
    guest_addr size = MIN(procedure->end - procedure->start, MOST_STACK_STEPS * INSN_BYTES);
    struct insn insn;
    for (guest_addr at = 0; at < size && decode(procedure->image, procedure->start + at, &insn);
         at += INSN_BYTES) {
        struct insn_operands operands = insn_operands(isa, &insn);
        if (insn.flags & INSN_LOADS && (operands.base == isa->sp || operands.base == copy))
            note_stack_load(isa, &insn, &operands,
                            operands.offset - (operands.base == copy ? copy_frame : frame), slots);
        unsigned reg = operands.result.reg;
        bool is_near_sp =
            operands.reads.bits[0] == bit(isa->sp) && adds_constant(isa, &insn, &constant);
        if (reg == isa->sp && is_near_sp) {
            frame -= MIN(constant, 0);
        } else if (reg == isa->sp && copy == UOP_NONE) {
            break;
        } else if (is_near_sp && !constant && isa->preserved & bit(reg)) {
            copy = reg;
            copy_frame = frame;
        } else if (reg == copy && !(insn.flags & INSN_LOADS)) { /* a load is an epilogue's */
            copy = UOP_NONE;
        }
    }
    for (size_t i = 0; i < MOST_STACK_SLOTS; i++)
        if (slots[i].is_on_stack)
            signature->slots[signature->count++] = slots[i];
}

/* Signatures. */

struct signature signature_of(const struct procedure *procedure)
{
    const struct isa *isa = image_isa(procedure->image);
    const struct isa_convention *convention = &isa->convention;
    uint64_t words = (bit(convention->words) - 1) << convention->first_word, floats = 0;
    for (unsigned i = 0; i < convention->floats; i++)
        floats |= float_bits(isa, convention->first_float + i * convention->float_step);
    struct scan scan =
        scan_from((struct place){procedure->image, procedure->start}, words | floats, procedure);
    /* A callee with `...` saves registers up to the last, whether or not they hold anything. */
    if (scan.read & ~scan.used & bit(convention->first_word + convention->words - 1))
        scan.read = scan.used;

    struct signature signature = {0};
    bool is_full = false;
    for (unsigned i = 0; i < convention->words; i++) {
        unsigned word = convention->first_word + i;
        unsigned real = convention->first_float + i * convention->float_step;
        /* A word before one that is read is an argument too, unless floats may take its place. */
        bool has_word = scan.read & (scan.read & floats ? bit(word) : words & -bit(word));
        bool has_float = i < convention->floats && scan.read & float_bits(isa, real);
        if (has_float)
            signature.slots[signature.count++] =
                (struct passing_slot){float_type(&scan, real), .reg = (uint8_t)real};
        if (has_word)
            signature.slots[signature.count++] =
                (struct passing_slot){SLOT_INTEGER, .reg = (uint8_t)word};
        is_full |=
            (has_word && i + 2 >= convention->words) || (has_float && i + 1 == convention->floats);
    }
    if (is_full)
        add_stack_slots(procedure, &signature);
    return signature;
}

struct passing_slot signature_result_slot(const struct isa *isa, enum result_slot result)
{
    if (result < RESULT_SINGLE)
        return (struct passing_slot){SLOT_INTEGER, .reg = (uint8_t)(isa->result + result)};
    return (struct passing_slot){result == RESULT_SINGLE ? SLOT_SINGLE : SLOT_DOUBLE,
                                 .reg = isa->first_float};
}

struct result_use signature_results_at(struct place return_site)
{
    const struct isa *isa = image_isa(return_site.image);
    uint64_t words = bit(isa->convention.result_words) - 1;
    uint64_t floats = float_bits(isa, isa->first_float);
    struct scan scan = scan_from(return_site, words << isa->result | floats, NULL);
    struct result_use use = {(uint8_t)(scan.read >> isa->result & words),
                             (uint8_t)(scan.returned >> isa->result & words)};
    if (scan.read & floats)
        use.read |= 1 << (float_type(&scan, isa->first_float) == SLOT_SINGLE ? RESULT_SINGLE
                                                                             : RESULT_DOUBLE);
    else if (scan.returned & bit(isa->first_float))
        use.returned |= 1 << RESULT_SINGLE | 1 << RESULT_DOUBLE;
    return use;
}
