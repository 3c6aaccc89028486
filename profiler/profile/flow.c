#include "profiler/profile/flow.h"

/* An address at which something ran, whichever words it held. */
struct site {
    struct profile_place place;
    const struct profile_procedure *procedure;
    uint64_t count;
    uint64_t arriving, leaving; /* by a transfer, taken or not */
    uint8_t flow, flags;        /* of a transfer, if one ran */
    bool calls_kernel;
    size_t block;
};

typedef ARRAY(struct site) site_list;

static site_list find_sites(const struct profile *profile)
{
    site_list sites = {0};
    ARRAY_EACH (insn, profile->insns) {
        if (!insn->count)
            continue;
        struct profile_place place = profile_place_of(insn);
        if (!sites.count || profile_compare_places(sites.items[sites.count - 1].place, place))
            ARRAY_PUSH(sites, (struct site){.place = place, .procedure = insn->procedure});
        struct site *site = &sites.items[sites.count - 1];
        site->count += insn->count;
        struct insn decoded = profile_decode(insn);
        site->calls_kernel |= decoded.flow == FLOW_SYSCALL;
        if (insn_transfers(&decoded)) {
            site->flow = decoded.flow;
            site->flags = decoded.flags;
        }
    }
    return sites;
}

static int compare_sites(const void *left, const void *right)
{
    return profile_compare_places(((const struct site *)left)->place,
                                  ((const struct site *)right)->place);
}

static struct site *site_at(const site_list *sites, struct profile_place place)
{
    struct site key = {.place = place};
    return sites->count ? bsearch(&key, sites->items, sites->count, sizeof key, compare_sites)
                        : NULL;
}

/* The site of the next address, or NULL. */
static struct site *site_after(const site_list *sites, struct site *site)
{
    struct site *next = site + 1;
    bool adjoins = next < sites->items + sites->count && next->place.image == site->place.image &&
                   next->place.address - site->place.address == INSN_BYTES;
    return adjoins ? next : NULL;
}

/* The last instruction that completes on the way out: the slot, unless there is none to run. */
static struct site *exit_of(const site_list *sites, struct site *branch, bool taken)
{
    bool runs_slot = branch->flags & INSN_DELAYED && (taken || !(branch->flags & INSN_ANNULS));
    struct site *slot = runs_slot ? site_after(sites, branch) : NULL;
    return slot ? slot : branch;
}

static void mark_transfers(const struct profile *profile, const site_list *sites)
{
    ARRAY_EACH (transfer, profile->transfers) {
        struct site *branch = site_at(sites, transfer->from),
                    *target = site_at(sites, transfer->to);
        if (branch)
            exit_of(sites, branch, transfer->taken)->leaving += transfer->count;
        if (target)
            target->arriving += transfer->count;
    }
    /* Where targets are missing, control still does not run on past a jump. */
    ARRAY_EACH (site, *sites) {
        if (!(profile->lacks & LACKS_TARGETS) || !(site->flags & INSN_INDIRECT))
            continue;
        struct site *exit = exit_of(sites, site, true);
        exit->leaving = MAX(exit->leaving, site->count);
    }
}

static bool continues_block(const site_list *sites, struct site *last, const struct site *site)
{
    return site_after(sites, last) && last->procedure == site->procedure &&
           last->count == site->count && !last->leaving && !site->arriving && !last->calls_kernel;
}

static void find_blocks(struct flow *flow, const site_list *sites)
{
    ARRAY_EACH (site, *sites) {
        if (!flow->blocks.count || !continues_block(sites, site - 1, site))
            ARRAY_PUSH(flow->blocks,
                       (struct flow_block){site->procedure, site->place.address, 0, site->count});
        site->block = flow->blocks.count - 1;
        flow->blocks.items[site->block].length++;
    }
}

static uint64_t remainder_of(uint64_t count, uint64_t part)
{
    return count - MIN(count, part);
}

static void find_edges(struct flow *flow, const struct profile *profile, const site_list *sites)
{
    ARRAY_EACH (transfer, profile->transfers) {
        struct site *branch = site_at(sites, transfer->from);
        if (!branch)
            continue;
        const struct site *last = exit_of(sites, branch, transfer->taken);
        ARRAY_PUSH(flow->edges,
                   (struct flow_edge){&flow->blocks.items[last->block], transfer->to,
                                      transfer->taken ? branch->flow : FLOW_NEXT, transfer->count});
    }

    /* What no transfer accounts for ran on, but for the system call that ended the run. */
    ARRAY_EACH (site, *sites) {
        const struct site *next = site_after(sites, site);
        if (!next || next->block == site->block || site->calls_kernel)
            continue;
        uint64_t count = remainder_of(site->count, site->leaving);
        if (count)
            ARRAY_PUSH(flow->edges, (struct flow_edge){&flow->blocks.items[site->block],
                                                       next->place, FLOW_NEXT, count});
    }
}

static int compare_edges(const void *left, const void *right)
{
    const struct flow_edge *a = left, *b = right;
    int order =
        a->from != b->from ? COMPARE(a->from, b->from) : profile_compare_places(a->to, b->to);
    return order ? order : COMPARE(a->flow, b->flow);
}

/* A slot that is also a target runs on both after its branch and without it. */
static void merge_edges(struct flow *flow)
{
    ARRAY_SORT(flow->edges, compare_edges);
    size_t kept = 0;
    ARRAY_EACH (edge, flow->edges) {
        if (kept && compare_edges(&flow->edges.items[kept - 1], edge) == 0)
            flow->edges.items[kept - 1].count += edge->count;
        else
            flow->edges.items[kept++] = *edge;
    }
    flow->edges.count = kept;
}

struct flow *flow_create(const struct profile *profile)
{
    struct flow *flow = NEW(struct flow);
    site_list sites = find_sites(profile);
    mark_transfers(profile, &sites);
    find_blocks(flow, &sites);
    find_edges(flow, profile, &sites);
    merge_edges(flow);
    ARRAY_CLEAR(sites);
    return flow;
}

void flow_destroy(struct flow *flow)
{
    ARRAY_CLEAR(flow->blocks);
    ARRAY_CLEAR(flow->edges);
    free(flow);
}

const char *flow_edge_kind(enum insn_flow flow)
{
    static const char *const kinds[] = {
        [FLOW_NEXT] = "next", [FLOW_JUMP] = "jump", [FLOW_CALL] = "call", [FLOW_RETURN] = "return"};
    return kinds[flow];
}
