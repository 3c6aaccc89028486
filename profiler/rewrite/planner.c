/* The spanning tree covers the whole program. Its root is the world outside, to which every return,
 * indirect transfer and system call leads, and from which flow comes into each *entry*. A call goes
 * on into its callee, and its return site is an entry. So no flow waits anywhere during a call, and
 * longjmp, exceptions, fork and exit need no correction.
 *
 * Which blocks are entries is a matter of speed alone: control may come to others from outside too,
 * and those arrivals are counted. */
#include "profiler/rewrite/planner.h"

#include <inttypes.h>
#include <math.h>

#include "profiler/placement.h"

enum {
    MAX_WEIGHED_BLOCKS = 4096, /* at once, since weighing takes quadratic time */
    MAX_LINKED_BLOCKS = 8,
    MIN_SLOTS = 2048,
    WORDS_PER_SLOT = 16,
};

/* A counter on a taken edge may need a jump of its own. */
static const double TAKEN_COST = 1.25;

/* Sequences from a load-linked to its store-conditional. A reference to memory inside one may make
 * the store fail for ever, so nothing is counted there. */

static bool does(const struct survey *survey, const struct block *block, unsigned index,
                 enum uop_code code)
{
    const struct insn *insn = &block->insns[index];
    if (!(insn->flags & (INSN_LOADS | INSN_STORES)))
        return false;
    struct uop uops[UOP_MAX];
    unsigned count = survey->isa->lift(survey->isa, insn, block_address(block, index), uops);
    while (count && uops[count - 1].code != code)
        count--;
    return count;
}

/* Returns whether a store-conditional follows, and flags the way there. */
static bool flag_linked(struct survey *survey, const struct block *block, unsigned first,
                        unsigned depth)
{
    unsigned end = first;
    while (end < block->length && !does(survey, block, end, UOP_STORE_CONDITIONAL))
        if (does(survey, block, end++, UOP_LOAD_LINKED))
            return false;
    bool stores = end < block->length, found = stores;
    for (unsigned i = 0; i < block->edge_count && depth && !stores; i++) {
        const struct edge *edge = &block->edges[i];
        if (edge->to && flag_linked(survey, edge->to, 0, depth - 1)) {
            spot_of(survey, block)->linked |= 1 << i;
            found = true;
        }
    }
    for (unsigned i = first; found && i < end + stores; i++)
        word_of(survey, block, i)->flags |= WORD_LINKED;
    return found;
}

static void find_linked(struct survey *survey)
{
    ARRAY_EACH (block, survey->all.blocks)
        for (unsigned i = 0; i < (*block)->length && spot_of(survey, *block)->is_code; i++)
            if (does(survey, *block, i, UOP_LOAD_LINKED))
                flag_linked(survey, *block, i + 1, MAX_LINKED_BLOCKS);
}

static bool is_linked(const struct survey *survey, const struct edge *edge)
{
    return spot_of(survey, edge->from)->linked >> (edge - edge->from->edges) & 1;
}

/* Weights. */

/* Placement wants a region by itself, and gets copies of these blocks. */
static void weigh_blocks(struct block **blocks, size_t count, const struct profile *weights)
{
    struct block *copies = alloc_zeroed(count, sizeof *copies);
    struct region region = {0};
    for (size_t i = 0; i < count; i++) {
        struct block *copy = &copies[i];
        *copy = *blocks[i];
        copy->index = (unsigned)i;
        if (block_enters_kernel(copy))
            copy->edges[0].to = copy->resume;
        struct block **links[] = {&copy->resume, &copy->edges[0].to, &copy->edges[1].to};
        for (unsigned k = 0; k <= copy->edge_count; k++) {
            size_t index = *links[k] ? (*links[k])->index - blocks[0]->index : count;
            *links[k] = index < count ? &copies[index] : NULL;
        }
        ARRAY_PUSH(region.blocks, copy);
    }
    placement_weigh(&region, weights);
    for (size_t i = 0; i < count; i++)
        for (unsigned k = 0; k < copies[i].edge_count; k++)
            blocks[i]->edges[k].weight = copies[i].edges[k].weight;
    ARRAY_CLEAR(region.blocks);
    free(copies);
}

