/* Naming the usual mistakes behind a guest that does not start, or crashes. Nothing here changes
 * what the guest does. */
#pragma once

#include "sim/linux/call.h"
#include "sim/linux/elf_file.h"

/* For a program that has been mapped. Fails if it has nowhere to start. */
bool mistakes_check_program(struct process *process, const struct elf_file *file, guest_addr bias,
                            struct error *error);
void mistakes_explain_fault(struct process *process, struct stop *stop);
/* For a call that fails with EFAULT, which hand-written code seldom checks for. */
void mistakes_check_pointers(const struct call *call);

/* These two notice that the dynamic loader gives up on a library. */
void mistakes_note_open(struct process *process, const char *path, bool found);
void mistakes_note_exit(struct process *process);
