/* Divides each arc's calls among the instructions that made them. */
#include "profiler/export/export.h"
#include "sim/base/search.h"

static const struct profile_insn *find_call(const struct profile_arc *arc, guest_addr address)
{
    const struct profile_procedure *caller = arc->caller;
    size_t i = COUNT_BELOW(caller->insns, address, address);
    if (i == caller->insns.count || caller->insns.items[i].address != address)
        return NULL;
    enum insn_flow flow = profile_decode(&caller->insns.items[i]).flow;
    bool calls = flow == FLOW_CALL || (flow == FLOW_JUMP && arc->callee != caller);
    return calls ? &caller->insns.items[i] : NULL;
}

static int compare_sites(const void *left, const void *right)
{
    const struct arc_site *a = left, *b = right;
    return a->arc != b->arc ? COMPARE(a->arc, b->arc)
                            : COMPARE((uintptr_t)a->insn, (uintptr_t)b->insn);
}

static void absorb_site(void *kept, void *repeat)
{
    ((struct arc_site *)kept)->calls += ((struct arc_site *)repeat)->calls;
}

call_sites export_call_sites(const struct profile *profile)
{
    call_sites sites = {0};
    uint64_t *placed = alloc_zeroed(profile->arcs.count, sizeof *placed);
    ARRAY_EACH (transfer, profile->transfers) {
        const struct profile_arc *arc = profile_arc(profile, profile_procedure_at(transfer->from),
                                                    profile_procedure_at(transfer->to));
        const struct profile_insn *insn =
            arc && transfer->taken ? find_call(arc, transfer->from.address) : NULL;
        if (!insn)
            continue;
        uint64_t *so_far = &placed[arc - profile->arcs.items];
        uint64_t calls = MIN(transfer->count, arc->calls - *so_far);
        *so_far += calls;
        if (calls)
            ARRAY_PUSH(sites, (struct arc_site){arc, insn, calls});
    }
    ARRAY_EACH (arc, profile->arcs) {
        uint64_t rest = arc->calls - placed[arc - profile->arcs.items];
        if (rest || !arc->calls)
            ARRAY_PUSH(sites, (struct arc_site){arc, NULL, rest});
    }
    free(placed);
    ARRAY_COMBINE(sites, compare_sites, absorb_site);
    return sites;
}
