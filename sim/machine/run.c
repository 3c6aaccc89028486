/* Runs a machine: the engine goes at full speed while no limit is near, and the rest is stepped. */
#include "sim/base/meter.h"
#include "sim/engine/interp.h"
#include "sim/machine/private.h"

enum { BUDGET_MOST = 1 << 30 };

void machine_interrupt(struct machine *machine)
{
    machine->interrupted = true;
}

bool machine_is_interrupted(const struct machine *machine)
{
    return machine->interrupted;
}

/* One instruction. */

static const struct insn *next_insn(const struct machine *machine)
{
    struct cursor at = machine->core->at;
    return at.block ? &at.block->insns[at.index] : NULL;
}

/* Returns whether the call completed. */
static bool call_kernel(struct machine *machine, struct stop *stop)
{
    assert(machine->kernel);
    machine->in_syscall = true;
    NOTIFY(machine, syscall_started);
    machine->kernel->syscall(machine->kernel, machine, stop);
    NOTIFY(machine, syscall_ended, stop);
    machine->in_syscall = false;
    machine->thread->waits = stop->reason == STOP_WAITING;
    if (stop_is_final(stop))
        machine->final_stop = *stop;
    else if (stop->reason != STOP_NONE && stop->reason != STOP_DIVERTED)
        return false;
    machine->core->cpu.link = CPU_NO_LINK; /* as the return from any exception does */
    return true;
}

static void wake_kernel_next(struct machine *machine, struct stop *stop)
{
    machine->kernel->alarm = machine_now(machine);
    stop->reason = STOP_NONE;
    stop->detail[0] = '\0';
}

static void offer_fault(struct machine *machine, const struct effect *effect, struct stop *stop)
{
    struct kernel *kernel = machine->kernel;
    machine_describe_fault(machine, effect, stop);
    if (kernel && kernel->takes_fault && kernel->takes_fault(kernel, machine, stop)) {
        NOTIFY(machine, fault_taken, stop);
        wake_kernel_next(machine, stop);
    } else if (kernel && kernel->explain) {
        kernel->explain(kernel, machine, stop);
    }
}

static void spend_budget(struct core *core, const struct insn *insn, const struct edge *crossed)
{
    struct events events = {0};
    events_add_insn(&events, insn, 1);
    if (crossed)
        events_add_crossing(&events, crossed);
    for (int kind = 0; kind < EVENT_KINDS; kind++)
        if (core->budgeted >> kind & 1)
            core->budget[kind] -= (int32_t)events.of[kind];
}

static void execute(struct machine *machine, const struct insn *insn, struct effect *effect,
                    struct stop *stop)
{
    machine->notes_accesses = true;
    if (machine->core->memory->mmu)
        machine_execute_on_board(machine, insn, effect, stop);
    else
        interp_execute(machine->core, effect);
    machine->notes_accesses = false;
}

static bool step(struct machine *machine, struct completion *completion, struct stop *stop)
{
    struct core *core = machine->core;
    const struct insn *insn = next_insn(machine);
    uint32_t *next_word = core->next_word;
    struct effect effect;
    if (insn)
        execute(machine, insn, &effect, stop);
    else
        effect = (struct effect){.fault = code_check_fetch(core->code, core->cpu.pc)};
    if (machine->access_is_held) {
        machine->access_is_held = false;
        stop->reason = STOP_HELD;
        return false;
    }
    if (!insn || effect.fault) {
        offer_fault(machine, &effect, stop);
        return false;
    }
    if (insn->flow == FLOW_SYSCALL && !call_kernel(machine, stop)) {
        core->next_word = next_word;
        if (stop->reason == STOP_WAITING)
            wake_kernel_next(machine, stop);
        return false;
    }
    if (insn->flags & INSN_STORES && effect.access == ACCESS_NONE) {
        NOTIFY(machine, store_failed, core->at);
        core->clock.banked.of[EVENT_STORES]--;
    }
    if (stop_ends_flow(stop) && insn->flow != FLOW_SYSCALL)
        NOTIFY(machine, flow_ending, core->at);
    *completion = (struct completion){core->cpu.pc, *insn, effect.access, effect.address};
    struct crossing *next_crossing = core->next_crossing;
    const struct edge *crossed = interp_complete(core, &effect);
    if (stop_ends_flow(stop)) /* it does not run on into the next procedure */
        core->next_crossing = next_crossing;
    if (insn->flags & INSN_PRIVILEGED && core->memory->mmu->remap_listeners) {
        NOTIFY(machine, remapped, stop_ends_flow(stop));
        machine_drain(machine);
    }
    if (stop->reason == STOP_DIVERTED)
        wake_kernel_next(machine, stop);
    if (core->budgeted)
        spend_budget(core, insn, crossed);
    return true;
}

