#include "shell/repl/stepping.h"

#include <string.h>

#include "shell/repl/code.h"
#include "shell/repl/drive.h"
#include "shell/symbols.h"

enum {
    /* How far `step` follows code without lines, in case that is a stub on its way to the callee.
     * Binding a symbol lazily takes a few thousand instructions. */
    STUB_INSNS_MAX = 20000,
    UNWIND_INSNS_MAX = 5000, /* from entering longjmp to landing */
    LINE_INSNS_MAX = 1000,   /* single steps after which a line is taken to be a loop */
    /* A frame that is dropped in some other way is missed for at most this long. */
    FRAME_CHECK_PERIOD = 1 << 22,
};

static const char *const long_jumps[] = {"longjmp", "_longjmp", "siglongjmp", "__longjmp_chk"};
/* An exception is about to land at this function's second argument. */
static const char set_landing[] = "_Unwind_SetIP";

/* The run ends when fewer than `depth` frames are left, or at a target within `target_depth`. */
struct goal {
    size_t depth;
    struct addresses targets;
    size_t target_depth;
};

size_t stepping_depth(const struct repl *repl)
{
    return calls_depth_of(repl_calls(repl), repl->thread->number);
}

/* The frame that made the stack `depth` deep. */
static struct frame frame_at(const struct repl *repl, size_t depth)
{
    return calls_frame_of(repl_calls(repl), repl->thread->number, stepping_depth(repl) - depth);
}

static bool holds(struct addresses addresses, guest_addr address)
{
    ARRAY_EACH (item, addresses)
        if (*item == address)
            return true;
    return false;
}

static void arm(struct repl *repl, struct addresses addresses, bool on)
{
    ARRAY_EACH (address, addresses)
        (on ? machine_add_breakpoint : machine_remove_breakpoint)(repl_machine(repl), *address);
}

bool stepping_events(struct repl *repl, uint64_t count)
{
    uint64_t now = machine_now(repl_machine(repl));
    uint64_t limit = now + MIN(count, EVENT_NEVER - now);
    while (machine_now(repl_machine(repl)) < limit)
        if (!drive_on(repl, limit))
            return false;
    return true;
}

static uint64_t progress_of(const struct repl *repl)
{
    return machine_thread_instructions(repl_machine(repl), repl->thread);
}

/* The others run at full speed until the thread's turn comes. If it waits in a system call, that is
 * noticed at the next instruction. */
static bool await_turn(struct repl *repl)
{
    guest_addr pcs[] = {repl_pc(repl), repl_pc(repl) + INSN_BYTES};
    struct addresses next = {pcs, .count = COUNT_OF(pcs)};
    arm(repl, next, true);
    bool quiet = drive_with_thread(repl, machine_now(repl_machine(repl)) + FRAME_CHECK_PERIOD);
    arm(repl, next, false);
    return quiet;
}

static bool step_thread(struct repl *repl)
{
    struct machine *machine = repl_machine(repl);
    for (uint64_t before = progress_of(repl); progress_of(repl) == before;)
        if (!(machine_thread(machine) == repl->thread
                  ? drive_with_thread(repl, machine_now(machine) + 1)
                  : await_turn(repl)))
            return false;
    return true;
}

bool stepping_whole_instruction(struct repl *repl)
{
    do {
        if (!step_thread(repl))
            return false;
    } while (view_cpu(repl_view(repl))->in_slot);
    return true;
}

/* No breakpoint can wait where a longjmp lands, so it is followed by single steps. */
static bool follow_long_jump(struct repl *repl)
{
    size_t depth = stepping_depth(repl);
    for (int i = 0; i < UNWIND_INSNS_MAX && stepping_depth(repl) >= depth; i++)
        if (!stepping_whole_instruction(repl))
            return false;
    return true;
}

static bool has_arrived(const struct repl *repl, const struct goal *goal, struct frame frame)
{
    size_t depth = stepping_depth(repl);
    if (depth < goal->depth || (depth <= goal->target_depth && holds(goal->targets, repl_pc(repl))))
        return true;
    struct frame found = goal->depth ? frame_at(repl, goal->depth) : frame;
    return found.call != frame.call || found.sp != frame.sp;
}

static void add_entry(const struct repl *repl, const char *name, struct addresses *addresses)
{
    struct placed_symbol found;
    if (symbols_find(repl_view(repl), name, &found))
        ARRAY_PUSH(*addresses, symbols_past_skippable(repl_view(repl), found.address));
}

