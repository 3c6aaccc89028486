/* A machine's threads. The running one has its registers in the core, and the others are parked. */
#include "sim/machine/private.h"

#include <stdio.h>

#include "sim/state.h"

static struct whole_thread *whole(const struct machine *machine, const struct thread *thread)
{
    return machine->threads.items[thread->number];
}

const struct thread *machine_thread(const struct machine *machine)
{
    return &machine->thread->public;
}

size_t machine_thread_count(const struct machine *machine)
{
    return machine->threads.count;
}

const struct thread *machine_thread_at(const struct machine *machine, unsigned number)
{
    assert(number < machine->threads.count);
    return &machine->threads.items[number]->public;
}

static struct cpu *cpu_of(const struct machine *machine, const struct thread *thread)
{
    struct whole_thread *self = whole(machine, thread);
    assert(self->space);
    return self == machine->thread ? &machine->core->cpu : self->parked;
}

const struct cpu *machine_cpu_of(const struct machine *machine, const struct thread *thread)
{
    return cpu_of(machine, thread);
}

struct memory *machine_memory_of(struct machine *machine, const struct thread *thread)
{
    assert(whole(machine, thread)->space);
    return whole(machine, thread)->space->core.memory;
}

void machine_set_register_of(struct machine *machine, const struct thread *thread, unsigned number,
                             uint64_t value)
{
    const struct isa *isa = machine->isa;
    struct cpu *cpu = cpu_of(machine, thread);
    assert(number < isa->register_count);
    if (thread == machine_thread(machine) && !machine->in_syscall)
        machine_leave(machine);
    if (number != isa->zero)
        cpu->regs[number] = isa_fit_register(isa, number, value);
    NOTIFY(machine, register_set, thread, number, cpu->regs[number]);
}

/* Counts. */

static uint64_t since_switch(const struct machine *machine)
{
    return machine_now(machine) - machine->switched_at;
}

uint64_t machine_thread_instructions(const struct machine *machine, const struct thread *thread)
{
    return whole(machine, thread)->instructions +
           (thread == machine_thread(machine) ? since_switch(machine) : 0);
}

uint64_t machine_processor_instructions(const struct machine *machine, unsigned processor)
{
    assert(processor < MACHINE_MAX_PROCESSORS);
    return machine->processor_instructions[processor] +
           (processor == machine_thread(machine)->processor ? since_switch(machine) : 0);
}

/* A thread's life. */

struct whole_thread *machine_append_thread(struct machine *machine, struct thread like,
                                           struct space *space, const struct cpu *cpu)
{
    struct whole_thread *thread = NEW(struct whole_thread);
    *thread = (struct whole_thread){.public = like, .space = space};
    thread->public.number = (unsigned)machine->threads.count;
    if (space) {
        thread->public.space = space->core.memory->space;
        thread->parked = alloc_copy(cpu, sizeof *cpu);
        space->live_threads++;
        machine->live_threads++;
    }
    ARRAY_PUSH(machine->threads, thread);
    return thread;
}

static struct space *space_for(struct machine *machine, enum thread_start start,
                               struct error *error)
{
    if (start == THREAD_SHARED || start == THREAD_VFORK)
        return machine->space;
    struct space *space = space_create(machine, machine->spaces_made, error);
    if (space && start == THREAD_FORK && !space_copy(space, machine->space)) {
        space_destroy(space);
        error_set_kind(error, ERROR_NO_ROOM, "the host has no room to copy the shared mappings");
        return NULL;
    }
    machine->spaces_made += space != NULL;
    return space;
}

const struct thread *machine_add_thread(struct machine *machine, enum thread_start start,
                                        struct error *error)
{
    if (machine->live_threads >= MACHINE_MAX_LIVE_THREADS) {
        error_set(error, "a machine has %d threads at most", MACHINE_MAX_LIVE_THREADS);
        return NULL;
    }
    struct space *space = space_for(machine, start, error);
    if (!space)
        return NULL;
    struct cpu cpu = start == THREAD_EXEC ? (struct cpu){0} : machine->core->cpu;
    cpu.link = CPU_NO_LINK;
    if (machine->in_syscall && start != THREAD_EXEC)
        cpu.pc += INSN_BYTES;
    struct thread like = *machine_thread(machine);
    like.ended = false;
    const struct thread *thread = &machine_append_thread(machine, like, space, &cpu)->public;
    NOTIFY(machine, thread_added, thread, start);
    return thread;
}

void machine_name_thread(struct machine *machine, const struct thread *thread, uint32_t id,
                         uint32_t process, const char *name)
{
    struct thread named = *thread; /* `name` may be its own */
    named.id = id;
    named.process = process;
    snprintf(named.name, sizeof named.name, "%s", name);
    whole(machine, thread)->public = named;
    NOTIFY(machine, thread_named, thread);
}

static void let_go(struct machine *machine, struct whole_thread *thread)
{
    struct space *space = thread->space;
    thread->space = NULL;
    free(thread->parked);
    thread->parked = NULL;
    machine->live_threads--;
    if (--space->live_threads == 0)
        space_end(space);
}

