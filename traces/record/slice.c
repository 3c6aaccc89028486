/* Chooses the register values to record, so that the regenerator can compute every address.
 *
 * A register is known at a point if the regenerator has its value there. At an entry only the stack
 * pointer is. What is computed from known registers is known, and what is loaded is not. A value is
 * recorded where it is needed and not known, or earlier, on the edges into a block, where that
 * happens less often: so a loop's induction variables are recorded once, on the way in.
 *
 * Estimates only guide the choice. Whichever registers a block takes as known, its incoming edges
 * record those that they lack, so the result is always exact. */
#include <string.h>

#include "traces/record/plan.h"

enum { NEED_PASSES = 6 };

/* An operand is recorded in place of a result that is at least this likely to be needed. */
static const float LIKELY = 0.8F;
/* How much of a result's need passes to the operand of an operation that drops bits. Recording such
 * an operand costs more bits, so it pays only where it replaces many records. */
static const float THROUGH_LOSS = 0.3F;

/* What an instruction does to the integer registers. */
struct insn_effect {
    register_set address; /* feed its memory reference */
    register_set writes;
    register_set reads; /* feed what it writes */
    bool computable;    /* from `reads` alone */
    bool lossy;         /* it masks, hashes or compares them */
};

struct block_facts {
    const struct insn_effect **effects;
    float need[SLICE_REGISTERS]; /* how likely each value at the start is to feed an address */
    register_set *wanted;        /* by instruction: to be known before it */
    register_set known_in, known_out[2];
    double weight,
        lacking[SLICE_REGISTERS]; /* of the edges in: all, and those without each value */
};

#define EACH_REGISTER(number, set)                                                           \
    for (register_set number = 0, rest = (set); rest && ((number) = __builtin_ctz(rest), 1); \
         rest &= rest - 1)

static bool keeps_bits(enum uop_code code)
{
    return code == UOP_MOV || code == UOP_ADD || code == UOP_SUB || code == UOP_SHL;
}

/* Follows what each register is made of through the instruction's micro-ops. */
static struct insn_effect find_effect(const struct isa *isa, const struct insn *insn)
{
    struct insn_effect effect = {.computable = true};
    struct origin {
        register_set reads;
        bool unknown, lossy;
    } origins[UOP_NONE + 1] = {0};
    for (unsigned i = 0; i < UOP_REGS; i++)
        if (i != isa->zero)
            origins[i] = (struct origin){register_bit(i), .unknown = !register_bit(i)};

    struct uop uops[UOP_MAX];
    unsigned count = isa->lift(isa, insn, 0, uops);
    for (const struct uop *uop = uops; uop < uops + count; uop++) {
        struct origin a = origins[uop->a], b = origins[uop->b], c = origins[uop->c];
        struct origin result = {.unknown = true};
        if (uop->code <= UOP_LAST_PURE) {
            bool copies = uop->code == UOP_OR && (uop->a == isa->zero || uop->b == isa->zero);
            result.reads = a.reads | b.reads | c.reads;
            result.unknown = a.unknown || b.unknown || c.unknown;
            result.lossy = a.lossy || b.lossy || c.lossy || !(copies || keeps_bits(uop->code));
        } else if (uop->code >= UOP_LOAD && uop->code <= UOP_STORE_CONDITIONAL) {
            assert(!a.unknown);
            effect.address = a.reads;
        } else if (uop->code == UOP_SYSCALL && !(insn->flags & INSN_PRIVILEGED)) {
            effect.writes = ~(register_bit(isa->sp) | register_bit(isa->zero));
            effect.computable = false;
        }
        if (uop->dst < UOP_REGS)
            origins[uop->dst] = result;
        if (register_bit(uop->dst)) {
            effect.writes |= register_bit(uop->dst);
            effect.reads |= result.reads;
            effect.computable &= !result.unknown;
            effect.lossy |= result.lossy;
        }
    }
    return effect;
}

static const struct insn_effect *effect_of(struct planner *planner, const struct insn *insn)
{
    struct insn_effect *effect = map_get(&planner->effects, insn->word, insn->flow);
    if (!effect) {
        effect = NEW(struct insn_effect);
        *effect = find_effect(planner->isa, insn);
        map_put(&planner->effects, insn->word, insn->flow, effect);
    }
    return effect;
}

static double weight_of(const struct edge *edge)
{
    const double least = 1e-9;
    return MAX(edge->weight, least);
}

/* Takes `need` from after an instruction to before it. Returns what should be known there. */
static register_set need_before(const struct insn_effect *effect, float *need)
{
    float result = 0;
    EACH_REGISTER (number, effect->writes) {
        result = MAX(result, need[number]);
        need[number] = 0;
    }
    if (effect->lossy)
        result = effect->reads & (effect->reads - 1) ? 0 : result * THROUGH_LOSS;
    if (!effect->computable)
        result = 0;
    EACH_REGISTER (number, effect->reads)
        need[number] = MAX(need[number], result);
    EACH_REGISTER (number, effect->address)
        need[number] = 1;
    return effect->address | (result >= LIKELY ? effect->reads : 0);
}

