/* The tests' oracle: every instruction and memory reference, in Lackey's format. QEMU reports
 * annulled slots as run, and partial words and sc in pieces, so guests for it have none. */
#include <inttypes.h>

#include "tests/qemu/plugin.h"

static void on_insn(unsigned cpu, void *address)
{
    (void)cpu;
    fprintf(plugin_out, "I  %08" PRIxPTR ",4\n", (uintptr_t)address);
}

static void on_access(unsigned cpu, uint32_t info, uint64_t address, void *data)
{
    (void)cpu, (void)data;
    fprintf(plugin_out, " %c %08" PRIx64 ",%u\n", qemu_plugin_mem_is_store(info) ? 'S' : 'L',
            address, 1U << qemu_plugin_mem_size_shift(info));
}

static void plugin_translate(uint64_t id, struct qemu_plugin_tb *block)
{
    (void)id;
    for (size_t i = 0; i < qemu_plugin_tb_n_insns(block); i++) {
        struct qemu_plugin_insn *insn = qemu_plugin_tb_get_insn(block, i);
        qemu_plugin_register_vcpu_insn_exec_cb(insn, on_insn, QEMU_PLUGIN_CB_NO_REGS,
                                               plugin_data(qemu_plugin_insn_vaddr(insn)));
        qemu_plugin_register_vcpu_mem_cb(insn, on_access, QEMU_PLUGIN_CB_NO_REGS,
                                         QEMU_PLUGIN_MEM_RW, NULL);
    }
}

static void plugin_finish(void)
{
}