void machine_end_thread(struct machine *machine, const struct thread *thread)
{
    struct whole_thread *self = whole(machine, thread);
    assert(!thread->ended);
    self->public.ended = true;
    NOTIFY(machine, thread_ended, thread);
    if (self != machine->thread)
        let_go(machine, self);
}

static void take_up(struct machine *machine, struct whole_thread *thread)
{
    machine_move_to(machine, thread->space);
    machine->core->cpu = *thread->parked;
    machine->thread = thread;
    machine->switched_at = machine_now(machine);
    machine->pc_set_at = EVENT_NEVER;
    machine->jumps++;
}

void machine_switch(struct machine *machine, const struct thread *thread, unsigned processor)
{
    struct whole_thread *from = machine->thread, *to = whole(machine, thread);
    assert(!machine->in_syscall && !thread->ended && processor < MACHINE_MAX_PROCESSORS);
    if (to == from && processor == thread->processor)
        return;
    machine_leave(machine);
    from->instructions += since_switch(machine);
    machine->processor_instructions[from->public.processor] += since_switch(machine);
    *from->parked = machine->core->cpu;
    from->parked->link = CPU_NO_LINK;

    struct thread before = from->public;
    to->public.processor = processor;
    take_up(machine, to);
    NOTIFY(machine, switched, to == from ? &before : &from->public);
    if (from->public.ended)
        let_go(machine, from);
}

static void forget_threads(struct machine *machine)
{
    ARRAY_EACH (thread, machine->threads) {
        free((*thread)->parked);
        free(*thread);
    }
    ARRAY_CLEAR(machine->threads);
    machine->live_threads = 0;
    ARRAY_EACH (space, machine->spaces)
        (*space)->live_threads = 0;
}

void machine_destroy_threads(struct machine *machine)
{
    forget_threads(machine);
    ARRAY_EACH (segment, machine->segments)
        (*segment)->ended = true;
    while (machine->spaces.count)
        space_destroy(machine->spaces.items[0]);
    ARRAY_CLEAR(machine->spaces);
    ARRAY_CLEAR(machine->segments);
}

/* The state as a whole. */

void machine_save_state(const struct machine *machine, struct machine_state *state)
{
    *state = (struct machine_state){.events = machine_events(machine),
                                    .running = machine_thread(machine)->number,
                                    .spaces_made = machine->spaces_made,
                                    .segments_made = machine->segments_made};
    for (unsigned i = 0; i < MACHINE_MAX_PROCESSORS; i++)
        state->processor_instructions[i] = machine_processor_instructions(machine, i);
    ARRAY_EACH (each, machine->threads) {
        const struct thread *thread = &(*each)->public;
        struct thread_state saved = {.thread = *thread,
                                     .instructions = machine_thread_instructions(machine, thread),
                                     .waits = (*each)->waits};
        if ((*each)->space)
            saved.cpu = *cpu_of(machine, thread);
        ARRAY_PUSH(state->threads, saved);
    }
}

static bool has_space(const struct machine_state *state, const struct thread *thread)
{
    return !thread->ended || thread->number == state->running;
}

static bool make_missing_spaces(struct machine *machine, const struct machine_state *state,
                                struct error *error)
{
    size_t before = machine->spaces.count;
    ARRAY_EACH (each, state->threads) {
        if (has_space(state, &each->thread) && !machine_find_space(machine, each->thread.space) &&
            !space_create(machine, each->thread.space, error)) {
            while (machine->spaces.count > before)
                space_destroy(machine->spaces.items[before]);
            return false;
        }
    }
    return true;
}

bool machine_restore_state(struct machine *machine, const struct machine_state *state,
                           struct error *error)
{
    if (!make_missing_spaces(machine, state, error))
        return false;
    machine_leave(machine);
    forget_threads(machine);
    ARRAY_EACH (each, state->threads) {
        struct space *space = has_space(state, &each->thread)
                                  ? machine_find_space(machine, each->thread.space)
                                  : NULL;
        struct whole_thread *thread =
            machine_append_thread(machine, each->thread, space, &each->cpu);
        thread->instructions = each->instructions;
        thread->waits = each->waits;
    }
    assert(state->running < machine->threads.count);
    take_up(machine, machine->threads.items[state->running]);
    for (size_t i = machine->spaces.count; i-- > 0;)
        if (!machine->spaces.items[i]->live_threads)
            space_end(machine->spaces.items[i]);

    /* The plans and their counters go on, so only the difference is made up. */
    struct events events = machine_events(machine);
    struct clock *clock = &machine->core->clock;
    for (int kind = 0; kind < EVENT_KINDS; kind++)
        clock->banked.of[kind] += state->events.of[kind] - events.of[kind];
    clock->origin += state->events.of[EVENT_INSTRUCTIONS] - events.of[EVENT_INSTRUCTIONS];

    machine->switched_at = machine_now(machine);
    machine->spaces_made = state->spaces_made;
    machine->segments_made = state->segments_made;
    for (unsigned i = 0; i < MACHINE_MAX_PROCESSORS; i++)
        machine->processor_instructions[i] = state->processor_instructions[i];
    machine->final_stop = (struct stop){.reason = STOP_NONE};
    return true;
}
