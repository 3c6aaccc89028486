/* The routines that new code calls. Each is entered with a frame on the stack that holds the return
 * address register, and preserves every other register unless it says otherwise. */
#include "profiler/rewrite/syscalls.h"

enum { MAX_PROBES = 1024, SITE_SPREAD_BITS = 5, INSN_BITS = 2, LOW_BITS = INSN_BYTES - 1 };

/* What the work registers are used for. */
enum { SITE, KEY, SLOT, PLACE, TRIES, A, B };

static unsigned reg(const struct translation *t, unsigned role)
{
    return t->survey->target->work[role];
}

static void move_work(struct translation *t, enum op op)
{
    for (unsigned i = 0; i < WORK_REGISTERS; i++)
        asm_imm(&t->as, op, reg(t, i), t->as.isa->sp, FRAME_WORK + i * COUNTER_BYTES);
}

void runtime_move_registers(struct translation *t, enum op op, int offset)
{
    const struct isa *isa = t->survey->isa;
    for (unsigned i = 0; i < SAVED_REGISTERS_BYTES / sizeof(uint64_t); i++)
        if (i != isa->zero && i != isa->sp)
            asm_imm(&t->as, op, i, isa->sp, offset + (int)(i * sizeof(uint64_t)));
}

void runtime_call(struct translation *t, label routine)
{
    struct assembler *as = &t->as;
    const unsigned sp = as->isa->sp, ra = as->isa->ra;
    asm_imm(as, OP_ADD_IMM, sp, sp, -FRAME_BYTES);
    asm_imm(as, OP_STORE, ra, sp, FRAME_RA);
    asm_call(as, routine);
    asm_imm(as, OP_LOAD, ra, sp, FRAME_RA);
    asm_imm(as, OP_ADD_IMM, sp, sp, FRAME_BYTES);
}

void runtime_load_from_pool(struct translation *t, unsigned d, enum pool_entry entry)
{
    guest_addr address = t->pool_address + (guest_addr)entry * POOL_STRIDE;
    asm_constant(&t->as, d, window_of(address));
    asm_imm(&t->as, OP_LOAD, d, d, (int16_t)address);
}

/* d = a + value, by way of B. */
static void add_constant(struct translation *t, unsigned d, unsigned a, uint64_t value)
{
    asm_constant(&t->as, reg(t, B), value);
    asm_op(&t->as, OP_ADD, d, a, reg(t, B));
}

void runtime_claim_word(struct translation *t, unsigned place, int offset, unsigned value,
                        label other)
{
    struct assembler *as = &t->as;
    const unsigned a = reg(t, A);
    label again = asm_here(as), taken = asm_label(as), done = asm_label(as);
    asm_imm(as, OP_LOAD_LINKED, a, place, offset);
    asm_if(as, OP_IF_NOT_ZERO, a, taken);
    asm_move(as, a, value);
    asm_imm(as, OP_STORE_CONDITIONAL, a, place, offset);
    asm_if(as, OP_IF_ZERO, a, again);
    asm_goto(as, done);
    asm_bind(as, taken);
    asm_if_different(as, a, value, other);
    asm_bind(as, done);
}

/* Counts the pair in SITE and KEY, in the hash table. A slot's two words are claimed one after the
 * other and never change again, so this needs no lock. Uses all other work registers. */
static void count_pair(struct translation *t)
{
    struct assembler *as = &t->as;
    const unsigned site = reg(t, SITE), key = reg(t, KEY), slot = reg(t, SLOT);
    const unsigned place = reg(t, PLACE), tries = reg(t, TRIES), width = as->isa->word_bytes;
    const int slot_bits = __builtin_ctz(SLOT_WORDS * width);
    const int spare_bits = 8 * (int)width - __builtin_ctz(t->plan->slot_count);
    asm_imm(as, OP_SHL, slot, site, SITE_SPREAD_BITS);
    asm_imm(as, OP_SHR, place, key, INSN_BITS);
    asm_op(as, OP_ADD, slot, slot, place);
    asm_constant(as, tries, MAX_PROBES);

    label probe = asm_here(as), next = asm_label(as), found = asm_label(as);
    /* The slot's number modulo their count, times a slot's size; no shift may exceed 31. */
    asm_imm(as, OP_SHL, place, slot, spare_bits / 2);
    asm_imm(as, OP_SHL, place, place, spare_bits - spare_bits / 2);
    asm_imm(as, OP_SHR, place, place, spare_bits / 2);
    asm_imm(as, OP_SHR, place, place, spare_bits - spare_bits / 2 - slot_bits);
    add_constant(t, place, place, t->record + t->layout.slots);
    runtime_claim_word(t, place, 0, site, next);
    runtime_claim_word(t, place, (int)width, key, next);
    asm_imm(as, OP_ADD_IMM, place, place, (int64_t)SLOT_WORDS / 2 * width);
    asm_goto(as, found);
    asm_bind(as, next);
    asm_imm(as, OP_ADD_IMM, slot, slot, 1);
    asm_imm(as, OP_ADD_IMM, tries, tries, -1);
    asm_if(as, OP_IF_NOT_ZERO, tries, probe);
    asm_constant(as, place, counter_address(t, COUNTER_LOST));
    asm_bind(as, found);
    counters_add_at(t, &(struct count){0}, place, 0, reg(t, A));
}