/* Lets the kernel act if its time has come, and then finds the next instruction. */
static void prepare(struct machine *machine, struct stop *stop)
{
    struct kernel *kernel = machine->kernel;
    while (kernel && kernel->alarm <= machine_now(machine) && stop->reason == STOP_NONE) {
        machine->waking = true;
        kernel->wake(kernel, machine, stop);
        machine->waking = false;
        kernel = machine->kernel; /* a log may have handed over to another */
        if (stop_is_final(stop))
            machine->final_stop = *stop;
    }
    if (stop->reason == STOP_NONE && machine->thread->public.ended)
        *stop = (struct stop){STOP_REFUSED, .detail = "the running thread has ended"};
    if (stop->reason == STOP_NONE)
        machine_find_block(machine);
}

static void finish(struct machine *machine, const struct stop *stop)
{
    machine_drain(machine);
    if (stop->reason == STOP_INTERRUPTED)
        machine->interrupted = false;
    machine->watch_was_hit = false;
}

static void drain_if_logged(struct machine *machine)
{
    const struct core *core = machine->core;
    if (core->next_word != machine->words || core->next_crossing != machine->crossings ||
        core->has_tapped)
        machine_drain(machine);
}

/* Steps for as long as `prepare` would have nothing to do, and at most to the end of the block. */
static size_t step_in_block(struct machine *machine, struct completion *completions, size_t most,
                            struct stop *stop)
{
    if (machine->kernel)
        most = MIN(most, machine->kernel->alarm - machine_now(machine));
    size_t count = interp_step_plain(machine->core, completions, most);
    return count ? count : step(machine, completions, stop);
}

size_t machine_step_many(struct machine *machine, struct completion *completions, size_t most,
                         struct stop *stop)
{
    if (machine->final_stop.reason != STOP_NONE) {
        *stop = machine->final_stop;
        return 0;
    }
    stop->reason = STOP_NONE;
    stop->detail[0] = '\0';
    size_t count = 0;
    while (count < most && stop->reason == STOP_NONE) {
        drain_if_logged(machine);
        prepare(machine, stop);
        if (stop->reason == STOP_NONE)
            count += step_in_block(machine, completions + count, most - count, stop);
    }
    finish(machine, stop);
    return count;
}

bool machine_step(struct machine *machine, struct completion *completion, struct stop *stop)
{
    return machine_step_many(machine, completion, 1, stop);
}

/* Limits on other kinds of event than instructions. */

static void choose_budgets(struct machine *machine, const struct events *limits)
{
    struct core *core = machine->core;
    unsigned budgeted = 0;
    for (int kind = 0; kind < EVENT_KINDS; kind++) {
        core->budget[kind] = 0;
        if (kind != EVENT_INSTRUCTIONS && limits->of[kind] != EVENT_NEVER)
            budgeted |= 1U << kind;
    }
    if (budgeted == core->budgeted)
        return;
    core->budgeted = budgeted;
    ARRAY_EACH (space, machine->spaces)
        ARRAY_EACH (region, (*space)->core.code->regions)
            ARRAY_EACH (block, (*region)->blocks)
                space_refresh_block(*space, *block);
}

static bool is_a_budget_spent(const struct core *core)
{
    for (int kind = 0; core->budgeted >> kind; kind++)
        if (core->budgeted >> kind & 1 && core->budget[kind] <= 0)
            return true;
    return false;
}

