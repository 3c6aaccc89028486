/* The engine jit does what interp does, on random programs made of every row of an ISA's table.
 *
 * Most accesses and indirect jumps go through a few registers that are left alone, so that a
 * program gets somewhere. At each stop the test meddles, as a debugger or a kernel might. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "profiler/profile.h"
#include "tests/unit/twins.h"

enum { PROGRAMS = 24, MOST_PROGRAMS = 200, STOPS = 150, WORDS = 120, LONGEST_RUN = 1500 };

/* From the origin: two pages of code, and data all round the pointers. PAGE suits every ISA. */
enum { PAGE = 1 << 13, DATA = 16 * PAGE, DATA_BYTES = 8 * PAGE };
enum { READ_WRITE = MEMORY_READ | MEMORY_WRITE };

/* What the registers that are left alone hold. */
enum role { DATA_POINTER, OTHER_POINTER, SMALL_INDEX, CODE_POINTER, ROLES };

struct program {
    struct twins *twins;
    const struct isa *isa;
    struct dice *dice;
    const struct encodings *encodings, *transfers;
    bool *reached; /* by row */
    guest_addr origin, start, breakpoint;
    bool rewrites_itself;
    unsigned code_permissions;
    uint8_t kept[ROLES];
    uint32_t last_word;
};

static bool one_in(struct program *program, unsigned chances)
{
    return !dice_below(program->dice, chances);
}

static guest_addr anywhere(struct program *program)
{
    return program->start + (guest_addr)dice_below(program->dice, WORDS) * INSN_BYTES;
}

/* Writing the program. */

static bool is_well_behaved(const struct program *program, const struct insn *insn)
{
    const uint8_t *kept = program->kept;
    struct uop uops[UOP_MAX];
    unsigned count = program->isa->lift(program->isa, insn, 0, uops);
    bool has_pointer = false, has_target = false;
    for (const struct uop *uop = uops; uop < uops + count; uop++) {
        if (memchr(kept, uop->dst, ROLES) ||
            (uop->dst == program->isa->ra) !=
                (uop->dst == uops[count - 1].dst && insn->flow == FLOW_CALL))
            return false;
        if (uop->a == kept[DATA_POINTER] || uop->a == kept[OTHER_POINTER])
            has_pointer |= uop->code != UOP_ADD || uop->b == UOP_IMM || uop->b == kept[SMALL_INDEX];
        has_target |= uop->a == kept[CODE_POINTER] || uop->b == kept[CODE_POINTER] ||
                      insn->flow == FLOW_RETURN;
    }
    return (has_pointer || !insn->access_size) && (has_target || !(insn->flags & INSN_INDIRECT));
}

/* Sharing operands with the last word makes for dependences, and for a store that finds its link.
 */
static uint32_t choose_operands(struct program *program)
{
    uint32_t fresh = dice_word(program->dice);
    const uint32_t choices[] = {fresh, fresh & 0xffff0078, program->last_word,
                                program->last_word ^ (fresh & 0xffff)};
    return choices[one_in(program, 2) ? 0 : dice_below(program->dice, COUNT_OF(choices))];
}

static void write_word(struct program *program, guest_addr pc)
{
    const struct isa *isa = program->isa;
    const struct encodings *rows = one_in(program, 12) ? program->transfers : program->encodings;
    struct encoding encoding = rows->items[dice_below(program->dice, rows->count)];
    struct insn insn = random_insn(program->dice, isa, encoding), other;
    for (int left = one_in(program, 30) ? 0 : MOST_ATTEMPTS; left; left--) {
        if (try_operands(isa, encoding, choose_operands(program), &other) &&
            is_well_behaved(program, &other)) {
            insn = other;
            break;
        }
    }
    program->last_word = insn.word;
    if (insn_transfers(&insn) && !(insn.flags & INSN_INDIRECT))
        insn.word = aimed(isa, insn.word, pc, anywhere(program));
    twins_poke(program->twins, pc, INSN_BYTES, insn.word);
}

static void write_code(struct program *program)
{
    twins_map(program->twins, program->origin, 2 * PAGE, program->code_permissions);
    for (unsigned i = 0; i < WORDS; i++)
        write_word(program, program->start + (guest_addr)i * INSN_BYTES);
    twins_poke(program->twins, program->start + WORDS * INSN_BYTES, INSN_BYTES,
               faulting_word(program->dice, program->isa));
}

