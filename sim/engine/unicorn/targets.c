/* Keeps track of Unicorn's translations, for the table in which generated code finds them. */
#include "sim/engine/unicorn/unicorn.h"

static struct target_slot *slot_for(const struct unicorn *unicorn, unsigned mode, uint32_t pc)
{
    return &unicorn->targets[mode * TARGET_TABLE_SIZE + pc / INSN_BYTES % TARGET_TABLE_SIZE];
}

/* An address that belongs in another slot matches no lookup. */
static void empty_slot(struct unicorn *unicorn, unsigned mode, uint32_t pc)
{
    slot_for(unicorn, mode, pc)->pc = ~pc;
}

void unicorn_init_targets(struct unicorn *unicorn)
{
    unsigned modes = unicorn->core->isa->rights_of ? MMU_MODES : 1;
    unicorn->targets = alloc_zeroed((size_t)modes * TARGET_TABLE_SIZE, sizeof *unicorn->targets);
    for (unsigned mode = 0; mode < modes; mode++)
        empty_slot(unicorn, mode, 0);
}

struct target_slot *unicorn_targets(const struct unicorn *unicorn)
{
    return slot_for(unicorn, unicorn->mode, 0);
}

static guest_addr place_of(const struct block *block)
{
    return block->start + block->region->displacement;
}

/* The newest comes first, so one that Unicorn has begun again hides the attempt before. */
void unicorn_note_translation(struct unicorn *unicorn, const struct block *block, const void *code)
{
    struct host_block made = {map_get(&unicorn->host_code, place_of(block), 0),
                              (uint32_t)block->start, unicorn->mode, code};
    map_put(&unicorn->host_code, place_of(block), 0, alloc_copy(&made, sizeof made));
}

void unicorn_learn_target(struct unicorn *unicorn, uint32_t target)
{
    const struct block *block = code_entry_at(unicorn->core->code, target);
    if (!block)
        unicorn_leave_between_regions(unicorn, target);
    const struct host_block *known = map_get(&unicorn->host_code, place_of(block), 0);
    while (known && (known->pc != target || known->mode != unicorn->mode))
        known = known->next;
    struct mmu *mmu = unicorn->core->memory->mmu;
    if (known)
        *slot_for(unicorn, unicorn->mode, target) =
            (struct target_slot){target, mmu ? mmu_entry_at(mmu, target) : 0, known->code};
}

static void forget_all_at(struct unicorn *unicorn, struct host_block *known)
{
    for (struct host_block *next; known; known = next) {
        next = known->next;
        empty_slot(unicorn, known->mode, known->pc);
        free(known);
    }
}

void unicorn_forget_translations(struct unicorn *unicorn)
{
    MAP_EACH (slot, unicorn->host_code)
        forget_all_at(unicorn, slot->pointer);
    map_clear(&unicorn->host_code);
    unicorn->newest_block = 0;
}

/* Unicorn can only forget all that it has made of that place, at whatever address. */
void unicorn_forget_block(struct engine *engine, const struct block *block)
{
    struct unicorn *unicorn = CONTAINER_OF(engine, struct unicorn, engine);
    guest_addr place = place_of(block);
    struct host_block *known = map_get(&unicorn->host_code, place, 0);
    if (!known)
        return;
    forget_all_at(unicorn, known);
    map_put(&unicorn->host_code, place, 0, NULL);
    unicorn->shim->tb_invalidate_phys_range(unicorn->uc, place, place + INSN_BYTES);
}
