/* The registers of a frame. An outer frame's are in the processor or on the stack, wherever the
 * procedures inside it have left them. */
#pragma once

#include "shell/frames.h"

struct registers {
    uint64_t values[UOP_REGS];
    guest_addr slots[UOP_REGS]; /* where one has been saved, or 0 */
    uint64_t lost; /* by DWARF's numbers: those that a signal handler may have changed */
};

void registers_of(const struct stack_frame *frame, struct registers *registers);
/* Puts those that differ from the frame's where they belong. */
bool registers_store(const struct stack_frame *frame, const struct registers *registers,
                     struct error *error);
/* The stack pointer with which the frame's procedure was entered. */
bool registers_entry_sp(const struct stack_frame *frame, const struct registers *registers,
                        guest_addr *sp);
/* The address at which the frame's variables and unwind rules are looked up. */
guest_addr registers_rule_address(const struct stack_frame *frame);

/* The ISA's number for one of DWARF's. */
unsigned registers_number(const struct isa *isa, unsigned dwarf_number);
/* Whether a double lies in an even register and the next one. */
bool registers_pair_doubles(const struct isa *isa);
/* A number of `size` bytes in a register, with the bits that it would have in memory. */
uint64_t registers_get(const struct isa *isa, const uint64_t *values, unsigned number,
                       unsigned size);
void registers_put(const struct isa *isa, uint64_t *values, unsigned number, unsigned size,
                   uint64_t bits);
