#include "shell/repl/breakpoints.h"

#include <string.h>

#include "shell/repl/code.h"
#include "shell/symbols.h"
#include "sim/board/board.h"
#include "sim/linux/linux.h"

static void arm(struct machine *machine, const struct site *site, bool on)
{
    (on ? machine_add_breakpoint : machine_remove_breakpoint)(machine, site->address);
}

static bool is_at(struct view view, const struct site *site)
{
    struct place place = view_place(view, site->address);
    return place.image == site->place.image && place.address == site->place.address;
}

/* The machine's breakpoints hold in every address space. A site stays when its code goes, since a
 * forked process may still have that. */
static void add_site(struct view view, struct breakpoint *breakpoint, guest_addr address,
                     bool is_inner_jump)
{
    ARRAY_EACH (known, breakpoint->sites)
        if (known->address == address && known->is_inner_jump == is_inner_jump &&
            is_at(view, known))
            return;
    struct site site = {address, view_place(view, address), is_inner_jump};
    ARRAY_PUSH(breakpoint->sites, site);
    if (!breakpoint->disabled)
        arm(view.machine, &site, true);
}

/* Whether a transfer from the piece of a function at `entry` to the piece at its target goes on
 * with the same call: it jumps, or it calls the part that the compiler split off. */
static bool continues_call(struct view view, const struct insn *insn, guest_addr entry)
{
    struct placed_symbol callee;
    return insn->flow == FLOW_JUMP ||
           (insn->target != entry && symbols_at(view, insn->target, &callee) &&
            strstr(callee.symbol->name, ".part"));
}

static void add_inner_jumps(struct view view, struct breakpoint *breakpoint, guest_addr entry,
                            const guest_addr *entries, size_t count)
{
    /* A plain label is no function: it may well name a loop. */
    struct placed_symbol function;
    if (symbols_at(view, entry, &function) && !function.symbol->size)
        return;
    guest_addr end = code_procedure_at(view, entry).end;
    struct insn insn;
    for (guest_addr pc = entry; pc < end && code_fetch_from_file(view, pc, &insn);
         pc += INSN_BYTES) {
        if (!insn_transfers(&insn) || insn.flags & INSN_INDIRECT)
            continue;
        for (size_t i = 0; i < count; i++)
            if (insn.target == entries[i] && continues_call(view, &insn, entry))
                add_site(view, breakpoint, pc, true);
    }
}

static void add_sites(struct view view, struct breakpoint *breakpoint, const struct placement *only)
{
    if (breakpoint->kind != BREAKPOINT_CODE)
        return;
    guest_addr *addresses;
    size_t count = location_find(&breakpoint->location, view, only, &addresses);
    for (size_t i = 0; i < count; i++) {
        add_site(view, breakpoint, addresses[i], false);
        if (breakpoint->location.kind == LOCATION_FUNCTION)
            add_inner_jumps(view, breakpoint, addresses[i], addresses, count);
    }
    free(addresses);
}

static void image_placed(struct observer *self, const struct placement *placement)
{
    struct breakpoints *breakpoints = CONTAINER_OF(self, struct breakpoints, observer);
    ARRAY_EACH (breakpoint, breakpoints->all)
        add_sites(view_running(breakpoints->machine), breakpoint, placement);
}

static bool catches_signal(const struct breakpoint *breakpoint, int signal)
{
    return breakpoint->kind == BREAKPOINT_SIGNAL && !breakpoint->disabled && signal &&
           (!breakpoint->signals || (signal < SIGNAL_BITS && breakpoint->signals >> signal & 1));
}

static bool catches_exception(const struct breakpoint *breakpoint, uint64_t exception)
{
    return breakpoint->kind == BREAKPOINT_EXCEPTION && !breakpoint->disabled && exception &&
           (!breakpoint->exceptions || breakpoint->exceptions & exception);
}

