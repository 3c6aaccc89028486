/* The benchmark's tracing peer: the address of every block and of every load and store, as words
 * of the guest's size, for a pipe to a compressor:
 *
 *     qemu-mipsel -plugin trace.so,out=/dev/fd/3 PROG 3>&1 >output | zstd -3 >trace.zst
 */
#include <fcntl.h>

#include "tests/qemu/plugin.h"

/* The buffer stays in the cache, and the pipe holds several, so the guest seldom waits. */
enum { BUFFER_WORDS = 1 << 16, PIPE_BYTES = 1 << 20 };

static uint32_t buffer[BUFFER_WORDS];
static size_t used;

static void flush(void)
{
    fwrite(buffer, sizeof *buffer, used, plugin_out);
    used = 0;
}

static void put(uint64_t address)
{
    buffer[used++] = address;
    if (plugin_wide)
        buffer[used++] = address >> 32;
    if (used == BUFFER_WORDS)
        flush();
}

static void on_block(unsigned cpu, void *address)
{
    (void)cpu;
    put((uintptr_t)address);
}

static void on_access(unsigned cpu, uint32_t info, uint64_t address, void *data)
{
    (void)cpu, (void)info, (void)data;
    put(address);
}

static void plugin_translate(uint64_t id, struct qemu_plugin_tb *block)
{
    static bool started;
    (void)id;
    if (!started) {
        setvbuf(plugin_out, NULL, _IONBF, 0);
        fcntl(fileno(plugin_out), F_SETPIPE_SZ, PIPE_BYTES); /* fails harmlessly on a file */
        started = true;
    }
    qemu_plugin_register_vcpu_tb_exec_cb(block, on_block, QEMU_PLUGIN_CB_NO_REGS,
                                         plugin_data(qemu_plugin_tb_vaddr(block)));
    for (size_t i = 0; i < qemu_plugin_tb_n_insns(block); i++)
        qemu_plugin_register_vcpu_mem_cb(qemu_plugin_tb_get_insn(block, i), on_access,
                                         QEMU_PLUGIN_CB_NO_REGS, QEMU_PLUGIN_MEM_RW, NULL);
}

static void plugin_finish(void)
{
    flush();
}
