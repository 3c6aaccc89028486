/* Starts Unicorn, hands the core's state to it for each run, and takes it back. */
#include <string.h>

#include "isa/mips/mips.h"
#include "sim/engine/unicorn/unicorn.h"

enum {
    STATUS_FR = 1 << 26,
    STATUS_CU1 = 1 << 29,
    FCSR_NUMBER = 31,
    FCSR_MODES = 1 << 24 | 3,   /* flush to zero, and rounding */
    RUNS_BEFORE_LARGE_TLB = 64, /* enlarging it takes a few milliseconds */
};

/* Unicorn 2.0 checks an address against its own regions before it asks for a TLB fill. It folds the
 * addresses below this one onto the guest's, and those above need a region of their own. */
static const uint64_t UNFOLDED_START = 0xc0000000, UNFOLDED_SIZE = 0x40000000;

static struct unicorn *unicorn_of(struct engine *engine)
{
    return CONTAINER_OF(engine, struct unicorn, engine);
}

/* Unicorn's variables. */

static int var_named(const struct isa *isa, const char *name)
{
    static const char *const names[VAR_COUNT] = {
        [VAR_HI] = "HI0",
        [VAR_LO] = "LO0",
        [VAR_FCSR] = "fcr31",
        [VAR_PC] = "PC",
        [VAR_FLAGS] = "hflags",
        [VAR_TAKEN] = "bcond",
        [VAR_TARGET] = "btarget",
        [VAR_LINK] = "lladdr",
        [VAR_FUEL] = "MXU_CR",
        [VAR_NEXT_WORD] = "w0.d1",
        [VAR_NEXT_CROSSING] = "w1.d1",
    };
    for (int var = 0; var < VAR_COUNT; var++)
        if (var < VAR_FPR ? !strcmp(isa->registers[var].name, name)
                          : names[var] && !strcmp(names[var], name))
            return var;
    char *rest = NULL;
    unsigned long number = strtoul(name + strcspn(name, "0123456789"), &rest, 10);
    if (name[0] == 'w' && !strcmp(rest, ".d0") && number < VAR_HI - VAR_FPR)
        return VAR_FPR + (int)number;
    if (!strncmp(name, "XR", 2) && number - 1 < EVENT_INSN_KINDS)
        return VAR_BUDGET + (int)number - 1;
    return -1;
}

uintptr_t unicorn_note_global(struct unicorn *unicorn, struct tcg *tcg, intptr_t offset,
                              const char *name, uintptr_t description)
{
    int var = var_named(unicorn->core->isa, name);
    unicorn->tcg = tcg;
    if (var >= 0) {
        unicorn->vars[var].var = (tcg_var)(description - (uintptr_t)tcg);
        unicorn->vars[var].offset = offset;
    }
    return description;
}

static void *place_of(const struct unicorn *unicorn, int var)
{
    return (char *)unicorn->env + unicorn->vars[var].offset;
}

static int32_t *word_of(const struct unicorn *unicorn, int var)
{
    return place_of(unicorn, var);
}

static void hand_over(struct unicorn *unicorn)
{
    const struct core *core = unicorn->core;
    const uint64_t *regs = core->cpu.regs;
    for (int i = 1; i < 32; i++)
        *word_of(unicorn, VAR_GPR + i) = (int32_t)regs[i];
    for (int i = 0; i < 32; i++)
        *(uint64_t *)place_of(unicorn, VAR_FPR + i) = regs[MIPS_F0 + i];
    *word_of(unicorn, VAR_HI) = (int32_t)regs[MIPS_HI];
    *word_of(unicorn, VAR_LO) = (int32_t)regs[MIPS_LO];
    int32_t fcsr = (int32_t)regs[MIPS_FCSR];
    if ((fcsr ^ *word_of(unicorn, VAR_FCSR)) & FCSR_MODES)
        unicorn->shim->helper_ctc1(unicorn->env, fcsr & FCSR_MODES, FCSR_NUMBER, 0);
    *word_of(unicorn, VAR_FCSR) = fcsr;
    if (core->memory->mmu) {
        unicorn->flags ^= unicorn->mode ^ core->memory->mmu->mode;
        unicorn->mode = core->memory->mmu->mode;
    }
    *word_of(unicorn, VAR_FLAGS) = (int32_t)unicorn->flags;
    *word_of(unicorn, VAR_LINK) = (int32_t)core->cpu.link;

    *word_of(unicorn, VAR_FUEL) = core->clock.fuel;
    *(uint32_t **)place_of(unicorn, VAR_NEXT_WORD) = core->next_word;
    *(struct crossing **)place_of(unicorn, VAR_NEXT_CROSSING) = core->next_crossing;
    for (int kind = 0; kind < EVENT_INSN_KINDS; kind++)
        *word_of(unicorn, VAR_BUDGET + kind) = core->budget[kind];
}