/* A budget errs on the low side, so a spent one only calls for an exact count. */
static bool is_at_limit(struct machine *machine, const struct events *limits)
{
    struct core *core = machine->core;
    if (is_a_budget_spent(core)) {
        struct events events = machine_events(machine);
        for (int kind = 0; kind < EVENT_KINDS; kind++) {
            uint64_t left = limits->of[kind] - MIN(limits->of[kind], events.of[kind]);
            core->budget[kind] = (int32_t)MIN(left, BUDGET_MOST);
        }
    }
    return is_a_budget_spent(core) || machine_now(machine) >= limits->of[EVENT_INSTRUCTIONS];
}

/* The run. */

static enum stop_reason reason_to_stop(struct machine *machine, const struct events *limits,
                                       bool moved)
{
    const struct insn *insn = next_insn(machine);
    if (machine->watch_was_hit)
        return STOP_WATCH;
    moved &= !machine->thread->waits && !machine->muted;
    if (moved && machine_stops_at(machine, machine->core->cpu.pc))
        return STOP_BREAKPOINT;
    if (moved && machine->catch_syscalls && insn && insn->flow == FLOW_SYSCALL)
        return STOP_SYSCALL;
    if (is_at_limit(machine, limits))
        return STOP_LIMIT;
    return machine->interrupted ? STOP_INTERRUPTED : STOP_NONE;
}

static bool engine_can_run(struct machine *machine, const struct events *limits)
{
    struct core *core = machine->core;
    if (!core->at.block || core->at.index || core->at.block->has_breakpoint)
        return false;
    uint64_t alarm = machine->kernel ? machine->kernel->alarm : EVENT_NEVER;
    return clock_refuel(&core->clock, MIN(limits->of[EVENT_INSTRUCTIONS], alarm), MACHINE_SLICE);
}

static enum engine_exit run_engine(struct machine *machine)
{
    struct space *space = machine->space;
    uint64_t before = machine_now(machine);
    space->core.memory->in_engine = true;
    enum engine_exit exit = space->engine->run(space->engine);
    space->core.memory->in_engine = false;
    machine_review_engine(machine, machine_now(machine) - before, exit);
    return exit;
}

/* `told` is the event that the meter knows of. */
static void tell_meter(struct machine *machine, uint64_t *told)
{
    if (!machine->options.meter)
        return;
    uint64_t now = machine_now(machine);
    meter_add(machine->options.meter, now - *told);
    *told = now;
}

struct stop machine_run(struct machine *machine, const struct events *limits)
{
    struct stop stop = machine->final_stop;
    uint64_t start = machine_now(machine), told = start, jumps = machine->jumps;
    bool must_step = false;
    choose_budgets(machine, limits);

    /* The logs are empty at the top of the loop, as new fuel changes the meaning of crossings. */
    while (stop.reason == STOP_NONE) {
        tell_meter(machine, &told);
        prepare(machine, &stop);
        if (stop.reason == STOP_NONE)
            stop.reason = reason_to_stop(machine, limits,
                                         machine_now(machine) != start || machine->jumps != jumps);
        if (stop.reason != STOP_NONE)
            break;
        if (machine->steps_owed) {
            machine->steps_owed--;
        } else if (!must_step && engine_can_run(machine, limits)) {
            must_step = run_engine(machine) == ENGINE_NEEDS_STEP;
            machine_drain(machine);
            continue;
        }
        struct completion completion;
        step(machine, &completion, &stop);
        must_step = false;
        drain_if_logged(machine);
    }
    finish(machine, &stop);
    return stop;
}

void machine_await_turn(struct machine *machine, unsigned thread)
{
    struct stop stop = machine->final_stop;
    struct completion completion;
    while (stop.reason == STOP_NONE && machine_thread(machine)->number != thread &&
           !step(machine, &completion, &stop) && stop.reason == STOP_NONE)
        prepare(machine, &stop);
    finish(machine, &stop);
}

const struct stop *machine_final_stop(const struct machine *machine)
{
    return machine->final_stop.reason == STOP_NONE ? NULL : &machine->final_stop;
}
