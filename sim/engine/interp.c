/* The plain micro-op loop. It is the reference for what every probe does. */
#include "sim/engine/interp.h"

#include "sim/machine.h"

struct lifted {
    struct {
        uint16_t first; /* micro-op */
        uint16_t last;  /* of a plain one: the last instruction that can run in one go with it */
        bool is_plain;  /* it needs nothing from the machine */
    } insns[BLOCK_MAX_INSNS + 1];
    struct uop uops[];
};

struct interp {
    struct engine engine;
    struct core *core;
};

static bool needs_machine(const struct uop *uop)
{
    return uop->code == UOP_SYSCALL || uop->code == UOP_STORE_CONDITIONAL;
}

/* A branch may annul its slot. A store cannot change the code after it, as that would fault here.
 */
static void group_insns(struct lifted *lifted, const struct block *block)
{
    for (unsigned i = block->length; i-- > 0;) {
        const struct insn *insn = &block->insns[i];
        bool ends = !lifted->insns[i + 1].is_plain || insn->flags & INSN_ANNULS;
        lifted->insns[i].last = ends ? (uint16_t)i : lifted->insns[i + 1].last;
    }
}

static struct lifted *lift_block(const struct isa *isa, const struct block *block)
{
    struct lifted *lifted =
        alloc_resize(NULL, 1, sizeof *lifted + sizeof(struct uop) * UOP_MAX * block->length);
    unsigned count = 0;
    for (unsigned i = 0; i < block->length; i++) {
        lifted->insns[i].first = (uint16_t)count;
        struct insn insn;
        const struct isa *variant = code_meaning(isa, block, i, &insn);
        if (block->slot_fault && i == block->length - 1)
            lifted->uops[count++] = (struct uop){UOP_TRAP, 0,        UOP_NONE,         UOP_NONE,
                                                 UOP_NONE, UOP_NONE, block->slot_fault};
        else
            count += variant->lift(variant, &insn, block_address(block, i), &lifted->uops[count]);
        lifted->insns[i].is_plain = true;
        for (unsigned k = lifted->insns[i].first; k < count; k++)
            lifted->insns[i].is_plain &= !needs_machine(&lifted->uops[k]);
    }
    lifted->insns[block->length].first = (uint16_t)count;
    lifted->insns[block->length].is_plain = false;
    group_insns(lifted, block);
    return alloc_resize(lifted, 1, sizeof *lifted + count * sizeof(struct uop));
}

static const struct lifted *lifted_of(const struct core *core, struct block *block)
{
    if (!block->lifted)
        block->lifted = lift_block(core->isa, block);
    return block->lifted;
}

static void log_record(struct core *core, const struct record *record)
{
    *core->next_word++ = record->tag;
    if (record->source == RECORD_TAG_ONLY)
        return;
    uint64_t value =
        record->source == RECORD_TARGET ? core->cpu.pc : core->cpu.regs[record->source];
    for (unsigned bits = 0; bits < 8 * core->isa->word_bytes; bits += 32)
        *core->next_word++ = (uint32_t)(value >> bits);
}

static bool is_probed_inside(const struct block *block)
{
    return block->records.count || block->taps;
}

void interp_execute(struct core *core, struct effect *effect)
{
    struct block *block = core->at.block;
    unsigned index = core->at.index;
    uint32_t *next_word = core->next_word;
    ARRAY_EACH (record, block->records)
        if (record->at == index)
            log_record(core, record);
    if (block->taps)
        taps_begin_insn(core);

    const struct lifted *lifted = lifted_of(core, block);
    cpu_execute(&core->cpu, core->isa, core->memory, &lifted->uops[lifted->insns[index].first],
                lifted->insns[index + 1].first - lifted->insns[index].first, effect);
    if (effect->fault)
        core->next_word = next_word;
}

static void note_branch(struct core *core, const struct insn *branch, const struct effect *effect)
{
    struct cpu *cpu = &core->cpu;
    cpu->in_slot = true;
    cpu->taken = effect->taken;
    cpu->target =
        branch->flags & INSN_INDIRECT ? effect->target & core->isa->address_mask : branch->target;
}

/* As interp_execute, but first completes the instructions of the group that come before its last,
 * or before one that faults. */
static void execute_group(struct core *core, const struct lifted *lifted, struct effect *effect)
{
    unsigned index = core->at.index, last = lifted->insns[index].last,
             start = lifted->insns[index].first;
    unsigned done = cpu_execute(&core->cpu, core->isa, core->memory, &lifted->uops[start],
                                lifted->insns[last + 1].first - start, effect);
    while (effect->fault && lifted->insns[last].first > start + done)
        last--;
    core->cpu.pc += (guest_addr)(last - index) * INSN_BYTES;
    core->at.index = last;
    const struct block *block = core->at.block;
    if (last > index && block->branch == &block->insns[last - 1])
        note_branch(core, block->branch, effect);
}