/* Sets `d` to the `enum way_in` for the address in KEY. Uses A and B. */
static void find_way_in(struct translation *t, unsigned d)
{
    struct assembler *as = &t->as;
    const struct span text = t->survey->program->text;
    const unsigned a = reg(t, A), b = reg(t, B);
    label outside = asm_label(as);
    add_constant(t, a, reg(t, KEY), -text.start);
    asm_constant(as, b, text.end - text.start);
    asm_op(as, OP_BELOW, d, a, b);
    asm_if(as, OP_IF_ZERO, d, outside);
    asm_imm(as, OP_AND_IMM, b, a, LOW_BITS);
    asm_op(as, OP_SUB, a, a, b);
    runtime_load_from_pool(t, b, POOL_WAYS_IN);
    asm_op(as, OP_ADD, a, a, b);
    asm_imm(as, OP_LOAD_WORD, d, a, 0);
    asm_bind(as, outside);
}

/* Counts the frame's target for the site in the base register, and leaves there the stub to go to,
 * or 0 to go to the target itself. Only such a target may enter the site's cache. */
static void write_look_up(struct translation *t)
{
    struct assembler *as = &t->as;
    const unsigned base = as->target->base, place = reg(t, PLACE), a = reg(t, A);
    label diverted = asm_label(as), done = asm_label(as), sound = asm_label(as);
    t->look_up = asm_here(as);
    move_work(t, OP_STORE);
    asm_move(as, reg(t, SITE), base);
    asm_imm(as, OP_LOAD, reg(t, KEY), as->isa->sp, FRAME_TARGET);
    count_pair(t);
    find_way_in(t, base);
    asm_if(as, OP_IF_NOT_ZERO, base, diverted);
    asm_imm(as, OP_SHL, place, reg(t, SITE), __builtin_ctz(SITE_BYTES));
    asm_imm(as, OP_AND_IMM, a, reg(t, KEY), SITE_BYTES - WAY_BYTES);
    asm_op(as, OP_ADD, place, place, a);
    add_constant(t, place, place, t->record + t->layout.sites - (uint64_t)SITE_FIRST * SITE_BYTES);
    runtime_claim_word(t, place, 0, reg(t, KEY), done);
    asm_goto(as, done);

    asm_bind(as, diverted);
    asm_imm(as, OP_BELOW_IMM, a, base, WAYS);
    asm_if(as, OP_IF_ZERO, a, sound);
    asm_op(as, OP_TRAP, 0, 0, 0);
    asm_bind(as, sound);
    runtime_load_from_pool(t, a, POOL_CODE);
    asm_op(as, OP_ADD, base, base, a);
    asm_bind(as, done);
    move_work(t, OP_LOAD);
    asm_through(as, OP_GOTO_REG, 0, as->isa->ra);
}

/* Signals. Flow that a signal interrupts is not conserved if the handler never returns. So the
 * address is counted when a handler starts, and again when it ends, and the two mostly cancel. */

static int pc_offset(const struct translation *t, const struct signal_frame *frame)
{
    const struct isa *isa = t->survey->isa;
    return (int)(frame->pc + (isa->big_endian ? sizeof(uint64_t) - isa->word_bytes : 0));
}

/* Goes to `done` unless the frame's return address leads straight to a system call. */
static void check_return_address(struct translation *t, label done)
{
    struct assembler *as = &t->as;
    const unsigned a = reg(t, A), b = reg(t, B);
    asm_imm(as, OP_LOAD, a, as->isa->sp, FRAME_RA);
    asm_if(as, OP_IF_ZERO, a, done);
    asm_imm(as, OP_LOAD_WORD, a, a, as->target->sigreturn_offset);
    asm_constant(as, b, asm_encode(as, OP_SYSCALL, 0, 0, 0));
    asm_if_different(as, a, b, done);
}

/* Sets PLACE to where the interrupted address is kept, and SLOT to where the handler is to return.
 */
static void find_signal_frame(struct translation *t, label done)
{
    struct assembler *as = &t->as;
    const unsigned context = t->survey->program->abi->argument_registers[2], a = reg(t, A);
    label found = asm_label(as);
    for (unsigned i = 0; i < SIGNAL_FRAMES && as->target->frames[i].sigreturn; i++) {
        const struct signal_frame *frame = &as->target->frames[i];
        asm_imm(as, OP_ADD_IMM, reg(t, PLACE), context, pc_offset(t, frame));
        runtime_load_from_pool(t, reg(t, SLOT), POOL_RESUME + i);
        asm_imm(as, OP_ADD_IMM, a, as->isa->sp, FRAME_BYTES + frame->context);
        asm_op(as, OP_SUB, a, a, context);
        asm_if(as, OP_IF_ZERO, a, found);
    }
    asm_goto(as, done);
    asm_bind(as, found);
    check_return_address(t, done);
}