static void roll_registers(struct program *program)
{
    struct twins *twins = program->twins;
    guest_addr data = program->origin + DATA + DATA_BYTES / 2;
    for (unsigned reg = 0; reg < program->isa->register_count; reg++)
        twins_set(twins, reg, random_integer(program->dice));
    twins_roll_floats(twins, dice_below(program->dice, TYPE_INT32));
    twins_set(twins, program->isa->ra, anywhere(program));
    twins_set(twins, program->kept[DATA_POINTER], data);
    twins_set(twins, program->kept[OTHER_POINTER],
              program->rewrites_itself ? anywhere(program) : data - dice_below(program->dice, 16));
    twins_set(twins, program->kept[SMALL_INDEX], dice_below(program->dice, 64));
    twins_set(twins, program->kept[CODE_POINTER], anywhere(program));
}

static void set_up(struct program *program)
{
    const struct isa *isa = program->isa;
    program->origin = isa->word_bytes == 8 && one_in(program, 2) ? 0x120000000 : 0x400000;
    program->start = program->origin + PAGE - WORDS / 2 * INSN_BYTES;
    program->rewrites_itself = one_in(program, 4);
    program->code_permissions = MEMORY_EXEC | (program->rewrites_itself ? MEMORY_WRITE : 0);
    for (unsigned role = 0; role < ROLES;) {
        uint8_t reg = program->kept[role] = (uint8_t)dice_below(program->dice, 32);
        role += reg != isa->zero && reg != isa->ra && !memchr(program->kept, reg, role);
    }
    twins_map(program->twins, program->origin + DATA, DATA_BYTES, READ_WRITE);
    for (unsigned at = 0; at < DATA_BYTES; at += sizeof(uint64_t))
        twins_poke(program->twins, program->origin + DATA + at, sizeof(uint64_t),
                   at % 3 ? random_integer(program->dice) : edge_float(program->dice, IEEE_DOUBLE));
    write_code(program);
    roll_registers(program);
    twins_go_to(program->twins, program->start);
}

/* Meddling. */

static void change_protection(struct program *program)
{
    bool of_code = one_in(program, 2);
    guest_addr page = program->origin + (of_code ? 0 : DATA) +
                      (guest_addr)dice_below(program->dice, of_code ? 2 : DATA_BYTES / PAGE) * PAGE;
    unsigned usual = of_code ? program->code_permissions : READ_WRITE;
    unsigned permissions = dice_below(program->dice, MEMORY_PERMISSIONS + 1);
    EACH_TWIN(twin, program->twins)
    assert_true(memory_protect(twin->memory, page, PAGE, permissions));
    twins_run_for(program->twins, LONGEST_RUN);
    EACH_TWIN(twin, program->twins)
    assert_true(memory_protect(twin->memory, page, PAGE, usual));
}

static void remap_code(struct program *program)
{
    EACH_TWIN(twin, program->twins)
    assert_true(memory_unmap(twin->memory, program->origin + PAGE, PAGE));
    twins_run_for(program->twins, LONGEST_RUN);
    write_code(program);
}

static void move_breakpoint(struct program *program)
{
    guest_addr old = program->breakpoint;
    program->breakpoint = old ? 0 : anywhere(program);
    EACH_TWIN(twin, program->twins)
    {
        if (old)
            machine_remove_breakpoint(twin->machine, old);
        else
            machine_add_breakpoint(twin->machine, program->breakpoint);
    }
}

/* An instruction that faults is often replaced, so runs get longer. One in a delay slot is
 * sometimes tried again with other registers, which must not change what its branch decided. */
static void get_past_fault(struct program *program, const struct stop *stop)
{
    guest_addr pc = twins_cpu(program->twins)->pc;
    bool is_inside = pc - program->start < WORDS * INSN_BYTES && pc % INSN_BYTES == 0;
    uint64_t word;
    if (is_inside && !memory_load(program->twins->both[0].memory, pc, INSN_BYTES, &word) &&
        stop->fault >= FAULT_BREAK) /* all that some rows do is trap */
        program->reached[decoded(program->isa, (uint32_t)word, pc).row] = true;
    if (is_inside && one_in(program, 2))
        write_word(program, pc);
    else if (is_inside && one_in(program, 2))
        roll_registers(program);
    else
        twins_go_to(program->twins, anywhere(program));
}