static void cross(struct core *core, struct edge *edge)
{
    struct cpu *cpu = &core->cpu;
    cpu->pc = edge->indirect ? cpu->target : edge->target;
    cpu->in_slot = cpu->taken = false;
    cpu->target = 0;
    core->at = (struct cursor){edge->to, 0};

    edge->from->count += edge->from->counted;
    edge->count += !edge->in_tree;
    core->clock.fuel -= edge->advance;
    ARRAY_EACH (record, edge->records)
        log_record(core, record);
    if (edge->from->taps)
        taps_cross(core, edge);
    if (edge->site)
        *core->next_crossing++ =
            (struct crossing){edge->site, cpu->pc, cpu->regs[core->isa->sp], core->clock.fuel};
}

static inline const struct edge *complete(struct core *core, const struct effect *effect)
{
    struct block *block = core->at.block;
    struct cpu *cpu = &core->cpu;
    if (block->taps) {
        taps_complete_insn(core);
        core->has_tapped = true;
    }
    const struct insn *insn = &block->insns[core->at.index++];
    cpu->pc += INSN_BYTES;
    if (insn == block->branch) {
        note_branch(core, insn, effect);
    } else if (core->at.index < block->length) {
        return NULL;
    }
    struct edge *edge = &block->edges[block->edge_count == 2 && cpu->taken];
    if (core->at.index < edge_length(edge))
        return NULL;
    cross(core, edge);
    return edge;
}

const struct edge *interp_complete(struct core *core, const struct effect *effect)
{
    return complete(core, effect);
}

size_t interp_step_plain(struct core *core, struct completion *completions, size_t most)
{
    struct block *block = core->at.block;
    if (!block || !engine_may_run(core, block) || is_probed_inside(block))
        return 0;
    const struct lifted *lifted = lifted_of(core, block);
    size_t count = 0;
    for (unsigned i = core->at.index; lifted->insns[i].is_plain && count < most; i++) {
        struct effect effect;
        unsigned first = lifted->insns[i].first;
        cpu_execute(&core->cpu, core->isa, core->memory, &lifted->uops[first],
                    lifted->insns[i + 1].first - first, &effect);
        if (effect.fault)
            break;
        completions[count++] =
            (struct completion){core->cpu.pc, block->insns[i], effect.access, effect.address};
        if (complete(core, &effect) || core->code_is_stale)
            break;
    }
    return count;
}

static bool take_budget(struct core *core, const struct block *block)
{
    struct events most = block_most_events(block);
    for (int kind = 0; kind < EVENT_INSN_KINDS; kind++)
        if (core->budgeted >> kind & 1 && core->budget[kind] <= (int32_t)most.of[kind])
            return false;
    for (int kind = 0; kind < EVENT_INSN_KINDS; kind++)
        if (core->budgeted >> kind & 1)
            core->budget[kind] -= (int32_t)most.of[kind];
    return true;
}

static bool execute_quietly(struct core *core, const struct block *block)
{
    const struct insn *insn = &block->insns[core->at.index];
    struct mmu *mmu = core->memory->mmu;
    return insn->flags & INSN_PRIVILEGED && !is_probed_inside(block) &&
           mmu->execute_quietly(mmu, &core->cpu, insn, core->cpu.pc);
}

static enum engine_exit run(struct engine *engine)
{
    struct core *core = CONTAINER_OF(engine, struct interp, engine)->core;
    while (core->at.block && core->clock.fuel >= 0) {
        struct block *block = core->at.block;
        if (block->has_breakpoint || !engine_may_run(core, block) ||
            (core->budgeted && !take_budget(core, block)))
            return ENGINE_NEEDS_STEP;
        const struct lifted *lifted = lifted_of(core, block);
        for (const struct edge *crossed = NULL; !crossed;) {
            struct effect effect;
            if (!lifted->insns[core->at.index].is_plain) {
                effect = (struct effect){.fault = execute_quietly(core, block) ? FAULT_NONE
                                                                               : FAULT_ILLEGAL};
            } else if (is_probed_inside(block))
                interp_execute(core, &effect);
            else
                execute_group(core, lifted, &effect);
            if (effect.fault)
                return ENGINE_NEEDS_STEP;
            crossed = complete(core, &effect);
        }
        if (!core->at.block)
            core->at.block = code_entry_at(core->code, core->cpu.pc);
    }
    return ENGINE_PAUSED;
}

static void destroy(struct engine *engine)
{
    free(CONTAINER_OF(engine, struct interp, engine));
}

struct engine *interp_create(struct core *core, struct error *error)
{
    (void)error;
    struct interp *interp = NEW(struct interp);
    *interp = (struct interp){{.name = "interp", .run = run, .destroy = destroy}, core};
    return &interp->engine;
}