static void await_landing(struct repl *repl, struct addresses *landings)
{
    const struct isa *isa = repl_isa(repl);
    guest_addr landing =
        view_cpu(repl_view(repl))->regs[isa->convention.first_word + 1] & isa->address_mask;
    if (holds(*landings, landing))
        return;
    ARRAY_PUSH(*landings, landing);
    machine_add_breakpoint(repl_machine(repl), landing);
}

static bool run_to(struct repl *repl, const struct goal *goal)
{
    struct machine *machine = repl_machine(repl);
    struct addresses returns = {0}, jumps = {0}, throws = {0}, landings = {0};
    struct frame frame = goal->depth ? frame_at(repl, goal->depth) : (struct frame){0};
    /* A stub's callee returns straight to the stub's caller. */
    for (size_t depth = goal->depth; depth && frame_at(repl, depth).sp == frame.sp; depth--)
        ARRAY_PUSH(returns, frame_at(repl, depth).return_address);
    for (size_t i = 0; i < COUNT_OF(long_jumps); i++)
        add_entry(repl, long_jumps[i], &jumps);
    add_entry(repl, set_landing, &throws);

    struct addresses all[] = {returns, jumps, throws, goal->targets};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        arm(repl, all[i], true);
    bool quiet;
    uint64_t before = progress_of(repl);
    uint32_t task = calls_task(repl_calls(repl));
    do {
        if (holds(throws, repl_pc(repl)))
            await_landing(repl, &landings);
        quiet = holds(jumps, repl_pc(repl))
                    ? follow_long_jump(repl)
                    : drive_with_thread(repl, machine_now(machine) + FRAME_CHECK_PERIOD);
    } while (quiet && (progress_of(repl) == before || calls_task(repl_calls(repl)) != task ||
                       !has_arrived(repl, goal, frame)));
    for (size_t i = 0; i < COUNT_OF(all); i++)
        arm(repl, all[i], false);
    arm(repl, landings, false);
    ARRAY_CLEAR(landings);
    ARRAY_CLEAR(throws);
    ARRAY_CLEAR(returns);
    ARRAY_CLEAR(jumps);
    return quiet;
}

/* Until at most `depth` frames are left. */
static bool return_to(struct repl *repl, size_t depth)
{
    return stepping_depth(repl) <= depth || run_to(repl, &(struct goal){.depth = depth + 1});
}

bool stepping_finish(struct repl *repl, size_t activation)
{
    return return_to(repl, stepping_depth(repl) - activation - 1);
}

bool stepping_advance(struct repl *repl, const guest_addr *addresses, size_t count, bool in_callees)
{
    size_t depth = stepping_depth(repl);
    struct goal goal = {depth, .target_depth = in_callees ? SIZE_MAX : depth};
    for (size_t i = 0; i < count; i++)
        ARRAY_PUSH(goal.targets, addresses[i]);
    bool arrived = run_to(repl, &goal);
    ARRAY_CLEAR(goal.targets);
    return arrived;
}

bool stepping_over_instruction(struct repl *repl)
{
    size_t depth = stepping_depth(repl);
    struct insn insn;
    bool calls = code_fetch(repl_view(repl), repl_pc(repl), &insn) && insn.flow == FLOW_CALL;
    return (calls ? stepping_whole_instruction(repl) : step_thread(repl)) && return_to(repl, depth);
}

static bool has_line(const struct repl *repl)
{
    return symbols_line_at(repl_view(repl), repl_pc(repl), &(struct source_line){0});
}

/* Whether the pc is the entry of a function with lines, which will return to `return_address`. */
static bool is_at_callee(const struct repl *repl, guest_addr return_address)
{
    const struct isa *isa = repl_isa(repl);
    const struct cpu *cpu = view_cpu(repl_view(repl));
    return (cpu->regs[isa->ra] & isa->address_mask) == return_address && has_line(repl) &&
           code_procedure_at(repl_view(repl), cpu->pc).start == cpu->pc;
}

enum progress { PROGRESS_GOES_ON, PROGRESS_ARRIVED, PROGRESS_STOPPED };