/* Sets B to the byte of POOL_REWINDS for the address in KEY, if that is in the new code. */
static void find_rewind(struct translation *t, label outside)
{
    struct assembler *as = &t->as;
    const unsigned offset = reg(t, TRIES), a = reg(t, A), b = reg(t, B);
    runtime_load_from_pool(t, a, POOL_CODE);
    asm_op(as, OP_SUB, offset, reg(t, KEY), a);
    runtime_load_from_pool(t, b, POOL_CODE_SIZE);
    asm_op(as, OP_BELOW, b, offset, b);
    asm_if(as, OP_IF_ZERO, b, outside);
    asm_imm(as, OP_SHR, offset, offset, INSN_BITS);
    runtime_load_from_pool(t, a, POOL_REWINDS);
    asm_op(as, OP_ADD, a, a, offset);
    asm_op(as, OP_LOAD_BYTE, b, a, 0);
}

void runtime_check_place(struct translation *t, unsigned context, label vague)
{
    struct assembler *as = &t->as;
    label clear = asm_label(as);
    asm_imm(as, OP_LOAD, reg(t, KEY), context, pc_offset(t, as->target->frames));
    find_rewind(t, clear);
    asm_imm(as, OP_AND_IMM, reg(t, B), reg(t, B), VAGUE_BIT);
    asm_if(as, OP_IF_NOT_ZERO, reg(t, B), vague);
    asm_bind(as, clear);
}

/* Does nothing unless a handler is starting, and its signal came in the program's own code. */
static void write_on_signal(struct translation *t)
{
    struct assembler *as = &t->as;
    const unsigned key = reg(t, KEY), offset = reg(t, TRIES), b = reg(t, B);
    label done = asm_label(as), old_text = asm_label(as), count = asm_label(as);
    t->on_signal = asm_here(as);
    move_work(t, OP_STORE);
    find_signal_frame(t, done);
    asm_imm(as, OP_LOAD, key, reg(t, PLACE), 0);
    find_rewind(t, old_text);
    asm_imm(as, OP_AND_IMM, b, b, UINT8_MAX - VAGUE_BIT);
    asm_op(as, OP_SUB, key, key, b);
    asm_imm(as, OP_STORE, key, reg(t, PLACE), 0);
    asm_goto(as, count);

    asm_bind(as, old_text);
    find_way_in(t, offset);
    asm_imm(as, OP_ADD_IMM, offset, offset, -WAY_HOSTED);
    asm_if(as, OP_IF_NOT_ZERO, offset, done);

    asm_bind(as, count);
    asm_imm(as, OP_STORE, reg(t, SLOT), as->isa->sp, FRAME_RA);
    asm_constant(as, reg(t, SITE), SITE_INTERRUPTED);
    count_pair(t);
    asm_bind(as, done);
    move_work(t, OP_LOAD);
    asm_through(as, OP_GOTO_REG, 0, as->isa->ra);
}

void runtime_return_from_signal(struct translation *t, const struct signal_frame *frame)
{
    asm_move(&t->as, t->survey->program->abi->argument_registers[0], t->as.isa->sp);
    syscalls_enter(t, frame->sigreturn);
}

/* The handler may have changed the address. Every register is about to be restored. */
static void write_resume(struct translation *t, unsigned kind)
{
    struct assembler *as = &t->as;
    const struct signal_frame *frame = &as->target->frames[kind];
    t->resumes[kind] = asm_here(as);
    asm_imm(as, OP_LOAD, reg(t, KEY), as->isa->sp, frame->context + pc_offset(t, frame));
    asm_constant(as, reg(t, SITE), SITE_RESUMED);
    count_pair(t);
    runtime_return_from_signal(t, frame);
}

void runtime_count_unknown(struct translation *t, unsigned site)
{
    asm_constant(&t->as, reg(t, KEY), ADDRESS_UNKNOWN);
    asm_constant(&t->as, reg(t, SITE), site);
    count_pair(t);
}

void runtime_count_interruption(struct translation *t, unsigned context)
{
    asm_imm(&t->as, OP_LOAD, reg(t, KEY), context, pc_offset(t, t->as.target->frames));
    asm_constant(&t->as, reg(t, SITE), SITE_INTERRUPTED);
    count_pair(t);
}

void runtime_write(struct translation *t)
{
    t->as.is_vague = true;
    write_look_up(t);
    write_on_signal(t);
    for (unsigned i = 0; i < SIGNAL_FRAMES && t->survey->target->frames[i].sigreturn; i++)
        write_resume(t, i);
    t->as.is_vague = false;
    ending_write(t);
    fatal_write_handler(t);
}