static void forget_handler(struct breakpoints *breakpoints)
{
    if (breakpoints->signal || breakpoints->exception)
        machine_remove_breakpoint(breakpoints->machine, breakpoints->handler);
    breakpoints->signal = 0;
    breakpoints->exception = 0;
}

static void pc_set(struct observer *self, guest_addr from, guest_addr pc, enum diversion why)
{
    (void)from;
    struct breakpoints *breakpoints = CONTAINER_OF(self, struct breakpoints, observer);
    struct machine *machine = breakpoints->machine;
    ARRAY_EACH (breakpoint, breakpoints->all) {
        if (why != DIVERSION_HANDLER ||
            (breakpoint->kind != BREAKPOINT_SIGNAL && breakpoint->kind != BREAKPOINT_EXCEPTION))
            continue;
        bool is_board = isa_is_system(machine_isa(machine));
        int signal =
            is_board ? 0 : linux_handled_signal(machine_isa(machine), machine_cpu(machine));
        uint64_t exception = is_board ? board_latest_exception(machine) : 0;
        if (!catches_signal(breakpoint, signal) && !catches_exception(breakpoint, exception))
            continue;
        forget_handler(breakpoints);
        breakpoints->signal = signal;
        breakpoints->exception = exception;
        breakpoints->handler = pc;
        machine_add_breakpoint(machine, pc);
    }
}

static void add_all_sites(struct machine *machine, struct breakpoint *breakpoint)
{
    map_clear(&breakpoint->inner_arrivals);
    struct map spaces = {0};
    for (struct view view = {.machine = machine}; view_next_thread(&view);) {
        if (!map_get_number(&spaces, view.thread->space, 0))
            add_sites(view, breakpoint, NULL);
        map_put_number(&spaces, view.thread->space, 0, true);
    }
    map_clear(&spaces);
}

static void arm_watch(struct machine *machine, const struct breakpoint *breakpoint, bool on)
{
    if (breakpoint->watchpoint)
        (on ? machine_add_watch : machine_remove_watch)(machine, &breakpoint->watchpoint->watch);
}

/* A breakpoint at a new run's first event is due at once. */
static void start(struct machine *machine, struct breakpoint *breakpoint)
{
    breakpoint->hits = 0;
    breakpoint->due = breakpoint->count;
    add_all_sites(machine, breakpoint);
    if (!breakpoint->disabled)
        arm_watch(machine, breakpoint, true);
}

/* The past may have code that had gone when a breakpoint was set. */
static void travelled(struct observer *self)
{
    struct breakpoints *breakpoints = CONTAINER_OF(self, struct breakpoints, observer);
    ARRAY_EACH (breakpoint, breakpoints->all)
        add_all_sites(breakpoints->machine, breakpoint);
    map_clear(&breakpoints->seen_counts);
    map_clear(&breakpoints->seen_pcs);
}

void breakpoints_attach(struct breakpoints *breakpoints, struct machine *machine)
{
    breakpoints->machine = machine;
    breakpoints->observer = (struct observer){
        .travels = true, .travelled = travelled, .image_placed = image_placed, .pc_set = pc_set};
    machine_attach(machine, &breakpoints->observer);
    ARRAY_EACH (breakpoint, breakpoints->all)
        start(machine, breakpoint);
}

void breakpoints_detach(struct breakpoints *breakpoints)
{
    forget_handler(breakpoints);
    machine_detach(breakpoints->machine, &breakpoints->observer);
    ARRAY_EACH (breakpoint, breakpoints->all)
        ARRAY_CLEAR(breakpoint->sites);
    breakpoints->machine = NULL;
    map_clear(&breakpoints->seen_counts);
    map_clear(&breakpoints->seen_pcs);
}

struct breakpoint *breakpoints_add(struct breakpoints *breakpoints, struct breakpoint breakpoint)
{
    breakpoint.number = ++breakpoints->last_number;
    start(breakpoints->machine, &breakpoint);
    ARRAY_PUSH(breakpoints->all, breakpoint);
    return &breakpoints->all.items[breakpoints->all.count - 1];
}