static void take_back(struct unicorn *unicorn)
{
    struct core *core = unicorn->core;
    uint64_t *regs = core->cpu.regs;
    for (int i = 1; i < 32; i++)
        regs[i] = (uint64_t)*word_of(unicorn, VAR_GPR + i);
    for (int i = 0; i < 32; i++)
        regs[MIPS_F0 + i] = *(uint64_t *)place_of(unicorn, VAR_FPR + i);
    regs[MIPS_HI] = (uint64_t)*word_of(unicorn, VAR_HI);
    regs[MIPS_LO] = (uint64_t)*word_of(unicorn, VAR_LO);
    regs[MIPS_FCSR] = (uint32_t)*word_of(unicorn, VAR_FCSR);
    int32_t link = *word_of(unicorn, VAR_LINK);
    core->cpu.link = link == UNICORN_NO_LINK ? CPU_NO_LINK : (uint32_t)link;

    core->clock.fuel = *word_of(unicorn, VAR_FUEL);
    core->next_word = *(uint32_t **)place_of(unicorn, VAR_NEXT_WORD);
    core->next_crossing = *(struct crossing **)place_of(unicorn, VAR_NEXT_CROSSING);
    for (int kind = 0; kind < EVENT_INSN_KINDS; kind++)
        core->budget[kind] = *word_of(unicorn, VAR_BUDGET + kind);
}

/* The ways out of generated code. */

_Noreturn static void leave(struct unicorn *unicorn, struct cursor at, guest_addr pc,
                            enum engine_exit exit)
{
    unicorn->core->at = at;
    unicorn->core->cpu.pc = pc;
    unicorn->exit = exit;
    unicorn->has_left = true;
    uc_emu_stop(unicorn->uc);
    unicorn->shim->cpu_loop_exit(unicorn->cpu);
    abort();
}

void unicorn_leave_between_regions(struct unicorn *unicorn, guest_addr pc)
{
    leave(unicorn, (struct cursor){0}, pc, ENGINE_PAUSED);
}

_Noreturn static void leave_for_step(struct unicorn *unicorn, struct block *block, unsigned index)
{
    struct cpu *cpu = &unicorn->core->cpu;
    const struct insn *branch = block->branch;
    if (branch && &block->insns[index] > branch) {
        cpu->in_slot = true;
        cpu->taken = !(branch->flags & INSN_CONDITIONAL) || *word_of(unicorn, VAR_TAKEN);
        cpu->target = branch->flags & INSN_INDIRECT ? (uint32_t)*word_of(unicorn, VAR_TARGET)
                                                    : branch->target;
    }
    leave(unicorn, (struct cursor){block, index}, block_address(block, index), ENGINE_NEEDS_STEP);
}

/* The same, when its records have been logged. */
_Noreturn static void give_up_insn(struct unicorn *unicorn, struct block *block, unsigned index)
{
    *(uint32_t **)place_of(unicorn, VAR_NEXT_WORD) -=
        engine_words_before(unicorn->core->isa, (struct cursor){block, index});
    leave_for_step(unicorn, block, index);
}

void unicorn_leave_at_fault(struct unicorn *unicorn, uintptr_t host_pc)
{
    /* Without a host pc, the generated code has stored the guest's itself. */
    if (host_pc)
        unicorn->shim->cpu_restore_state(unicorn->cpu, host_pc, true);
    guest_addr pc = (uint32_t)*word_of(unicorn, VAR_PC);
    struct block *block = *word_of(unicorn, VAR_FLAGS) & QEMU_FLAGS_BRANCH
                              ? code_block_with_slot(unicorn->core->code, pc)
                              : code_block_holding(unicorn->core->code, pc);
    assert(block);
    give_up_insn(unicorn, block, (unsigned)((pc - block->start) / INSN_BYTES));
}

/* unicorn_leave_at_fault has done the work, but an exception that no hook hears is an error. */
static void on_exception(uc_engine *uc, uint32_t number, void *data)
{
    (void)uc, (void)number, (void)data;
}

static void run_privileged(struct unicorn *unicorn, struct block *block, unsigned index)
{
    struct cpu *cpu = &unicorn->core->cpu;
    struct mmu *mmu = unicorn->core->memory->mmu;
    int rt = field_rt(block->insns[index].word);
    if (rt != MIPS_ZERO)
        cpu->regs[rt] = (uint64_t)*word_of(unicorn, VAR_GPR + rt);
    if (!mmu->execute_quietly(mmu, cpu, &block->insns[index], block_address(block, index)))
        give_up_insn(unicorn, block, index);
    if (rt != MIPS_ZERO)
        *word_of(unicorn, VAR_GPR + rt) = (int32_t)cpu->regs[rt];
}

