/* The benchmark's profiling peer: an inline counter in every block. It writes the number of
 * instructions, which includes annulled delay slots. */
#include <inttypes.h>

#include "tests/qemu/plugin.h"

static struct counter {
    uint64_t runs, length;
    struct counter *next;
} * counters;

static void plugin_translate(uint64_t id, struct qemu_plugin_tb *block)
{
    (void)id;
    struct counter *counter = malloc(sizeof *counter);
    if (!counter)
        abort();
    *counter = (struct counter){.length = qemu_plugin_tb_n_insns(block), .next = counters};
    counters = counter;
    qemu_plugin_register_vcpu_tb_exec_inline(block, QEMU_PLUGIN_INLINE_ADD_U64, &counter->runs, 1);
}

static void plugin_finish(void)
{
    uint64_t total = 0;
    for (const struct counter *counter = counters; counter; counter = counter->next)
        total += counter->runs * counter->length;
    fprintf(plugin_out, "%" PRIu64 "\n", total);
}
