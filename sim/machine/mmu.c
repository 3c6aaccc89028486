/* What a machine does differently when its guest has an MMU and privileged instructions. */
#include "sim/mmu.h"
#include "sim/engine/interp.h"
#include "sim/machine/private.h"

static void on_forgotten(void *context, guest_addr page)
{
    struct engine *engine = ((struct space *)context)->engine;
    if (engine->forget_pages)
        engine->forget_pages(engine, page, MMU_PAGE_BYTES);
}

void machine_set_mmu(struct machine *machine, struct mmu *mmu)
{
    assert(machine->isa->page_bits == MMU_PAGE_BITS && !machine->core->code->regions.count);
    mmu->forgotten = on_forgotten;
    mmu->context = machine->space;
    machine->core->memory->mmu = mmu;
}

struct privilege machine_privilege(const struct machine *machine)
{
    struct mmu *mmu = machine->core->memory->mmu;
    return mmu ? mmu->privilege(mmu) : (struct privilege){0};
}

void machine_take_exception(struct machine *machine, guest_addr vector)
{
    struct core *core = machine->core;
    struct events events = {0};
    events_add_exception(&events, machine_privilege(machine).exception);
    for (int kind = EVENT_INSN_KINDS; kind < EVENT_KINDS; kind++) {
        core->clock.banked.of[kind] += events.of[kind];
        core->budget[kind] -= core->budget[kind] > 0 && events.of[kind];
    }
    machine_divert(machine, vector, DIVERSION_HANDLER);
}

void machine_check_mapping(struct machine *machine)
{
    struct core *core = machine->core;
    guest_addr place;
    if (core->at.block && !core->cpu.in_slot &&
        (!mmu_translate(core->memory, core->cpu.pc, &place) ||
         place != core->cpu.pc + core->at.block->region->displacement)) {
        machine_leave(machine);
        core->at.block = NULL;
    }
    if (!core->at.block && !code_block_holding(core->code, core->cpu.pc)) {
        machine->waking = true;
        core->memory->mmu->meet_code(core->memory->mmu, core->cpu.pc);
        machine->waking = false;
    }
}

bool machine_check_slot(struct machine *machine)
{
    const struct core *core = machine->core;
    const struct block *block = core->at.block;
    if (!block || !block_has_distant_slot(block) || core->cpu.in_slot)
        return true;
    uint32_t word;
    unsigned slot = block->length - 1;
    if (!mmu_fetch(core->memory, block_address(block, slot), &word) ||
        (word == block->insns[slot].word && block->slot_fault != FAULT_UNMAPPED))
        return true;
    space_mark_stale(machine->space, block->start + block->region->displacement, INSN_BYTES);
    return false;
}

/* A block is made for one width of floating-point register at a time. */
static void fit_floats(struct machine *machine, struct block *block, unsigned floats)
{
    if (block->rights & floats)
        return;
    block->rights ^= RIGHT_FLOATS;
    free(block->lifted);
    block->lifted = NULL;
    space_refresh_block(machine->space, block);
}

static enum fault_kind check_rights(struct machine *machine, const struct insn *insn)
{
    struct core *core = machine->core;
    struct block *block = core->at.block;
    if (core->cpu.in_slot && block_has_distant_slot(block) &&
        code_check_fetch(core->code, core->cpu.pc))
        return FAULT_UNMAPPED;
    unsigned needed = core->isa->rights_of(insn), held = core->memory->mmu->rights;
    if (needed & RIGHT_FLOATS && held & RIGHT_FLOATS)
        fit_floats(machine, block, held & RIGHT_FLOATS);
    else if (needed & ~held)
        return FAULT_ILLEGAL;
    return FAULT_NONE;
}

void machine_execute_on_board(struct machine *machine, const struct insn *insn,
                              struct effect *effect, struct stop *stop)
{
    struct core *core = machine->core;
    *effect = (struct effect){.fault = core->at.block->rights ? check_rights(machine, insn) : 0};
    if (effect->fault)
        return;
    uint32_t *next_word = core->next_word;
    core->memory->mmu->reaches_devices = true;
    interp_execute(core, effect);
    core->memory->mmu->reaches_devices = false;
    if (!effect->fault && insn->flags & INSN_PRIVILEGED)
        effect->fault = machine->kernel->execute(machine->kernel, &core->cpu, insn, stop);
    if (effect->fault)
        core->next_word = next_word;
}