/* A guess has each procedure run once. It runs at least as often as any call of it. */
static void scale_by_callers(struct survey *survey)
{
    double *calls = alloc_zeroed(survey->all.blocks.count, sizeof *calls);
    ARRAY_EACH (block, survey->all.blocks) {
        const struct edge *edge = &(*block)->edges[(*block)->edge_count - 1];
        if (edge->to && spot_of(survey, edge->to)->part != spot_of(survey, *block)->part)
            calls[spot_of(survey, edge->to)->part->region.blocks.items[0]->index] += edge->weight;
    }
    ARRAY_EACH (block, survey->all.blocks) {
        double runs = 1 + calls[spot_of(survey, *block)->part->region.blocks.items[0]->index];
        for (unsigned i = 0; i < (*block)->edge_count; i++)
            (*block)->edges[i].weight *= runs;
    }
    free(calls);
}

static void weigh(struct survey *survey, const struct profile *weights)
{
    ARRAY_EACH (part, survey->parts) {
        size_t count = (*part)->region.blocks.count;
        for (size_t first = 0; first < count; first += MAX_WEIGHED_BLOCKS)
            weigh_blocks((*part)->region.blocks.items + first,
                         MIN(count - first, MAX_WEIGHED_BLOCKS), weights);
    }
    if (!weights)
        scale_by_callers(survey);
    ARRAY_EACH (block, survey->all.blocks) {
        const struct spot *spot = spot_of(survey, *block);
        for (unsigned i = 0; i < (*block)->edge_count; i++) {
            struct edge *edge = &(*block)->edges[i];
            edge->weight = is_linked(survey, edge)            ? INFINITY
                           : spot->looks_up || !spot->is_code ? 0
                                                              : edge->weight * (i ? TAKEN_COST : 1);
        }
    }
}

/* The tree. */

static bool is_entry(const struct survey *survey, const struct block *block)
{
    const struct spot *spot = spot_of(survey, block);
    unsigned flags = word_of(survey, block, 0)->flags;
    if (!spot->is_enterable || flags & WORD_LINKED)
        return false;
    return !spot->is_code || !spot->predecessors ||
           (spot->before && spot_of(survey, spot->before)->is_code) ||
           (flags & WORD_TAKEN && !block_starts_procedure(block) && !spot->callers);
}

static bool choose_tree(struct survey *survey, enum mechanism mechanism, struct error *error)
{
    ARRAY_EACH (block, survey->all.blocks)
        (*block)->entry = is_entry(survey, *block);
    placement_choose_tree(&survey->all);
    ARRAY_EACH (each, survey->all.blocks) {
        struct block *block = *each;
        for (unsigned i = 0; i < block->edge_count; i++) {
            struct edge *edge = &block->edges[i];
            if (is_linked(survey, edge) && !edge->in_tree)
                return program_refuse(survey->program, error,
                                      "two paths near 0x%" PRIx64 " lead from a load-linked to its "
                                      "store-conditional, and a counter on either could make that "
                                      "fail for ever; use --counters calls",
                                      block_place(block, 0).address);
            edge->in_tree &= !spot_of(survey, block)->looks_up &&
                             (mechanism == MECHANISM_QUICK || is_linked(survey, edge));
        }
    }
    return true;
}

/* Counters. */

static bool may_call(const struct survey *survey, const struct edge *edge)
{
    const struct spot *spot = spot_of(survey, edge->from);
    if (edge_is_call(edge) ||
        (edge->indirect && (spot->origin == ORIGIN_IMPORT || spot->origin == ORIGIN_CONSTANT)))
        return true;
    return edge->to && spot_of(survey, edge->to)->part != spot->part &&
           procedure_is_entered_at(edge->to->region->procedure, block_place(edge->to, 0).address);
}

