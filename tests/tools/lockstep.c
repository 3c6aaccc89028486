/* lockstep ENGINE none|quick|slow|taps KIND STRIDE PROGRAM
 *
 * Runs a guest at full speed, stopping after every STRIDE events of KIND. At each stop, its
 * registers and counts must equal those of a second machine, which is single-stepped and whose
 * events are counted here. With `taps`, both must have logged the same. Prints the number of stops.
 */
#include <inttypes.h>
#include <string.h>

#include "profiler/profiler.h"
#include "tests/tools/guest.h"
#include "tests/tools/step_cycles.h"
#include "tests/unit/tap_digest.h"

struct reference {
    struct machine *machine;
    struct events events;
    struct stop stop;
    struct pending_transfer pending;
    bool calling; /* the last instruction was a conditional call that is taken */
};

static void step(struct reference *reference)
{
    struct completion done;
    if (!machine_step(reference->machine, &done, &reference->stop))
        return;
    const struct cpu *cpu = machine_cpu(reference->machine);
    bool calls = done.insn.flow == FLOW_CALL, conditional = done.insn.flags & INSN_CONDITIONAL;
    uint64_t *of = reference->events.of;
    of[EVENT_INSTRUCTIONS]++;
    of[EVENT_LOADS] += done.access == ACCESS_LOAD;
    of[EVENT_STORES] += done.access == ACCESS_STORE;
    of[EVENT_BRANCHES] += insn_transfers(&done.insn);
    of[EVENT_CALLS] += (calls && !conditional) + reference->calling;
    of[EVENT_SYSCALLS] += done.insn.flow == FLOW_SYSCALL;
    of[EVENT_CYCLES] += step_cycles(reference->machine, &done, &reference->pending);
    reference->calling = calls && conditional && cpu->in_slot && cpu->taken;
}

static bool same(const char *what, uint64_t run, uint64_t stepped)
{
    if (run != stepped)
        fprintf(stderr, "%s is 0x%" PRIx64 ", and by stepping 0x%" PRIx64 "\n", what, run, stepped);
    return run == stepped;
}

static bool same_state(const struct machine *machine, const struct reference *reference)
{
    const struct isa *isa = machine_isa(machine);
    const struct cpu *run = machine_cpu(machine), *stepped = machine_cpu(reference->machine);
    struct events events = machine_events(machine);
    bool ok = same("pc", run->pc, stepped->pc);
    ok &= same("in_slot", run->in_slot, stepped->in_slot);
    ok &= same("now", machine_now(machine), reference->events.of[EVENT_INSTRUCTIONS]);
    for (int kind = 0; kind < EVENT_KINDS; kind++)
        ok &= same(event_name(kind), events.of[kind], reference->events.of[kind]);
    for (unsigned i = 0; i < isa->register_count; i++)
        ok &= same(isa->registers[i].name, run->regs[i], stepped->regs[i]);
    return ok;
}

int main(int argc, char **argv)
{
    assert(argc == 6);
    const char *engine = argv[1], *counters = argv[2], *program = argv[5];
    enum event_kind kind = event_find(argv[3]);
    uint64_t stride = strtoull(argv[4], NULL, 0);
    assert(kind < EVENT_KINDS && stride > 0);

    struct machine *machine = load_guest(engine, program);
    struct reference reference = {.machine = load_guest("interp", program)};
    struct profiler_options options = {.slow = strcmp(counters, "slow") == 0};
    struct profiler *profiler =
        strcmp(counters, "none") == 0 ? NULL : profiler_create(machine, &options);

    struct tap_digest taps = {0}, stepped_taps = {0};
    if (strcmp(counters, "taps") == 0) {
        tap_digest_attach(&taps, machine);
        tap_digest_attach(&stepped_taps, reference.machine);
    }

    struct events limits = events_never();
    uint64_t stops = 0;
    bool ok = true;
    while (ok && reference.stop.reason == STOP_NONE) {
        limits.of[kind] = reference.events.of[kind] + stride;
        struct stop stop = machine_run(machine, &limits);
        while (reference.stop.reason == STOP_NONE && reference.events.of[kind] < limits.of[kind])
            step(&reference);
        enum stop_reason reason = reference.stop.reason;
        ok = same("the reason", stop.reason, reason == STOP_NONE ? STOP_LIMIT : reason);
        ok &= same_state(machine, &reference);
        for (size_t i = 0; i < DIGEST_LOGS; i++)
            ok &= same("a digest of taps", taps.of[i], stepped_taps.of[i]);
        stops++;
    }
    if (!ok)
        fprintf(stderr, "at the limit of %" PRIu64 " %s\n", limits.of[kind], event_name(kind));
    printf("%" PRIu64 "\n", stops);

    tap_digest_detach(&taps);
    tap_digest_detach(&stepped_taps);
    if (profiler)
        profiler_destroy(profiler);
    machine_destroy(reference.machine);
    machine_destroy(machine);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
