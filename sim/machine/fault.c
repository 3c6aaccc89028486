/* Turns a fault into the signal that Linux would send, and into words. */
#include "sim/machine/private.h"

#include <stdio.h>

static const struct {
    int signal;
    const char *words;
} faults[] = {
    [FAULT_UNMAPPED] = {SIGSEGV, "an address that is not mapped"},
    [FAULT_PROTECTED] = {SIGSEGV, "a page that does not allow it"},
    [FAULT_MISALIGNED] = {SIGBUS, "a misaligned address"},
    [FAULT_ILLEGAL] = {SIGILL, "a reserved or privileged instruction"},
    [FAULT_UNSUPPORTED] = {SIGILL, "an instruction that qsim does not run"},
    [FAULT_BREAK] = {SIGTRAP, "a break or trap instruction"},
    [FAULT_OVERFLOW] = {SIGFPE, "integer overflow"},
    [FAULT_DIVIDE] = {SIGFPE, "integer division by zero"},
    [FAULT_FLOAT] = {SIGFPE, "a floating-point exception that the program enabled"},
};

static bool is_about_memory(enum fault_kind fault)
{
    return fault == FAULT_UNMAPPED || fault == FAULT_PROTECTED || fault == FAULT_MISALIGNED;
}

void machine_describe_fault(struct machine *machine, const struct effect *effect, struct stop *stop)
{
    const struct core *core = machine->core;
    const struct block *block = core->at.block;
    const struct insn *insn = block ? &block->insns[core->at.index] : NULL;
    enum fault_kind fault = effect->fault;
    bool fetched = insn && !(core->cpu.in_slot && is_about_memory(block->slot_fault));

    const char *extension = NULL;
    if (!fetched && fault == FAULT_MISALIGNED)
        extension = core->isa->extension_of_target(core->cpu.pc);
    else if (fetched && fault == FAULT_UNSUPPORTED)
        extension = core->isa->extension_of_word(insn->word);
    if (extension)
        fault = FAULT_UNSUPPORTED;

    *stop = (struct stop){
        .reason = STOP_FAULT,
        .signal = faults[fault].signal,
        .fault = fault,
        .address = fetched && is_about_memory(fault) ? effect->address : core->cpu.pc,
    };
    char *detail = stop->detail;
    size_t size = sizeof stop->detail;
    if (extension && !fetched)
        snprintf(detail, size,
                 "a jump to an odd address: a bad pointer, or %s code, which qsim does not run",
                 extension);
    else if (extension)
        snprintf(detail, size, "this is %s code, which qsim does not run; rebuild without it",
                 extension);
    else if (is_about_memory(fault))
        snprintf(detail, size, "%s %s",
                 !fetched                    ? "a fetch from"
                 : insn->flags & INSN_STORES ? "a store to"
                                             : "a load from",
                 faults[fault].words);
    else if (insn && core->cpu.in_slot && block->slot_fault)
        snprintf(detail, size, "a branch, jump or system call in a delay slot");
    else
        snprintf(detail, size, "%s", faults[fault].words);
}