struct breakpoint *breakpoints_find(struct breakpoints *breakpoints, uint64_t number)
{
    ARRAY_EACH (breakpoint, breakpoints->all)
        if (breakpoint->number == number)
            return breakpoint;
    return NULL;
}

static void turn(struct breakpoints *breakpoints, struct breakpoint *breakpoint, bool on)
{
    if (breakpoint->disabled != on)
        return;
    breakpoint->disabled = !on;
    arm_watch(breakpoints->machine, breakpoint, on);
    ARRAY_EACH (site, breakpoint->sites)
        arm(breakpoints->machine, site, on);
}

void breakpoints_enable(struct breakpoints *breakpoints, struct breakpoint *breakpoint)
{
    turn(breakpoints, breakpoint, true);
}

void breakpoints_disable(struct breakpoints *breakpoints, struct breakpoint *breakpoint)
{
    turn(breakpoints, breakpoint, false);
}

bool breakpoint_is_pending(const struct breakpoint *breakpoint)
{
    return breakpoint->kind == BREAKPOINT_CODE && !breakpoint->sites.count;
}

void breakpoint_clear(struct breakpoint *breakpoint)
{
    free(breakpoint->condition);
    watchpoint_destroy(breakpoint->watchpoint);
    location_clear(&breakpoint->location);
    ARRAY_CLEAR(breakpoint->sites);
    ARRAY_CLEAR(breakpoint->syscalls);
    map_clear(&breakpoint->inner_arrivals);
}

void breakpoints_delete(struct breakpoints *breakpoints, struct breakpoint *breakpoint)
{
    turn(breakpoints, breakpoint, false);
    breakpoint_clear(breakpoint);
    struct breakpoint *last = &breakpoints->all.items[--breakpoints->all.count];
    memmove(breakpoint, breakpoint + 1, (size_t)(last - breakpoint) * sizeof *breakpoint);
}

void breakpoints_delete_all(struct breakpoints *breakpoints)
{
    while (breakpoints->all.count)
        breakpoints_delete(breakpoints, &breakpoints->all.items[breakpoints->all.count - 1]);
    ARRAY_CLEAR(breakpoints->all);
}

bool breakpoints_site_is_live(struct view view, const struct site *site)
{
    return !site->is_inner_jump && is_at(view, site);
}

/* One more than the instructions of the running thread, as a map holds no 0. */
static uint64_t own_count(const struct machine *machine)
{
    return 1 + machine_thread_instructions(machine, machine_thread(machine));
}

bool breakpoints_is_new_place(const struct breakpoints *breakpoints)
{
    const struct machine *machine = breakpoints->machine;
    unsigned thread = machine_thread(machine)->number;
    return map_get_number(&breakpoints->seen_counts, thread, 0) != own_count(machine) ||
           map_get_number(&breakpoints->seen_pcs, thread, 0) != machine_cpu(machine)->pc;
}

static bool counts_events(const struct breakpoint *breakpoint)
{
    return breakpoint->kind == BREAKPOINT_AT_EVENT || breakpoint->kind == BREAKPOINT_EVERY;
}

/* Adding up all the kinds visits every counter, so that is done only when it is needed. */
static struct events needed_events(const struct breakpoints *breakpoints)
{
    ARRAY_EACH (breakpoint, breakpoints->all)
        if (counts_events(breakpoint) && breakpoint->event != EVENT_INSTRUCTIONS)
            return machine_events(breakpoints->machine);
    return (struct events){.of[EVENT_INSTRUCTIONS] = machine_now(breakpoints->machine)};
}

static uint64_t next_due(const struct breakpoint *breakpoint, uint64_t now)
{
    uint64_t count = breakpoint->count;
    if (now < count)
        return count;
    return breakpoint->kind == BREAKPOINT_EVERY ? now - now % count + count : EVENT_NEVER;
}

