/* A machine's state, and the changes that are made to it from outside the guest. */
#include "sim/machine/private.h"

#include <stdarg.h>
#include <stdio.h>

struct machine *machine_create(const struct isa *isa, const struct machine_options *options,
                               struct error *error)
{
    struct machine *machine = NEW(struct machine);
    machine->isa = isa;
    machine->options = *options;
    machine_add_image(machine, image_create_anonymous(isa, "[anonymous]"));
    if (machine_choose_engine(isa, options->engine, &machine->engine_choice, error))
        machine->space = space_create(machine, machine->spaces_made++, error);
    if (!machine->space) {
        machine_destroy(machine);
        return NULL;
    }
    machine->core = &machine->space->core;
    machine->core->cpu.link = CPU_NO_LINK;
    machine->thread =
        machine_append_thread(machine, (struct thread){0}, machine->space, &machine->core->cpu);
    machine_size_logs(machine, 1);
    return machine;
}

void machine_destroy(struct machine *machine)
{
    if (!machine)
        return;
    if (machine->kernel)
        machine->kernel->destroy(machine->kernel);
    machine_destroy_threads(machine);
    ARRAY_EACH (image, machine->images)
        image_destroy(*image);
    ARRAY_CLEAR(machine->images);
    ARRAY_CLEAR(machine->observers);
    map_clear(&machine->breakpoints);
    ARRAY_CLEAR(machine->watches);
    free(machine->words);
    free(machine->crossings);
    free(machine);
}

void machine_set_kernel(struct machine *machine, struct kernel *kernel)
{
    machine->kernel = kernel;
}

struct kernel *machine_kernel(const struct machine *machine)
{
    return machine->kernel;
}

const struct isa *machine_isa(const struct machine *machine)
{
    return machine->isa;
}

const struct cpu *machine_cpu(const struct machine *machine)
{
    return &machine->core->cpu;
}

struct cursor machine_cursor(const struct machine *machine)
{
    return machine->core->at;
}

struct meter *machine_meter(const struct machine *machine)
{
    return machine->options.meter;
}

struct memory *machine_memory(struct machine *machine)
{
    return machine->core->memory;
}

void machine_notice(struct machine *machine, const char *format, ...)
{
    struct error notice;
    va_list args;
    va_start(args, format);
    vsnprintf(notice.message, sizeof notice.message, format, args);
    va_end(args);
    if (machine->options.notice)
        machine->options.notice(machine->options.context, notice.message);
}

void machine_note_input(struct machine *machine, const uint8_t *bytes, size_t size)
{
    NOTIFY(machine, input_taken, bytes, size);
}

void machine_set_register(struct machine *machine, unsigned number, uint64_t value)
{
    machine_set_register_of(machine, machine_thread(machine), number, value);
}

void machine_set_pc(struct machine *machine, guest_addr pc)
{
    machine_divert(machine, pc, DIVERSION_PLAIN);
}

void machine_divert(struct machine *machine, guest_addr pc, enum diversion why)
{
    struct core *core = machine->core;
    assert(!machine->in_syscall);
    machine_leave(machine);
    guest_addr from = core->cpu.pc;
    core->at.block = NULL;
    core->cpu.pc = pc & core->isa->address_mask;
    core->cpu.in_slot = core->cpu.taken = false;
    core->cpu.target = 0;
    machine->pc_set_at = machine_now(machine);
    machine->jumps++;
    machine->thread->waits = false;
    if (why != DIVERSION_PLAIN)
        core->cpu.link = CPU_NO_LINK;
    NOTIFY(machine, pc_set, from, core->cpu.pc, why);
}

bool machine_is_in_kernel(const struct machine *machine)
{
    return machine->waking || machine->in_syscall;
}

bool machine_pc_was_set(const struct machine *machine)
{
    return machine->pc_set_at == machine_now(machine);
}

/* Having left, the clock holds the offset of the point itself. */
static struct cursor counting_point(const struct machine *machine)
{
    return machine->entered ? machine->core->at : (struct cursor){0};
}

uint64_t machine_now(const struct machine *machine)
{
    return clock_now(&machine->core->clock, counting_point(machine));
}

struct events machine_events(const struct machine *machine)
{
    struct events events = clock_banked(&machine->core->clock, counting_point(machine));
    ARRAY_EACH (space, machine->spaces)
        ARRAY_EACH (region, (*space)->core.code->regions)
            clock_add_chords(&events, *region);
    assert(events.of[EVENT_INSTRUCTIONS] == machine_now(machine));
    return events;
}

void machine_add_image(struct machine *machine, struct image *image)
{
    ARRAY_PUSH(machine->images, image);
}

struct image *const *machine_images(const struct machine *machine, size_t *count)
{
    *count = machine->images.count;
    return machine->images.items;
}

void machine_place_image(struct machine *machine, const struct placement *placement)
{
    if (machine->core->memory->mmu)
        machine_leave(machine);
    space_place_image(machine->space, placement);
    NOTIFY(machine, image_placed, placement);
}

const struct placement *machine_placements(const struct machine *machine, size_t *count)
{
    return machine_placements_in(machine, machine->core->memory->space, count);
}

struct place machine_place_of(const struct machine *machine, guest_addr address)
{
    return machine_place_in(machine, machine->core->memory->space, address);
}

void machine_attach(struct machine *machine, struct observer *observer)
{
    if (observer->plan)
        machine_settle(machine);
    ARRAY_PUSH(machine->observers, observer);
    machine->core->stack_only |= observer->stack_only;
    if (observer->shortcuts)
        machine->core->shortcuts = observer->shortcuts;
    if (observer->remapped)
        machine->core->memory->mmu->remap_listeners++;
}

void machine_detach(struct machine *machine, struct observer *observer)
{
    if (observer->plan)
        machine_settle(machine);
    size_t kept = 0;
    ARRAY_EACH (other, machine->observers)
        if (*other != observer)
            machine->observers.items[kept++] = *other;
    machine->observers.count = kept;
    machine->core->stack_only &= !observer->stack_only;
    if (observer->shortcuts)
        machine->core->shortcuts = NULL;
    if (observer->remapped)
        machine->core->memory->mmu->remap_listeners--;
}
