/* Where code was rewritten, a profile does not say which word ran after which. The words of one
 * address are then taken to have run in the profile's order. */
#include "profiler/cycles.h"

#include "isa/cycles.h"
#include "sim/base/search.h"

typedef SLICE(struct profile_insn) versions;

enum { MOST_VERSIONS = 64 }; /* that are looked at, so that no file takes quadratic time */

static versions versions_at(const struct profile_insn *near, guest_addr address)
{
    const struct profile_procedure *procedure = near->procedure;
    if (address < procedure->start || address >= procedure->end)
        procedure = profile_procedure_at((struct profile_place){procedure->image, address});
    if (!procedure || !procedure->insns.count)
        return (versions){0};
    size_t below = COUNT_BELOW(procedure->insns, address, address);
    size_t count = COUNT_UP_TO(procedure->insns, address, address) - below;
    return (versions){procedure->insns.items + below, MIN(count, MOST_VERSIONS)};
}

/* How often a conditional branch went one way. */
static uint64_t times_gone(const struct profile_insn *branch, bool taken)
{
    size_t count;
    const struct profile_transfer *outcomes =
        profile_transfers_from(profile_place_of(branch), &count);
    uint64_t times = 0;
    for (size_t i = 0; i < MIN(count, MOST_VERSIONS); i++)
        times += outcomes[i].taken == taken ? outcomes[i].count : 0;
    versions all = versions_at(branch, branch->address);
    ARRAY_EACH (earlier, all) {
        if (earlier == branch)
            break;
        struct insn decoded = profile_decode(earlier);
        if (insn_transfers(&decoded) && (taken || decoded.flags & INSN_CONDITIONAL))
            times -= MIN(times, earlier->count);
    }
    return MIN(times, branch->count);
}

/* How often the next word came next: always, unless it was the slot of a taken transfer. */
static uint64_t times_run_on(const struct profile_insn *insn)
{
    uint64_t times = insn->count;
    versions before = versions_at(insn, insn->address - INSN_BYTES);
    ARRAY_EACH (branch, before) {
        struct insn decoded = profile_decode(branch);
        if (!insn_transfers(&decoded) || !(decoded.flags & INSN_DELAYED))
            continue;
        uint64_t taken =
            decoded.flags & INSN_CONDITIONAL ? times_gone(branch, true) : branch->count;
        times -= MIN(times, taken);
    }
    return times;
}

static uint64_t stalls_after(const struct profile_insn *load, const struct insn *decoded)
{
    versions after = versions_at(load, load->address + INSN_BYTES);
    uint64_t waiting = 0, stall = 0;
    ARRAY_EACH (next, after) {
        struct insn user = profile_decode(next);
        unsigned cycles = cycles_of_stall(load->procedure->image->isa, decoded, &user);
        if (cycles)
            waiting += after.count == 1 ? load->count : next->count;
        stall = MAX(stall, cycles);
    }
    return stall ? stall * MIN(waiting, times_run_on(load)) : 0;
}

uint64_t profile_insn_cycles(const struct profile_insn *insn)
{
    if (!insn->count)
        return 0;
    struct insn decoded = profile_decode(insn);
    uint64_t cycles = insn->count * cycles_of_insn(&decoded);
    if (decoded.flags & INSN_LOADS)
        cycles += stalls_after(insn, &decoded);
    for (int taken = 0; taken < 2 && insn_transfers(&decoded); taken++)
        if (cycles_of_outcome(&decoded, taken))
            cycles += times_gone(insn, taken) * cycles_of_outcome(&decoded, taken);
    return cycles;
}

uint64_t profile_procedure_cycles(const struct profile_procedure *procedure)
{
    uint64_t cycles = 0;
    ARRAY_EACH (insn, procedure->insns)
        cycles += profile_insn_cycles(insn);
    return cycles;
}

uint64_t profile_cycles(const struct profile *profile)
{
    uint64_t cycles = 0;
    ARRAY_EACH (procedure, profile->procedures)
        cycles += profile_procedure_cycles(procedure);
    return cycles;
}
