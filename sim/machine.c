/* A machine's state, and the changes that are made to it from outside the guest. */
#include "sim/machine_private.h"

#include <stdarg.h>
#include <stdio.h>

static struct machine *machine_of(struct memory_listener *listener)
{
    return CONTAINER_OF(listener, struct machine, memory_listener);
}

static void on_code_stored(struct memory_listener *listener, guest_addr start, uint64_t size)
{
    machine_mark_stale(machine_of(listener), start, size);
}

static void on_memory_changed(struct memory_listener *listener, const struct memory_change *change)
{
    struct machine *machine = machine_of(listener);
    machine_mark_stale(machine, change->start, change->size);
    if (change->kind == MEMORY_MAP || change->kind == MEMORY_UNMAP)
        placements_remove(machine->placements, change->start, change->start + change->size);
    if (change->kind != MEMORY_POKE && machine->engine->forget_pages)
        machine->engine->forget_pages(machine->engine, change->start, change->size);
    NOTIFY(machine, memory_changed, change);
}

struct machine *machine_create(const struct isa *isa, const struct machine_options *options,
                               struct error *error)
{
    size_t choice = 0;
    if (!machine_choose_engine(isa, options->engine, &choice, error))
        return NULL;
    struct memory *memory = memory_create(isa, error);
    if (!memory)
        return NULL;

    struct machine *machine = NEW(struct machine);
    machine->options = *options;
    machine->placements = placements_create(isa);
    machine->core = (struct core){
        .isa = isa,
        .cpu.link = CPU_NO_LINK,
        .memory = memory,
        .code = code_create(isa, memory, machine->placements, &machine->code_listener),
    };
    machine_listen_to_code(machine);
    machine_start_engine(machine, choice);
    machine->memory_listener = (struct memory_listener){on_memory_changed, on_code_stored};
    memory->listener = &machine->memory_listener;
    return machine;
}

void machine_destroy(struct machine *machine)
{
    if (!machine)
        return;
    if (machine->kernel)
        machine->kernel->destroy(machine->kernel);
    code_destroy(machine->core.code);
    machine->engine->destroy(machine->engine);
    memory_destroy(machine->core.memory);
    placements_destroy(machine->placements);
    ARRAY_CLEAR(machine->observers);
    ARRAY_CLEAR(machine->unplanned);
    ARRAY_CLEAR(machine->stale);
    map_clear(&machine->breakpoints);
    free(machine->words);
    free(machine->crossings);
    free(machine);
}

void machine_set_kernel(struct machine *machine, struct kernel *kernel)
{
    machine->kernel = kernel;
}

void machine_restore(struct machine *machine, const struct cpu *cpu, const struct events *events)
{
    assert(!machine->core.code->regions.count);
    machine->core.cpu = *cpu;
    machine->core.clock =
        (struct clock){.banked = *events, .origin = events->of[EVENT_INSTRUCTIONS]};
}

const struct isa *machine_isa(const struct machine *machine)
{
    return machine->core.isa;
}

const char *machine_engine_name(const struct machine *machine)
{
    return machine->engine->name;
}

const struct cpu *machine_cpu(const struct machine *machine)
{
    return &machine->core.cpu;
}

struct memory *machine_memory(struct machine *machine)
{
    return machine->core.memory;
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

void machine_set_register(struct machine *machine, unsigned number, uint64_t value)
{
    const struct isa *isa = machine->core.isa;
    assert(number < isa->register_count);
    if (!machine->in_syscall)
        machine_leave(machine);
    if (number != isa->zero)
        machine->core.cpu.regs[number] = isa_fit_register(isa, number, value);
    NOTIFY(machine, register_set, NULL, number, machine->core.cpu.regs[number]);
}

void machine_set_pc(struct machine *machine, guest_addr pc)
{
    struct core *core = &machine->core;
    assert(!machine->in_syscall);
    machine_leave(machine);
    core->at.block = NULL;
    core->cpu.pc = pc & core->isa->address_mask;
    core->cpu.in_slot = core->cpu.taken = false;
    core->cpu.target = 0;
    machine->pc_set_at = machine_now(machine);
    NOTIFY(machine, pc_set, core->cpu.pc, DIVERSION_PLAIN);
}

bool machine_pc_was_set(const struct machine *machine)
{
    return machine->pc_set_at == machine_now(machine);
}

static void count_breakpoint(struct machine *machine, guest_addr address, int change)
{
    uint64_t count = map_get_number(&machine->breakpoints, address, 0);
    assert(count || change > 0);
    map_put_number(&machine->breakpoints, address, 0, count + (uint64_t)change);
    struct block *blocks[] = {code_block_holding(machine->core.code, address),
                              code_block_with_slot(machine->core.code, address)};
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        if (blocks[i])
            machine_refresh_block(machine, blocks[i]);
}

void machine_add_breakpoint(struct machine *machine, guest_addr address)
{
    count_breakpoint(machine, address, 1);
}

void machine_remove_breakpoint(struct machine *machine, guest_addr address)
{
    count_breakpoint(machine, address, -1);
}

void machine_catch_syscalls(struct machine *machine, bool on)
{
    machine->catch_syscalls = on;
}

/* Having left, the clock holds the offset of the point itself. */
static struct cursor counting_point(const struct machine *machine)
{
    return machine->entered ? machine->core.at : (struct cursor){0};
}

uint64_t machine_now(const struct machine *machine)
{
    return clock_now(&machine->core.clock, counting_point(machine));
}

struct events machine_events(const struct machine *machine)
{
    return clock_events(&machine->core.clock, machine->core.code, counting_point(machine));
}

void machine_add_image(struct machine *machine, struct image *image)
{
    ARRAY_PUSH(machine->placements->images, image);
}

struct image *const *machine_images(const struct machine *machine, size_t *count)
{
    *count = machine->placements->images.count;
    return machine->placements->images.items;
}

void machine_place_image(struct machine *machine, const struct placement *placement)
{
    guest_addr end = MIN(placement->end, machine->core.memory->size);
    if (placement->start < end)
        machine_mark_stale(machine, placement->start, end - placement->start);
    placements_add(machine->placements, placement);
    NOTIFY(machine, image_placed, placement);
}

const struct placement *machine_placements(const struct machine *machine, size_t *count)
{
    *count = machine->placements->placed.count;
    return machine->placements->placed.items;
}

struct place machine_place_of(const struct machine *machine, guest_addr address)
{
    struct placement placement = placements_find(machine->placements, address);
    return (struct place){placement.image, address - placement.bias};
}

void machine_attach(struct machine *machine, struct observer *observer)
{
    if (observer->plan)
        machine_settle(machine);
    ARRAY_PUSH(machine->observers, observer);
    machine->core.stack_only |= observer->stack_only;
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
    machine->core.stack_only &= !observer->stack_only;
}