/* Control has just entered the call that made the stack `depth` deep. */
static enum progress pass_call(struct repl *repl, size_t depth, bool into)
{
    if (into && has_line(repl))
        return PROGRESS_ARRIVED;
    guest_addr return_address = frame_at(repl, depth).return_address;
    for (int i = 0; into && i < STUB_INSNS_MAX && stepping_depth(repl) >= depth; i++) {
        if (!stepping_whole_instruction(repl))
            return PROGRESS_STOPPED;
        if (is_at_callee(repl, return_address))
            return PROGRESS_ARRIVED;
    }
    return return_to(repl, depth - 1) ? PROGRESS_GOES_ON : PROGRESS_STOPPED;
}

/* Whether going from `from` to the pc, in the same frame, was a tail call. */
static bool was_tail_call(const struct repl *repl, guest_addr from)
{
    guest_addr pc = repl_pc(repl);
    struct procedure before = code_procedure_at(repl_view(repl), from);
    struct procedure after = code_procedure_at(repl_view(repl), pc);
    if (before.start == after.start || symbol_name_matches(after.name, before.name))
        return false;
    if (!has_line(repl))
        return true;
    /* Hand-written code jumps and runs on from one plain label to the next. */
    struct placed_symbol function;
    return symbols_at(repl_view(repl), pc, &function) && function.symbol->size &&
           (function.address == pc ||
            symbols_past_skippable(repl_view(repl), function.address) == pc);
}

/* One instruction, and all of a call that is not to be stopped in. */
static enum progress step_in_frame(struct repl *repl, bool into_calls)
{
    size_t depth = stepping_depth(repl);
    guest_addr from = repl_pc(repl);
    if (!stepping_whole_instruction(repl))
        return PROGRESS_STOPPED;
    if (stepping_depth(repl) > depth)
        return pass_call(repl, depth + 1, into_calls && !frame_at(repl, depth + 1).is_handler);
    if (depth && stepping_depth(repl) == depth && was_tail_call(repl, from))
        return pass_call(repl, depth, into_calls);
    return PROGRESS_GOES_ON;
}

static bool starts_other_line(const struct repl *repl, guest_addr address,
                              struct source_line current)
{
    struct source_line line;
    return code_statement_at(repl_view(repl), address, &line) &&
           (line.line != current.line || strcmp(line.file, current.file) != 0);
}

/* Runs at full speed to the next instruction at which a single step could end the line. */
static bool hurry_through_line(struct repl *repl, struct source_line current, bool into_calls)
{
    struct procedure procedure = code_procedure_at(repl_view(repl), repl_pc(repl));
    struct goal goal = {stepping_depth(repl), .target_depth = stepping_depth(repl)};
    struct insn insn;
    for (guest_addr pc = procedure.start, next;
         pc < procedure.end && code_fetch(repl_view(repl), pc, &insn); pc = next) {
        next = pc + (insn.flags & INSN_DELAYED ? 2 : 1) * INSN_BYTES;
        bool goes_outside = insn.flags & INSN_INDIRECT || insn.target < procedure.start ||
                            insn.target >= procedure.end;
        bool leaves = insn.flow == FLOW_CALL ? into_calls : insn_transfers(&insn) && goes_outside;
        if (leaves || next >= procedure.end || starts_other_line(repl, pc, current))
            ARRAY_PUSH(goal.targets, pc);
    }
    bool arrived = holds(goal.targets, repl_pc(repl)) || run_to(repl, &goal);
    ARRAY_CLEAR(goal.targets);
    return arrived;
}

bool stepping_line(struct repl *repl, bool into_calls)
{
    struct source_line line;
    if (!has_line(repl)) {
        if (!stepping_finish(repl, 0))
            return false;
        if (!has_line(repl) || code_statement_at(repl_view(repl), repl_pc(repl), &line))
            return true;
    }
    struct source_line current = code_stop_line(repl_view(repl), repl_pc(repl));
    for (uint64_t steps = 1;; steps++) {
        size_t depth = stepping_depth(repl);
        if (steps % LINE_INSNS_MAX) {
            enum progress progress = step_in_frame(repl, into_calls);
            if (progress != PROGRESS_GOES_ON)
                return progress == PROGRESS_ARRIVED;
        } else if (!hurry_through_line(repl, current, into_calls)) {
            return false;
        }
        if (!has_line(repl) || starts_other_line(repl, repl_pc(repl), current))
            return true;
        /* A return lands in the middle of the caller's line, and that is finished first. */
        if (stepping_depth(repl) < depth) {
            if (code_statement_at(repl_view(repl), repl_pc(repl), &line))
                return true;
            current = code_stop_line(repl_view(repl), repl_pc(repl));
        }
    }
}