static bool is_counted(const struct survey *survey, enum mechanism mechanism,
                       const struct block *block, enum probe probe)
{
    const struct spot *spot = spot_of(survey, block);
    if (probe == PROBE_ARRIVAL)
        return spot->is_enterable &&
               (mechanism == MECHANISM_CALLS ? block_starts_procedure(block) : !block->entry);
    if (probe == PROBE_BLOCK)
        return mechanism == MECHANISM_SLOW && !(word_of(survey, block, 0)->flags & WORD_LINKED);
    if (probe >= block->edge_count || spot->looks_up)
        return false;
    return mechanism == MECHANISM_CALLS ? may_call(survey, &block->edges[probe])
                                        : !block->edges[probe].in_tree;
}

static void plan_block(const struct survey *survey, const struct block *block, struct plan *plan)
{
    const struct spot *spot = spot_of(survey, block);
    struct probes *probes = &plan->probes[block->index];
    for (enum probe probe = 0; probe < PROBES; probe++)
        if (is_counted(survey, plan->mechanism, block, probe))
            probes->counters[probe] = plan->counter_count++;
    if (!block_is_indirect(block))
        return;
    probes->aim = spot->looks_up                    ? AIM_SITE
                  : spot->origin == ORIGIN_CONSTANT ? AIM_ADDRESS
                  : spot->origin == ORIGIN_IMPORT   ? AIM_IMPORT
                                                    : AIM_UNKNOWN;
    probes->number = spot->looks_up ? SITE_FIRST + plan->site_count++ : spot->constant;
}

bool planner_make_plan(struct survey *survey, enum mechanism mechanism,
                       const struct profile *weights, struct plan *plan, struct error *error)
{
    const struct program *program = survey->program;
    *plan = (struct plan){.image = program->image,
                          .bias = program->bias,
                          .entry = program->file.header.e_entry,
                          .mechanism = mechanism,
                          .counter_count = COUNTER_LOST + 1,
                          .slot_count = MIN_SLOTS,
                          .all = survey->all,
                          .probes = alloc_zeroed(survey->all.blocks.count, sizeof *plan->probes)};
    while (plan->slot_count <
           (program->text.end - program->text.start) / INSN_BYTES / WORDS_PER_SLOT)
        plan->slot_count *= 2;
    ARRAY_EACH (name, program->import_names)
        ARRAY_PUSH(plan->imports, alloc_string(*name));

    find_linked(survey);
    weigh(survey, weights);
    ARRAY_EACH (block, survey->all.blocks)
        (*block)->entry = false;
    if (mechanism != MECHANISM_CALLS && !choose_tree(survey, mechanism, error))
        return false;
    ARRAY_EACH (block, survey->all.blocks)
        plan_block(survey, *block, plan);
    return true;
}

/* Which of these system calls the code may make, or NULL. */
static const char *find_syscall(const struct survey *survey, const char *const *names)
{
    const struct abi *abi = survey->program->abi;
    ARRAY_EACH (each, survey->all.blocks) {
        const struct block *block = *each;
        const struct spot *spot = spot_of(survey, block);
        if (!spot->is_code || block->insns[block->length - 1].flow != FLOW_SYSCALL)
            continue;
        if (spot->origin != ORIGIN_CONSTANT || spot->constant == abi->indirect_syscall)
            return "system calls by any number";
        const char *name = abi_syscall(abi, spot->constant).name;
        for (size_t i = 0; name && names[i]; i++)
            if (strcmp(name, names[i]) == 0)
                return name;
    }
    return NULL;
}

const char *planner_find_concurrency(const struct survey *survey)
{
    static const char *const calls[] = {"clone", "clone3", "fork", "vfork", NULL};
    const char *found = find_syscall(survey, calls);
    return found ? found : survey->program->concurrency;
}

bool planner_may_use_signals(const struct survey *survey)
{
    static const char *const calls[] = {"rt_sigaction", "sigaction", "signal", NULL};
    return survey->program->may_use_signals || find_syscall(survey, calls);
}
