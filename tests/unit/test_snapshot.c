/* A snapshot brings back every mapping, byte, register and count. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "sim/snapshot.h"

enum { PAGE = 4096, LOW = 0x10000000, PAGES = 1024, CHANGES = 60, SEEDS = 10, GIGABYTE = 1 << 30 };

static struct error error;

static struct machine *create_machine(void)
{
    struct machine *machine =
        machine_create(isa_find("mips32eb"), &(struct machine_options){.engine = "interp"}, &error);
    assert_non_null(machine);
    return machine;
}

static struct machine *copy_through_file(struct machine *machine)
{
    char *path = alloc_printf(P_tmpdir "/qsim-snapshot-%d", getpid());
    struct container_writer *writer = container_writer_create(path, CONTAINER_TRACE, &error);
    snapshot_write(machine, writer);
    assert_true(container_writer_finish(writer, &error));
    container_writer_destroy(writer);
    struct container *container = container_create(path, &error);
    unlink(path);
    free(path);

    struct machine *copy = create_machine();
    assert_true(snapshot_restore(copy, container, &(struct image_source){.count = 1}, &error));
    container_destroy(container);
    return copy;
}

static void change_at_random(struct memory *memory, unsigned short seed[3])
{
    uint64_t page = nrand48(seed) % PAGES, pages = 1 + nrand48(seed) % (PAGES - page);
    guest_addr start = LOW + page * PAGE;
    unsigned permissions = nrand48(seed) & MEMORY_PERMISSIONS;
    switch (nrand48(seed) % 4) {
    case 0:
        memory_map(memory, start, pages * PAGE, permissions);
        break;
    case 1:
        memory_unmap(memory, start, PAGE);
        break;
    case 2:
        memory_protect(memory, start, PAGE, permissions);
        break;
    default:
        for (uint64_t i = 0; i < pages; i++)
            memory_poke(memory, start + i * PAGE + nrand48(seed) % PAGE, seed, 1);
    }
}

static void memory_comes_back(void **state)
{
    (void)state;
    for (int round = 0; round < SEEDS; round++) {
        unsigned short seed[3] = {(unsigned short)round};
        struct machine *machine = create_machine();
        struct memory *memory = machine_memory(machine);
        memory_map(memory, LOW, PAGES * PAGE, MEMORY_READ);
        for (int i = 0; i < CHANGES; i++)
            change_at_random(memory, seed);

        struct machine *copy = copy_through_file(machine);
        const struct memory *found = machine_memory(copy);
        assert_memory_equal(found->pages, memory->pages, memory->size / PAGE);
        assert_int_equal(memcmp(found->base + LOW, memory->base + LOW, PAGES * PAGE), 0);
        machine_destroy(copy);
        machine_destroy(machine);
    }
}

static void a_pending_branch_the_link_and_large_counts_come_back(void **state)
{
    (void)state;
    struct machine *machine = create_machine();
    const struct isa *isa = machine_isa(machine);
    struct cpu cpu = {.pc = LOW, .link = LOW + 8, .in_slot = true, .taken = true, .target = PAGE};
    for (unsigned i = 0; i < isa->register_count; i++)
        cpu.regs[i] = isa_fit_register(isa, i, ~(uint64_t)i);
    struct events events = {0};
    for (unsigned kind = 0; kind < event_kinds_of(isa); kind++)
        events.of[kind] = ((uint64_t)1 << 40) - kind;
    struct machine_state whole;
    machine_save_state(machine, &whole);
    whole.events = events;
    whole.threads.items[0].cpu = cpu;
    assert_true(machine_restore_state(machine, &whole, &(struct error){0}));
    ARRAY_CLEAR(whole.threads);

    struct machine *copy = copy_through_file(machine);
    const struct cpu *found = machine_cpu(copy);
    assert_memory_equal(found->regs, cpu.regs, isa->register_count * sizeof *cpu.regs);
    assert_true(found->pc == cpu.pc && found->link == cpu.link && found->target == cpu.target);
    assert_true(found->in_slot && found->taken);
    struct events counted = machine_events(copy);
    assert_memory_equal(&counted, &events, sizeof events);
    machine_destroy(copy);
    machine_destroy(machine);
}

static void untouched_pages_stay_untouched(void **state)
{
    (void)state;
    struct machine *machine = create_machine();
    struct memory *memory = machine_memory(machine);
    assert_true(memory_map(memory, 0, GIGABYTE, MEMORY_WRITE));
    assert_true(memory_poke(memory, GIGABYTE - 1, "x", 1));

    struct machine *copy = copy_through_file(machine);
    assert_int_equal(machine_memory(copy)->base[GIGABYTE - 1], 'x');
    unsigned char resident = 1;
    assert_int_equal(mincore(memory->base + GIGABYTE / 2, 1, &resident), 0);
    assert_int_equal(resident & 1, 0);
    machine_destroy(copy);
    machine_destroy(machine);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(memory_comes_back),
        cmocka_unit_test(a_pending_branch_the_link_and_large_counts_come_back),
        cmocka_unit_test(untouched_pages_stay_untouched),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
