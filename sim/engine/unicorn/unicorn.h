/* What the files of the Unicorn engine share. Unicorn translates and runs the instructions. qsim
 * decides where its blocks end, writes the probes into them, and is its page table. */
#pragma once

#include "sim/engine/engine.h"
#include "sim/engine/unicorn/shim.h"

/* The variables that Unicorn's generated code keeps in its CPU state. Those from VAR_FUEL on belong
 * to extensions that never run here, and serve the probes. */
enum unicorn_var {
    VAR_GPR = 0,
    VAR_FPR = 32,
    VAR_HI = 64,
    VAR_LO,
    VAR_FCSR,
    VAR_PC,
    VAR_FLAGS,
    VAR_TAKEN,
    VAR_TARGET,
    VAR_LINK,
    VAR_FUEL,
    VAR_NEXT_WORD,
    VAR_NEXT_CROSSING,
    VAR_BUDGET,
    VAR_COUNT = VAR_BUDGET + EVENT_INSN_KINDS
};

/* Why generated code calls the engine's hook. Any other value is the index of an instruction for
 * the machine to step; the hook's data is then the block. */
enum unicorn_call {
    CALL_OUT_OF_FUEL = BLOCK_MAX_INSNS, /* the data is the edge just crossed */
    CALL_UNKNOWN_TARGET,
    CALL_PEEK,       /* for a TAP_MEMORY */
    CALL_PRIVILEGED, /* plus the instruction's index; the data is the block */
};

enum { UNICORN_NO_LINK = -1, TARGET_TABLE_SIZE = 1 << 16 };

/* Generated code looks indirect targets up here, by their word number. It holds only entries, and
 * each of an MMU's modes has a table. */
struct target_slot {
    uint32_t pc;
    mmu_entry page; /* the slot holds only while the MMU knows this of it */
    const void *host_code;
};

/* One translation of the code at a place in the memory. */
struct host_block {
    struct host_block *next; /* for another address or mode */
    uint32_t pc;
    unsigned mode;
    const void *code;
};

struct unicorn {
    struct engine engine;
    struct core *core;
    const struct shim *shim;
    uc_engine *uc;
    uc_hook hook;
    bool hook_is_known; /* to the translator */

    struct qemu_cpu *cpu; /* NULL until the first TLB fill */
    struct qemu_env *env;
    struct tcg *tcg;
    struct {
        tcg_var var;
        intptr_t offset; /* in `env` */
    } vars[VAR_COUNT];
    unsigned mode;  /* the MMU's, or 0; Unicorn has a TLB and translations for each */
    uint32_t flags; /* VAR_FLAGS outside a delay slot, with the mode */

    struct translation *translation; /* the one under way */
    struct map host_code;            /* a place in the memory -> struct host_block */
    struct target_slot *targets;
    uintptr_t newest_block; /* where it lies in the code cache; 0 while that is empty */

    uint8_t *filled; /* by page: whether the TLB may hold it */
    uint64_t runs;
    uint32_t peeked; /* the address for CALL_PEEK, and then the word there */
    bool has_left;
    enum engine_exit exit;
};

static inline int field_rt(uint32_t word)
{
    return (int)(word >> 16 & 31);
}

/* engine.c */
uintptr_t unicorn_note_global(struct unicorn *unicorn, struct tcg *tcg, intptr_t offset,
                              const char *name, uintptr_t description);
void unicorn_on_call(uc_engine *uc, uint64_t call, uint32_t unused, void *data);
/* These two unwind Unicorn's stack. */
_Noreturn void unicorn_leave_at_fault(struct unicorn *unicorn, uintptr_t host_pc);
_Noreturn void unicorn_leave_between_regions(struct unicorn *unicorn, guest_addr pc);

/* targets.c */
/* The table for the present mode. */
struct target_slot *unicorn_targets(const struct unicorn *unicorn);
void unicorn_note_translation(struct unicorn *unicorn, const struct block *block, const void *code);
void unicorn_learn_target(struct unicorn *unicorn, uint32_t target);
void unicorn_forget_block(struct engine *engine, const struct block *block);
void unicorn_forget_translations(struct unicorn *unicorn);
void unicorn_init_targets(struct unicorn *unicorn);

/* tlb.c */
bool unicorn_fill_tlb(struct unicorn *unicorn, struct qemu_cpu *cpu, uint32_t address, int access,
                      int mode, uintptr_t host_pc);
void unicorn_store_byte(struct unicorn *unicorn, uint32_t address, uint8_t byte, uintptr_t host_pc);
void unicorn_forget_pages(struct engine *engine, guest_addr start, uint64_t size);
void unicorn_enlarge_tlb(struct unicorn *unicorn);

/* translate.c */
void unicorn_translate(struct unicorn *unicorn, const struct qemu_translator *translator,
                       struct qemu_decoder *decoder, struct qemu_block *qemu_block);
uint32_t unicorn_word_to_translate(const struct unicorn *unicorn);
void unicorn_translate_exit(struct unicorn *unicorn);

/* taps.c */
/* Leaves for `chosen` if this run of the block is a sample, which the machine steps. */
void unicorn_emit_sample_test(const struct unicorn *unicorn, const struct tap_log *sampled,
                              struct tcg_label *chosen);
void unicorn_emit_early_taps(struct unicorn *unicorn, const struct block *block, unsigned index);
void unicorn_emit_late_taps(struct unicorn *unicorn, const struct block *block, unsigned index);
/* With the late taps of a delay slot that has run. */
void unicorn_emit_edge_taps(struct unicorn *unicorn, const struct edge *edge);

/* selftest.c */
bool unicorn_passes_selftest(struct unicorn *unicorn);
