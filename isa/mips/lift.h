/* The functions that rows of the MIPS table name. */
#pragma once

#include "isa/mips/table.h"

typedef void mips_lifter(struct emitter *e, const struct mips_row *row, uint32_t word);
typedef void mips_refiner(struct insn *insn, const struct mips_row *row, guest_addr pc);
typedef bool mips_acceptor(uint32_t word);

/* lift_integer.c */
mips_lifter mips_nothing, mips_binary, mips_nor, mips_signed_imm, mips_unsigned_imm, mips_lui;
mips_lifter mips_add_words, mips_checked, mips_checked_imm, mips_move_if;
mips_lifter mips_shift, mips_shift_far, mips_shift_by, mips_srav;
mips_lifter mips_clz, mips_clo, mips_extend, mips_swap_bytes, mips_dshd, mips_ext, mips_ins;
mips_lifter mips_move_from, mips_move_to, mips_mult, mips_multu, mips_dmult, mips_divide;
mips_lifter mips_rdhwr;
mips_acceptor mips_ext_fits, mips_ins_fits, mips_hwr_exists;

/* lift_memory.c */
mips_lifter mips_load, mips_store, mips_sc, mips_load_part, mips_store_part;
struct emit_address mips_address(uint32_t word);

/* lift_control.c */
mips_lifter mips_branch, mips_jump, mips_jump_register;
mips_lifter mips_trap, mips_trap_imm, mips_break, mips_fault, mips_syscall;
mips_refiner mips_branch_target, mips_branch_flow, mips_jump_target, mips_register_flow;
mips_refiner mips_trap_flow;

/* lift_float.c */
mips_lifter mips_float, mips_compare, mips_float_move, mips_float_abs, mips_float_neg;
mips_lifter mips_float_move_if, mips_float_move_cc, mips_move_cc, mips_branch_cc;
mips_lifter mips_mfc1, mips_mtc1, mips_mfhc1, mips_mthc1, mips_cfc1, mips_ctc1;
mips_lifter mips_load_float, mips_store_float, mips_load_indexed, mips_store_indexed;
mips_acceptor mips_fcr_exists;

/* The width of a general register. */
static inline unsigned mips_width(const struct emitter *e)
{
    return e->isa->word_bytes;
}
