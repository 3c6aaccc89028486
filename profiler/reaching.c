/* Each question is a search backward from the use. A call on the way is summed up once for each
 * register: by the definitions that reach its return, and whether the caller's value may too. */
#include "profiler/reaching.h"

#include "isa/operands.h"
#include "sim/base/search.h"

enum { DEEPEST_CALL = 16, HIGHEST_CALLER = 4 };

/* A node is the index of the first word at an address. */
struct arrow {
    size_t to, from;     /* `from` ran last before `to`, so it may be a delay slot */
    enum insn_flow flow; /* FLOW_NEXT for running on */
};

struct summary {
    struct definitions inside;
    bool passes; /* the value from before the call */
};

struct reaching {
    const struct profile *profile;
    ARRAY(struct arrow) arrows;  /* by `to` */
    size_t *first_arrow;         /* by node, and one more */
    struct register_set *writes; /* by instruction */
    struct register_set *saved;  /* by procedure: those that it stores in its frame */
    struct map summaries;        /* (a return's node, register) -> struct summary */
};

/* The graph. */

static const struct profile_insn *ran_at(const struct profile_image *image, guest_addr address)
{
    const struct profile_procedure *procedure =
        profile_procedure_at((struct profile_place){image, address});
    size_t index = procedure ? COUNT_BELOW(procedure->insns, address, address) : 0;
    if (!procedure || index == procedure->insns.count)
        return NULL;
    const struct profile_insn *insn = &procedure->insns.items[index];
    return insn->address == address && insn->count ? insn : NULL;
}

static const struct profile_insn *ran_beside(const struct profile_insn *insn, int words)
{
    return ran_at(insn->procedure->image, insn->address + (guest_addr)(words * INSN_BYTES));
}

static void add_arrow(struct reaching *reaching, const struct profile_insn *from,
                      const struct profile_insn *to, enum insn_flow flow)
{
    const struct profile_insn *first = reaching->profile->insns.items;
    if (from && to)
        ARRAY_PUSH(reaching->arrows,
                   (struct arrow){(size_t)(to - first), (size_t)(from - first), flow});
}

/* A slot runs on by itself only if something has jumped to it. */
static bool runs_on(const struct profile_insn *insn, const struct insn *decoded)
{
    if (insn_transfers(decoded))
        return decoded->flags & INSN_DELAYED;
    const struct profile_insn *before = ran_beside(insn, -1);
    if (before && profile_decode(before).flags & INSN_DELAYED)
        return insn->count > before->count;
    size_t returns;
    return decoded->flow != FLOW_SYSCALL ||
           profile_transfers_from(profile_place_of(insn), &returns);
}

static void add_insn(struct reaching *reaching, const struct profile_insn *insn)
{
    const struct profile *profile = reaching->profile;
    const struct isa *isa = insn->procedure->image->isa;
    struct insn decoded = profile_decode(insn);
    struct insn_operands operands = insn_operands(isa, &decoded);
    if (decoded.flow == FLOW_SYSCALL)
        register_set_add(&operands.writes, isa->result);
    reaching->writes[insn - profile->insns.items] = operands.writes;
    unsigned stored = operands.stored.reg;
    if (stored != UOP_NONE && operands.base == isa->sp && stored != isa->result &&
        stored != isa->first_float)
        register_set_add(&reaching->saved[insn->procedure - profile->procedures.items], stored);
    if (runs_on(insn, &decoded))
        add_arrow(reaching, ran_beside(insn, 0), ran_beside(insn, 1), FLOW_NEXT);
}

static void add_transfer(struct reaching *reaching, const struct profile_transfer *transfer)
{
    const struct profile_insn *from = ran_at(transfer->from.image, transfer->from.address);
    if (!from)
        return;
    struct insn decoded = profile_decode(from);
    if (decoded.flags & INSN_DELAYED && (transfer->taken || !(decoded.flags & INSN_ANNULS)))
        from = ran_beside(from, 1);
    add_arrow(reaching, from, ran_at(transfer->to.image, transfer->to.address),
              transfer->taken ? decoded.flow : FLOW_NEXT);
}

static int compare_arrows(const void *left, const void *right)
{
    const struct arrow *a = left, *b = right;
    return COMPARE(a->to, b->to);
}

struct reaching *reaching_create(const struct profile *profile)
{
    struct reaching *reaching = NEW(struct reaching);
    reaching->profile = profile;
    reaching->writes = alloc_zeroed(profile->insns.count, sizeof *reaching->writes);
    reaching->saved = alloc_zeroed(profile->procedures.count, sizeof *reaching->saved);
    ARRAY_EACH (insn, profile->insns)
        if (insn->count)
            add_insn(reaching, insn);
    ARRAY_EACH (transfer, profile->transfers)
        add_transfer(reaching, transfer);
    ARRAY_SORT(reaching->arrows, compare_arrows);
    reaching->first_arrow = alloc_zeroed(profile->insns.count + 1, sizeof(size_t));
    for (size_t node = 0; node <= profile->insns.count; node++)
        reaching->first_arrow[node] = COUNT_BELOW(reaching->arrows, to, node);
    return reaching;
}

