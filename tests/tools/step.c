/* step PROGRAM
 *
 * Single-steps a guest to its end with no profiler, and prints a line for each instruction that
 * completes, for tests/stepping.py to count. */
#include <inttypes.h>

#include "tests/tools/guest.h"
#include "tests/tools/step_cycles.h"

int main(int argc, char **argv)
{
    static const char access_letters[] = {
        [ACCESS_NONE] = '-', [ACCESS_LOAD] = 'L', [ACCESS_STORE] = 'S'};
    assert(argc == 2);
    struct machine *machine = load_guest("interp", argv[1]);
    const struct isa *isa = machine_isa(machine);
    struct completion done;
    struct stop stop = {0};
    struct pending_transfer pending = {0};
    while (stop.reason == STOP_NONE) {
        struct place at = machine_place_of(machine, machine_cpu(machine)->pc);
        if (!machine_step(machine, &done, &stop))
            break;
        const struct cpu *cpu = machine_cpu(machine);
        const struct procedure *procedure = place_procedure(at);
        printf("%s %c %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu32, image_name(at.image),
               access_letters[done.access], done.pc, at.address, procedure->start, done.insn.word);
        printf(" %u %d %" PRIu64 " %" PRIu64 " %u\n", step_cycles(machine, &done, &pending),
               cpu->in_slot && cpu->taken, cpu_stack_pointer(cpu, isa), done.address,
               done.insn.access_size);
    }
    machine_destroy(machine);
    return 0;
}
