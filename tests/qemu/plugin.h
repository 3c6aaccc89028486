/* The part of QEMU's plugin interface (version 1) that our plugins use, since Debian ships no
 * header for it, and what those plugins share. Each is loaded with `-plugin NAME.so,out=FILE` and
 * serves one guest thread. QEMU gives most callbacks no context, so their state is global. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct qemu_plugin_tb;
struct qemu_plugin_insn;

/* The start of QEMU's qemu_info_t. */
struct plugin_info {
    const char *target_name;
};

enum { QEMU_PLUGIN_CB_NO_REGS = 0, QEMU_PLUGIN_INLINE_ADD_U64 = 0, QEMU_PLUGIN_MEM_RW = 3 };

typedef void plugin_on_translate(uint64_t id, struct qemu_plugin_tb *block);
typedef void plugin_on_exit(uint64_t id, void *data);
typedef void plugin_on_execute(unsigned cpu, void *data);
typedef void plugin_on_access(unsigned cpu, uint32_t info, uint64_t address, void *data);

void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, plugin_on_translate *callback);
void qemu_plugin_register_atexit_cb(uint64_t id, plugin_on_exit *callback, void *data);
void qemu_plugin_register_vcpu_tb_exec_cb(struct qemu_plugin_tb *block, plugin_on_execute *callback,
                                          int flags, void *data);
void qemu_plugin_register_vcpu_tb_exec_inline(struct qemu_plugin_tb *block, int operation,
                                              void *counter, uint64_t amount);
void qemu_plugin_register_vcpu_insn_exec_cb(struct qemu_plugin_insn *insn,
                                            plugin_on_execute *callback, int flags, void *data);
void qemu_plugin_register_vcpu_mem_cb(struct qemu_plugin_insn *insn, plugin_on_access *callback,
                                      int flags, int directions, void *data);

size_t qemu_plugin_tb_n_insns(const struct qemu_plugin_tb *block);
uint64_t qemu_plugin_tb_vaddr(const struct qemu_plugin_tb *block);
struct qemu_plugin_insn *qemu_plugin_tb_get_insn(const struct qemu_plugin_tb *block, size_t index);
uint64_t qemu_plugin_insn_vaddr(const struct qemu_plugin_insn *insn);
unsigned qemu_plugin_mem_size_shift(uint32_t info);
bool qemu_plugin_mem_is_store(uint32_t info);

/* Each plugin defines these two. */
static void plugin_translate(uint64_t id, struct qemu_plugin_tb *block);
static void plugin_finish(void);

static FILE *plugin_out;
static bool plugin_wide; /* the guest's addresses have 64 bits */

/* An address as a callback's `data`. */
static inline void *plugin_data(uint64_t address)
{
    return (void *)(uintptr_t)address; /* NOLINT(performance-no-int-to-ptr): never dereferenced */
}

static void plugin_exit(uint64_t id, void *data)
{
    (void)id, (void)data;
    plugin_finish();
    if (ferror(plugin_out) || fclose(plugin_out) != 0) {
        perror("plugin");
        _Exit(EXIT_FAILURE);
    }
}

int qemu_plugin_version = 1;

int qemu_plugin_install(uint64_t id, const struct plugin_info *info, int argc, char **argv)
{
    static const char key[] = "out=";
    plugin_wide = strstr(info->target_name, "64") || strcmp(info->target_name, "alpha") == 0;
    if (argc != 1 || strncmp(argv[0], key, strlen(key)) != 0) {
        fputs("usage: -plugin NAME.so,out=FILE\n", stderr);
        return -1;
    }
    plugin_out = fopen(argv[0] + strlen(key), "w");
    if (!plugin_out) {
        perror(argv[0]);
        return -1;
    }
    qemu_plugin_register_vcpu_tb_trans_cb(id, plugin_translate);
    qemu_plugin_register_atexit_cb(id, plugin_exit, NULL);
    return 0;
}
