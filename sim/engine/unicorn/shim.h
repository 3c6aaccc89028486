/* All that qsim knows of Unicorn beyond its public interface.
 *
 * The shared library exports its internals, with a suffix for each byte order, and calls them
 * through the PLT. So an executable linked with -rdynamic can call them, and take them over.
 * docs/unicorn.md says which and why. These layouts and numbers hold for 2.0 and 2.1, and
 * selftest.c proves them on every start. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <unicorn/unicorn.h>

#include "sim/base/error.h"

struct qemu_cpu;
struct qemu_env;
struct tcg;
struct tcg_label;

/* A variable of the translator: the distance from the `struct tcg` to its description. */
typedef intptr_t tcg_var;

/* The start of a TranslationBlock. */
struct qemu_block {
    uint32_t pc, cs_base, flags;
    uint16_t size, insn_count;
    uint32_t compile_flags, trace_state;
    void *host_code;
};

/* DisasContextBase. */
struct qemu_decoder {
    struct qemu_block *block;
    uint32_t pc_first, pc_next;
    enum { DECODER_NEXT, DECODER_TOO_MANY, DECODER_NO_RETURN } state;
    int insn_count, max_insns;
    bool single_step;
};

/* The start of TranslatorOps. */
struct qemu_translator {
    void (*init)(struct qemu_decoder *decoder, struct qemu_cpu *cpu);
    void (*block_start)(struct qemu_decoder *decoder, struct qemu_cpu *cpu);
    void (*insn_start)(struct qemu_decoder *decoder, struct qemu_cpu *cpu);
    void (*breakpoint_check)(void);
    void (*translate_insn)(struct qemu_decoder *decoder, struct qemu_cpu *cpu);
};

enum tcg_opcode {
    TCG_DISCARD = 0,
    TCG_SET_LABEL = 1,
    TCG_MOV_I32 = 5,
    TCG_MOVI_I32 = 6,
    TCG_LD_I32 = 13,
    TCG_ST_I32 = 16,
    TCG_ADD_I32 = 17,
    TCG_LD_I64 = 73,
    TCG_ST32_I64 = 76,
    TCG_ST_I64 = 77,
    TCG_GOTO_PTR = 132,
};

enum tcg_condition { TCG_LT = 2, TCG_EQ = 8, TCG_NE = 9, TCG_LE = 10 };
enum tcg_type { TCG_I32, TCG_I64 };

enum { QEMU_LOAD, QEMU_STORE, QEMU_FETCH };
enum { QEMU_PAGE_READ = 1, QEMU_PAGE_WRITE = 2, QEMU_PAGE_EXEC = 4 };
enum { QEMU_FLAGS_WIDE_FLOATS = 0x40 }; /* of hflags, whose lowest two bits choose a TLB */
enum { QEMU_FLAGS_BRANCH = 0x87f800 };  /* the bits of hflags that mean a delay slot */

