/* The o32 ABI of 32-bit MIPS: the descriptor, and the parts that it is made of. */
#pragma once

#include "sim/linux/abi.h"

enum { O32_FIRST_SYSCALL = 4000, O32_SYSCALL_COUNT = 451 };

extern const struct abi o32_abi;

/* o32_calls.c */
extern const char *const o32_syscall_names[O32_SYSCALL_COUNT];

/* variants.c */
bool mips_check_file(const struct elf_file *file, struct error *error);
const struct isa *mips_choose_isa(const struct elf_file *program, const struct elf_file *loader,
                                  struct error *error);
/* prctl, with the options that read and set the floating-point mode. */
syscall_handler mips_prctl;

/* assembly.c */
bool mips_explain_syscall(uint64_t number, struct stop *stop);
const char *mips_explain_address(struct machine *machine, guest_addr address);
const char *mips_explain_entry(struct machine *machine, guest_addr entry);