void reaching_destroy(struct reaching *reaching)
{
    if (!reaching)
        return;
    MAP_EACH (slot, reaching->summaries)
        ARRAY_CLEAR(((struct summary *)slot->pointer)->inside.insns);
    map_clear_and_free(&reaching->summaries);
    ARRAY_CLEAR(reaching->arrows);
    free(reaching->first_arrow);
    free(reaching->writes);
    free(reaching->saved);
    free(reaching);
}

/* Searching. */

struct search {
    struct reaching *reaching;
    unsigned reg, depth;
    struct map seen;       /* (node, 0) */
    ARRAY(size_t) pending; /* nodes that leave the register alone, so what came before matters */
    ARRAY(size_t) callers; /* the nodes of calls that lead to where the search has been */
    struct definitions found;
};

static void add_definition(struct search *search, const struct profile_insn *insn)
{
    if (profile_decode(insn).flow == FLOW_SYSCALL)
        search->found.from_outside = true;
    else
        ARRAY_PUSH(search->found.insns, insn);
}

/* Asks what the register holds after the node. */
static void visit(struct search *search, size_t node)
{
    const struct profile *profile = search->reaching->profile;
    if (map_get_number(&search->seen, node, 0))
        return;
    map_put_number(&search->seen, node, 0, true);
    const struct profile_insn *first = &profile->insns.items[node], *end = first;
    profile_sum_versions(&end);
    bool passes = false;
    for (const struct profile_insn *insn = first; insn < end; insn++) {
        if (register_set_has(&search->reaching->writes[insn - profile->insns.items], search->reg))
            add_definition(search, insn);
        else
            passes = true;
    }
    if (passes)
        ARRAY_PUSH(search->pending, node);
}

static const struct summary *summary_of(const struct search *outer, size_t node);

/* NOLINTBEGIN(misc-no-recursion): it goes no deeper than DEEPEST_CALL */
static void cross_call(struct search *search, const struct arrow *back)
{
    const struct profile_insn *insns = search->reaching->profile->insns.items;
    const struct summary *summary = summary_of(search, back->from);
    ARRAY_EACH (insn, summary->inside.insns)
        ARRAY_PUSH(search->found.insns, *insn);
    search->found.from_outside |= summary->inside.from_outside;
    const struct profile_insn *call = ran_beside(&insns[back->to], -1);
    if (summary->passes && call)
        visit(search, (size_t)(call - insns));
}

static void run_search(struct search *search)
{
    const struct reaching *reaching = search->reaching;
    while (search->pending.count) {
        size_t node = search->pending.items[--search->pending.count];
        search->found.from_outside |=
            reaching->first_arrow[node] == reaching->first_arrow[node + 1];
        for (size_t i = reaching->first_arrow[node]; i < reaching->first_arrow[node + 1]; i++) {
            const struct arrow *arrow = &reaching->arrows.items[i];
            if (arrow->flow == FLOW_CALL)
                ARRAY_PUSH(search->callers, arrow->from);
            else if (arrow->flow == FLOW_RETURN)
                cross_call(search, arrow);
            else
                visit(search, arrow->from);
        }
    }
}

static int compare_insns(const void *left, const void *right)
{
    return COMPARE(*(const struct profile_insn *const *)left,
                   *(const struct profile_insn *const *)right);
}

static struct definitions end_search(struct search *search)
{
    struct definitions found = search->found;
    ARRAY_SORT(found.insns, compare_insns);
    size_t kept = 0;
    ARRAY_EACH (insn, found.insns)
        if (!kept || found.insns.items[kept - 1] != *insn)
            found.insns.items[kept++] = *insn;
    found.insns.count = kept;
    map_clear(&search->seen);
    ARRAY_CLEAR(search->pending);
    ARRAY_CLEAR(search->callers);
    return found;
}

/* A procedure that saves a register is taken to restore it. So is one that is too deep, or that is
 * still being summed up. */
static const struct summary *summary_of(const struct search *outer, size_t node)
{
    static const struct summary unchanged = {.passes = true};
    struct reaching *reaching = outer->reaching;
    const struct profile *profile = reaching->profile;
    struct summary *summary = map_get(&reaching->summaries, node, outer->reg);
    if (summary)
        return summary;
    size_t procedure = (size_t)(profile->insns.items[node].procedure - profile->procedures.items);
    if (outer->depth == DEEPEST_CALL || register_set_has(&reaching->saved[procedure], outer->reg))
        return &unchanged;
    summary = alloc_copy(&unchanged, sizeof unchanged);
    map_put(&reaching->summaries, node, outer->reg, summary);

    struct search search = {.reaching = reaching, .reg = outer->reg, .depth = outer->depth + 1};
    visit(&search, node);
    run_search(&search);
    summary->passes = search.callers.count != 0;
    summary->inside = end_search(&search);
    return summary;
}
/* NOLINTEND(misc-no-recursion) */

struct definitions reaching_find(struct reaching *reaching, const struct profile_insn *use,
                                 unsigned reg, bool into_callers)
{
    struct search search = {.reaching = reaching, .reg = reg};
    const struct profile_insn *node = ran_beside(use, 0);
    if (node)
        ARRAY_PUSH(search.pending, (size_t)(node - reaching->profile->insns.items));
    run_search(&search);
    for (unsigned up = 0; into_callers && up < HIGHEST_CALLER; up++) {
        ARRAY_EACH (call, search.callers)
            visit(&search, *call);
        search.callers.count = 0;
        run_search(&search);
    }
    search.found.from_outside |= search.callers.count != 0;
    return end_search(&search);
}