/* Generated code passes the engine in the place of `uc`. */
void unicorn_on_call(uc_engine *uc, uint64_t call, uint32_t unused, void *data)
{
    (void)unused;
    struct unicorn *unicorn = (struct unicorn *)uc;
    uint32_t target = (uint32_t)*word_of(unicorn, VAR_TARGET);
    if (call == CALL_UNKNOWN_TARGET) {
        unicorn_learn_target(unicorn, target);
    } else if (call == CALL_PEEK) {
        unicorn->peeked =
            (uint32_t)taps_peek(unicorn->core->isa, unicorn->core->memory, unicorn->peeked);
    } else if (call >= CALL_PRIVILEGED) {
        run_privileged(unicorn, data, (unsigned)call - CALL_PRIVILEGED);
    } else if (call == CALL_OUT_OF_FUEL) {
        const struct edge *edge = data;
        leave(unicorn, (struct cursor){edge->to, 0}, edge->indirect ? target : edge->target,
              ENGINE_PAUSED);
    } else {
        leave_for_step(unicorn, data, (unsigned)call);
    }
}

/* The engine's interface. */

static enum engine_exit run(struct engine *engine)
{
    struct unicorn *unicorn = unicorn_of(engine);
    shim_set_engine(unicorn);
    hand_over(unicorn);
    unicorn->has_left = false;
    /* Its result is no guide: 2.1 calls a misaligned access an error, though we have left for it.
     */
    uc_emu_start(unicorn->uc, unicorn->core->cpu.pc, 0, 0, 0);
    assert(unicorn->has_left);
    take_back(unicorn);
    if (unicorn->core->clock.fuel < 0 && ++unicorn->runs == RUNS_BEFORE_LARGE_TLB)
        unicorn_enlarge_tlb(unicorn);
    shim_set_engine(NULL);
    return unicorn->exit;
}

static void destroy(struct engine *engine)
{
    struct unicorn *unicorn = unicorn_of(engine);
    if (unicorn->uc)
        uc_close(unicorn->uc);
    unicorn_forget_translations(unicorn);
    free(unicorn->targets);
    free(unicorn->filled);
    free(unicorn);
}

/* Unicorn's own CP0 stays in kernel mode, and it is given no privileged instruction. It
 * calls the hook only where a probe asks. Guest memory is mapped first, so that an offset in
 * Unicorn's RAM is a place in it. */
static bool start_unicorn(struct unicorn *unicorn, struct error *error)
{
    const struct isa *isa = unicorn->core->isa;
    struct memory *memory = unicorn->core->memory;
    uint32_t cp0_status = STATUS_CU1 | (mips_is_fr1(isa) ? STATUS_FR : 0);
    uc_mode mode = UC_MODE_MIPS32 | (isa->big_endian ? UC_MODE_BIG_ENDIAN : UC_MODE_LITTLE_ENDIAN);

    uc_err status = uc_open(UC_ARCH_MIPS, mode, &unicorn->uc);
    uc_engine *uc = unicorn->uc;
    if (!status)
        status = uc_ctl_set_cpu_model(uc, UC_CPU_MIPS32_24KF);
    if (!status)
        status = uc_mem_map_ptr(uc, 0, memory->size, UC_PROT_ALL, memory->base);
    if (!status)
        status = uc_mem_map_ptr(uc, UNFOLDED_START, UNFOLDED_SIZE, UC_PROT_ALL, unicorn->filled);
    if (!status)
        status = uc_ctl_exits_enable(uc);
    if (!status)
        status = uc_reg_write(uc, UC_MIPS_REG_CP0_STATUS, &cp0_status);
    if (!status)
        status =
            uc_hook_add(uc, &unicorn->hook, UC_HOOK_BLOCK, (void *)unicorn_on_call, NULL, 1, 1);
    uc_hook exception_hook;
    if (!status)
        status = uc_hook_add(uc, &exception_hook, UC_HOOK_INTR, (void *)on_exception, NULL, 1, 0);
    if (status)
        return error_set(error, "Unicorn cannot start: %s", uc_strerror(status));

    for (int var = VAR_GPR + 1; var < VAR_COUNT; var++)
        if (!unicorn->env || !unicorn->vars[var].var)
            return error_set(error, "this build of Unicorn does not let qsim reach its translator");
    unicorn->flags = (uint32_t)*word_of(unicorn, VAR_FLAGS);
    return true;
}

bool unicorn_runs(const struct isa *isa)
{
    return isa->print == mips_variants[0].print && isa->word_bytes == sizeof(uint32_t);
}

struct engine *unicorn_create(struct core *core, struct error *error)
{
    const struct shim *shim = shim_load(core->isa->big_endian, error);
    if (!shim || !shim_check_room(error))
        return NULL;
    struct unicorn *unicorn = NEW(struct unicorn);
    *unicorn = (struct unicorn){
        .engine = {"unicorn", run, unicorn_forget_block, unicorn_forget_pages, destroy},
        .core = core,
        .shim = shim,
        .filled = alloc_zeroed(MMU_PAGES, 1),
    };
    unicorn_init_targets(unicorn);

    shim_set_engine(unicorn);
    bool works = start_unicorn(unicorn, error);
    shim_set_engine(NULL);
    /* In a space that has run already, the machine's first has proved the library. */
    if (works && !core->memory->ranges.count && !unicorn_passes_selftest(unicorn))
        works = error_set(error, "this build of Unicorn fails qsim's self-test");
    if (works)
        return &unicorn->engine;
    destroy(&unicorn->engine);
    return NULL;
}