static void meddle(struct program *program, const struct stop *stop)
{
    if (stop->reason == STOP_FAULT)
        get_past_fault(program, stop);
    else if (one_in(program, 2))
        twins_go_to(program->twins, anywhere(program));
    if (one_in(program, 4))
        roll_registers(program);
    if (one_in(program, program->breakpoint ? 3 : 30))
        move_breakpoint(program);
    if (one_in(program, 30))
        change_protection(program);
    if (one_in(program, 100))
        remap_code(program);
}

/* The test. */

static void compare_profiles(struct program *program)
{
    struct twins *twins = program->twins;
    struct profile *profiles[] = {profiler_take(twins->both[0].profiler, ""),
                                  profiler_take(twins->both[1].profiler, "")};
    ASSERT_SAME(twins, profiles, ->insns.count);
    ASSERT_SAME(twins, profiles, ->transfers.count);
    for (size_t i = 0; i < profiles[0]->insns.count; i++)
        ASSERT_SAME(twins, profiles, ->insns.items[i].count);
    for (size_t i = 0; i < profiles[0]->transfers.count; i++)
        ASSERT_SAME(twins, profiles, ->transfers.items[i].count);
    ARRAY_EACH (insn, profiles[0]->insns)
        program->reached[decoded(program->isa, insn->word, 0).row] |= insn->count > 0;
    profile_destroy(profiles[0]);
    profile_destroy(profiles[1]);
}

static void run_program(struct program *program)
{
    enum event_kind kind = EVENT_INSTRUCTIONS;
    set_up(program);
    for (int stops = 0; stops < STOPS; stops++) {
        if (one_in(program, 10))
            kind = one_in(program, 2) ? EVENT_INSTRUCTIONS
                                      : dice_below(program->dice, EVENT_INSN_KINDS);
        uint64_t most = 1 + dice_below(program->dice, LONGEST_RUN);
        struct stop stop = twins_run(program->twins, kind, 1 + most / 8, most);
        twins_compare_memory(program->twins);
        meddle(program, &stop);
    }
    if (program->twins->watch >= WATCH_QUICKLY)
        compare_profiles(program);
}

static const struct encoding *first_unreached(const struct encodings *rows, const bool *reached)
{
    ARRAY_EACH (encoding, *rows)
        if (!reached[encoding->row])
            return encoding;
    return NULL;
}

/* It goes on until every row has run. */
static void random_programs_agree(void **state)
{
    const struct isa *isa = isa_find(*state);
    struct encodings encodings = encodings_of(isa), transfers = {0};
    bool *reached = alloc_zeroed(UINT16_MAX + 1, sizeof *reached);
    ARRAY_EACH (encoding, encodings) {
        struct insn insn = random_insn(&(struct dice){{1}}, isa, *encoding);
        if (insn_transfers(&insn) && insn.flags & (INSN_INDIRECT | INSN_CONDITIONAL))
            ARRAY_PUSH(transfers, *encoding);
        if (insn.flow == FLOW_CALL || insn.flags & INSN_INDIRECT)
            ARRAY_PUSH(transfers, *encoding);
    }
    for (unsigned seed = 0;; seed++) {
        const struct encoding *unreached = first_unreached(&encodings, reached);
        if (!unreached && seed >= PROGRAMS * thoroughness())
            break;
        if (unreached && seed == MOST_PROGRAMS)
            fail_msg("no instruction like 0x%08x has run", unreached->match);
        struct twins *twins = twins_create(isa, seed);
        run_program(&(struct program){twins, isa, &twins->dice, &encodings, &transfers,
                                      .reached = reached});
        twins_destroy(twins);
    }
    free(reached);
    ARRAY_CLEAR(transfers);
    ARRAY_CLEAR(encodings);
}

int main(void)
{
    const struct CMUnitTest tests[] = {ON_EVERY_ISA(random_programs_agree)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
