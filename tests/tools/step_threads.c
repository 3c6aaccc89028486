/* step_threads PROCESSORS PROGRAM
 *
 * Single-steps a guest to its end with no profiler, and prints a line for each instruction that
 * completes and for each change of thread or flow, for tests/stepping_threads.py to count. */
#include <inttypes.h>

#include "tests/tools/guest.h"

struct watcher {
    struct observer observer;
    struct machine *machine;
};

static void thread_added(struct observer *self, const struct thread *thread, unsigned start)
{
    struct machine *machine = CONTAINER_OF(self, struct watcher, observer)->machine;
    if (start == THREAD_FORK || start == THREAD_VFORK)
        printf("fork %u %u\n", thread->number, machine_thread(machine)->number);
}

static void print_place(struct machine *machine, guest_addr pc)
{
    struct place at = machine_place_of(machine, pc);
    const struct procedure *procedure = place_procedure(at);
    printf(" %" PRIu64 " %s %" PRIu64, pc, procedure->name, at.address - procedure->start);
}

static void pc_set(struct observer *self, guest_addr from, guest_addr pc, enum diversion why)
{
    (void)from;
    struct machine *machine = CONTAINER_OF(self, struct watcher, observer)->machine;
    if (why == DIVERSION_PLAIN)
        return;
    printf("%s %u", why == DIVERSION_HANDLER ? "handler" : "resume",
           machine_thread(machine)->number);
    print_place(machine, pc);
    putchar('\n');
}

int main(int argc, char **argv)
{
    assert(argc == 3);
    struct machine *machine = load_guest_on("interp", argv[2], (unsigned)strtoul(argv[1], NULL, 0));
    struct watcher watcher = {{.thread_added = thread_added, .pc_set = pc_set}, machine};
    machine_attach(machine, &watcher.observer);
    const struct isa *isa = machine_isa(machine);
    struct completion done;
    struct stop stop = {0};
    while (stop.reason == STOP_NONE && machine_step(machine, &done, &stop)) {
        const struct cpu *cpu = machine_cpu(machine);
        const struct thread *thread = machine_thread(machine);
        struct place at = machine_place_of(machine, done.pc);
        printf("step %u %u %" PRIu32 " %s %" PRIu64 " %" PRIu32 " %d %d %" PRIu64, thread->number,
               thread->processor, thread->process, image_name(at.image), at.address, done.insn.word,
               (int)done.access, cpu->in_slot && cpu->taken, cpu_stack_pointer(cpu, isa));
        print_place(machine, done.pc);
        print_place(machine, cpu->pc);
        putchar('\n');
    }
    machine_detach(machine, &watcher.observer);
    machine_destroy(machine);
    return 0;
}