static void note_inner_jump(struct machine *machine, struct breakpoint *breakpoint)
{
    const struct cpu *cpu = machine_cpu(machine);
    guest_addr jump = cpu->pc - (cpu->in_slot ? INSN_BYTES : 0);
    struct insn insn;
    ARRAY_EACH (site, breakpoint->sites)
        if (site->is_inner_jump && site->address == jump &&
            code_fetch(view_running(machine), jump, &insn))
            map_put_number(&breakpoint->inner_arrivals, machine_thread(machine)->number, 0,
                           own_count(machine) + 1 + (insn.flags & INSN_DELAYED && !cpu->in_slot));
}

struct events breakpoints_prepare(struct breakpoints *breakpoints)
{
    struct events limits = events_never(), now = needed_events(breakpoints);
    const struct machine *machine = breakpoints->machine;
    unsigned thread = machine_thread(machine)->number;
    map_put_number(&breakpoints->seen_counts, thread, 0, own_count(machine));
    map_put_number(&breakpoints->seen_pcs, thread, 0, machine_cpu(machine)->pc);
    forget_handler(breakpoints);
    bool catches = false;
    ARRAY_EACH (breakpoint, breakpoints->all) {
        if (breakpoint->disabled)
            continue;
        catches |= breakpoint->kind == BREAKPOINT_SYSCALL;
        if (breakpoint->watchpoint)
            watchpoint_prepare(breakpoint->watchpoint, breakpoints->machine);
        if (breakpoint->sites.count > 1)
            note_inner_jump(breakpoints->machine, breakpoint);
        if (counts_events(breakpoint)) {
            breakpoint->due = next_due(breakpoint, now.of[breakpoint->event]);
            limits.of[breakpoint->event] = MIN(limits.of[breakpoint->event], breakpoint->due);
        }
    }
    machine_catch_syscalls(breakpoints->machine, catches);
    return limits;
}

struct arrival breakpoints_arrival(const struct breakpoints *breakpoints)
{
    struct machine *machine = breakpoints->machine;
    const struct cpu *cpu = machine_cpu(machine);
    struct arrival arrival = {.pc = cpu->pc, .events = needed_events(breakpoints)};
    struct insn insn;
    arrival.at_syscall =
        code_fetch(view_running(machine), cpu->pc, &insn) && insn.flow == FLOW_SYSCALL;
    if (arrival.at_syscall)
        arrival.syscall = linux_syscall_number(machine_isa(machine), cpu);
    return arrival;
}

bool breakpoints_reached(const struct breakpoints *breakpoints, const struct breakpoint *breakpoint,
                         const struct arrival *arrival)
{
    if (breakpoint->disabled)
        return false;
    if (counts_events(breakpoint))
        return arrival->events.of[breakpoint->event] >= breakpoint->due;
    if (breakpoint->watchpoint)
        return watchpoint_was_hit(breakpoint->watchpoint, breakpoints->machine);
    if (breakpoint->kind == BREAKPOINT_EXCEPTION) /* a handler's first instruction may fault */
        return catches_exception(breakpoint, breakpoints->exception) &&
               arrival->pc == breakpoints->handler;
    if (!breakpoints_is_new_place(breakpoints))
        return false;
    if (breakpoint->kind == BREAKPOINT_SIGNAL)
        return catches_signal(breakpoint, breakpoints->signal) &&
               arrival->pc == breakpoints->handler;
    if (breakpoint->kind == BREAKPOINT_SYSCALL) {
        ARRAY_EACH (number, breakpoint->syscalls)
            if (*number == arrival->syscall)
                return arrival->at_syscall;
        return arrival->at_syscall && !breakpoint->syscalls.count;
    }
    struct view view = view_running(breakpoints->machine);
    ARRAY_EACH (site, breakpoint->sites)
        if (site->address == arrival->pc && breakpoints_site_is_live(view, site))
            return map_get_number(&breakpoint->inner_arrivals, view.thread->number, 0) !=
                   own_count(view.machine);
    return false;
}