/* The library's own functions, by their names there. */
#define SHIM_FUNCTIONS(F)                                                                     \
    F(void, cpu_loop_exit, (struct qemu_cpu *))                                               \
    F(void, cpu_loop_exit_restore, (struct qemu_cpu *, uintptr_t))                            \
    F(bool, cpu_restore_state, (struct qemu_cpu *, uintptr_t, bool))                          \
    F(void, cpu_state_reset, (struct qemu_env *))                                             \
    F(uint32_t, cpu_ldl_code, (struct qemu_env *, uint32_t))                                  \
    F(void, cpu_stb_mmuidx_ra, (struct qemu_env *, uint32_t, uint32_t, int, uintptr_t))       \
    F(uint32_t, float64_to_float32, (uint64_t, void *))                                       \
    F(void, helper_ctc1, (struct qemu_env *, uint32_t, uint32_t, uint32_t))                   \
    F(bool, mips_cpu_tlb_fill, (struct qemu_cpu *, uint64_t, int, int, int, bool, uintptr_t)) \
    F(void, tlb_set_page, (struct qemu_cpu *, uint32_t, uint64_t, int, int, uint32_t))        \
    F(void, tlb_set_dirty, (struct qemu_cpu *, uint32_t))                                     \
    F(void, tlb_flush, (struct qemu_cpu *))                                                   \
    F(void, tlb_flush_page, (struct qemu_cpu *, uint32_t))                                    \
    F(void, tb_invalidate_phys_range, (uc_engine *, uintptr_t, uintptr_t))                    \
    F(void, translator_loop,                                                                  \
      (const struct qemu_translator *, struct qemu_decoder *, struct qemu_cpu *,              \
       struct qemu_block *, int))                                                             \
    F(void, check_exit_request, (struct tcg *))                                               \
    F(void, uc_add_inline_hook, (uc_engine *, uc_hook, uintptr_t *, int))                     \
    F(void, tcg_exec_init, (uc_engine *, unsigned long))                                      \
    F(struct qemu_block *, tcg_tb_alloc, (struct tcg *))                                      \
    F(void, tcg_region_reset_all, (struct tcg *))                                             \
    F(uintptr_t, tcg_global_mem_new_internal,                                                 \
      (struct tcg *, int, tcg_var, intptr_t, const char *))                                   \
    F(uintptr_t, tcg_temp_new_internal, (struct tcg *, int, bool))                            \
    F(void, tcg_temp_free_internal, (struct tcg *, uintptr_t))                                \
    F(tcg_var, tcg_const_i32, (struct tcg *, int32_t))                                        \
    F(tcg_var, tcg_const_i64, (struct tcg *, int64_t))                                        \
    F(struct tcg_label *, gen_new_label, (struct tcg *))                                      \
    F(void, tcg_gen_op1, (struct tcg *, int, uintptr_t))                                      \
    F(void, tcg_gen_op2, (struct tcg *, int, uintptr_t, uintptr_t))                           \
    F(void, tcg_gen_op3, (struct tcg *, int, uintptr_t, uintptr_t, uintptr_t))                \
    F(void, tcg_gen_addi_i32, (struct tcg *, tcg_var, tcg_var, int32_t))                      \
    F(void, tcg_gen_addi_i64, (struct tcg *, tcg_var, tcg_var, int64_t))                      \
    F(void, tcg_gen_andi_i32, (struct tcg *, tcg_var, tcg_var, int32_t))                      \
    F(void, tcg_gen_shli_i32, (struct tcg *, tcg_var, tcg_var, int32_t))                      \
    F(void, tcg_gen_shri_i32, (struct tcg *, tcg_var, tcg_var, int32_t))                      \
    F(void, tcg_gen_extu_i32_i64, (struct tcg *, tcg_var, tcg_var))                           \
    F(void, tcg_gen_brcond_i32, (struct tcg *, int, tcg_var, tcg_var, struct tcg_label *))    \
    F(void, tcg_gen_callN, (struct tcg *, uc_cb_hookcode_t, void *, int, uintptr_t *))        \
    F(void, tcg_gen_goto_tb, (struct tcg *, unsigned))                                        \
    F(void, tcg_gen_exit_tb, (struct tcg *, struct qemu_block *, unsigned))                   \
    F(void, tcg_gen_lookup_and_goto_ptr, (struct tcg *))

struct shim {
/* NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments are parts of a declaration. */
#define SHIM_MEMBER(result, name, parameters) result(*name) parameters;
    SHIM_FUNCTIONS(SHIM_MEMBER)
#undef SHIM_MEMBER
};

/* NULL if the library is of another version, or lacks one of them. */
const struct shim *shim_load(bool big_endian, struct error *error);
/* Unicorn ends the process if the host refuses it address space, so ask before starting it. */
bool shim_check_room(struct error *error);

struct unicorn;

/* The functions that were taken over call this engine, or with NULL the library's own. */
void shim_set_engine(struct unicorn *unicorn);