static void estimate_need(const struct isa *isa, const struct block *block, struct block_facts *all)
{
    struct block_facts *facts = &all[block->index];
    float need[SLICE_REGISTERS] = {0};
    double total = 0;
    for (unsigned i = 0; i < block->edge_count; i++)
        total += weight_of(&block->edges[i]);
    for (const struct edge *edge = block->edges; edge < block->edges + block->edge_count; edge++) {
        if (!edge->to || edge->to->entry)
            continue;
        float share = (float)(weight_of(edge) / total);
        for (unsigned number = 0; number < SLICE_REGISTERS; number++)
            need[number] += share * all[edge->to->index].need[number];
    }
    need[isa->sp] = 1;
    for (unsigned i = block->length; i--;)
        facts->wanted[i] = need_before(facts->effects[i], need);
    memcpy(facts->need, need, sizeof need);
}

/* Finds what is known after a block. With a planner, also adds the records that this takes. */
static void follow_block(struct planner *planner, struct block *block, struct block_facts *facts)
{
    bool annuls = block->edge_count && block->edges[0].annuls;
    register_set known = facts->known_in, before_last = known;
    for (unsigned i = 0; i < block->length; i++) {
        const struct insn_effect *effect = facts->effects[i];
        register_set wanted = facts->wanted[i];
        /* A record in a slot that may be annulled would come before the witness that tells whether
         * it was. The branch before it writes at most a return address, which is known. */
        if (annuls && i + 2 == block->length)
            wanted |= facts->wanted[i + 1] & ~effect->writes;
        if (planner)
            EACH_REGISTER (number, wanted & ~known)
                plan_record_in_block(planner, block, i, (int)number);
        known |= wanted;
        before_last = known;
        if (effect->computable && !(effect->reads & ~known))
            known |= effect->writes;
        else
            known &= ~effect->writes;
    }
    facts->known_out[0] = annuls ? before_last : known;
    facts->known_out[1] = known;
}

/* Stops taking as known whatever would be recorded more often on the way into its block than it is
 * needed there. Returns whether anything changed. */
static bool give_up_values(const struct isa *isa, struct region *region, struct block_facts *all)
{
    for (size_t i = 0; i < region->blocks.count; i++) {
        all[i].weight = 0;
        EACH_REGISTER (number, all[i].known_in)
            all[i].lacking[number] = 0;
    }
    ARRAY_EACH (block, region->blocks) {
        for (unsigned i = 0; i < (*block)->edge_count; i++) {
            const struct edge *edge = &(*block)->edges[i];
            if (!edge->to)
                continue;
            struct block_facts *to = &all[edge->to->index];
            to->weight += weight_of(edge);
            EACH_REGISTER (number, to->known_in & ~all[(*block)->index].known_out[i])
                to->lacking[number] += weight_of(edge);
        }
    }
    bool changed = false;
    ARRAY_EACH (block, region->blocks) {
        struct block_facts *facts = &all[(*block)->index];
        register_set before = facts->known_in;
        EACH_REGISTER (number, before & ~register_bit(isa->sp))
            if (facts->lacking[number] > facts->weight * facts->need[number] * LIKELY)
                facts->known_in &= ~register_bit(number);
        if (facts->known_in != before) {
            follow_block(NULL, *block, facts);
            changed = true;
        }
    }
    return changed;
}

static void add_records(struct planner *planner, struct block *block, struct block_facts *all,
                        struct block_plan *plan)
{
    struct block_facts *facts = &all[block->index];
    follow_block(planner, block, facts);
    for (unsigned i = 0; i < block->edge_count; i++) {
        struct edge *edge = &block->edges[i];
        register_set wanted =
            edge->to ? all[edge->to->index].known_in : register_bit(planner->isa->sp);
        plan->live[i] = wanted & facts->known_out[i];
        EACH_REGISTER (number, wanted & ~facts->known_out[i])
            plan_record_on_edge(planner, edge, TAG_REGISTER, (int)number);
    }
}

void plan_slices(struct planner *planner, struct region *region, struct block_plan *plans)
{
    const struct isa *isa = planner->isa;
    size_t count = region->blocks.count;
    struct block **blocks = region->blocks.items;
    struct block_facts *all = alloc_zeroed(count, sizeof *all);
    for (size_t i = 0; i < count; i++) {
        all[i].effects = alloc_zeroed(blocks[i]->length, sizeof(struct insn_effect *));
        all[i].wanted = alloc_zeroed(blocks[i]->length, sizeof(register_set));
        for (unsigned at = 0; at < blocks[i]->length; at++)
            all[i].effects[at] = effect_of(planner, &blocks[i]->insns[at]);
    }

    for (unsigned pass = 0; pass < NEED_PASSES; pass++)
        for (size_t i = count; i--;)
            estimate_need(isa, blocks[i], all);

    /* Starting from the hope that all is known is what finds the values that a loop carries. */
    for (size_t i = 0; i < count; i++) {
        all[i].known_in = register_bit(isa->sp);
        for (unsigned number = 0; number < SLICE_REGISTERS && !blocks[i]->entry; number++)
            if (all[i].need[number] > 0)
                all[i].known_in |= register_bit(number);
        follow_block(NULL, blocks[i], &all[i]);
    }
    while (give_up_values(isa, region, all))
        ;

    for (size_t i = 0; i < count; i++) {
        add_records(planner, blocks[i], all, &plans[i]);
        free(all[i].effects);
        free(all[i].wanted);
    }
    free(all);
}
