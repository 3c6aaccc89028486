#include "sim/code.h"

#include <string.h>

#include "isa/cycles.h"
#include "sim/code_words.h"
#include "sim/mmu.h"
#include "sim/taps.h"

/* A region is planned again whenever it gains an entry, so its size bounds that cost. */
enum { REGION_MAX_BLOCKS = 128, REGION_MAX_INSNS = 1024 };

struct code *code_create(const struct isa *isa, struct memory *memory,
                         const struct placements *placements, struct code_listener *listener)
{
    struct code *code = NEW(struct code);
    *code =
        (struct code){.isa = isa, .memory = memory, .placements = placements, .listener = listener};
    return code;
}

static void clear_block(struct block *block)
{
    free(block->lifted);
    block->lifted = NULL;
    ARRAY_CLEAR(block->records);
    taps_clear(block);
    for (unsigned i = 0; i < block->edge_count; i++)
        ARRAY_CLEAR(block->edges[i].records);
}

static void free_region(struct region *region)
{
    ARRAY_EACH (block, region->blocks) {
        clear_block(*block);
        free(*block);
    }
    ARRAY_CLEAR(region->blocks);
    ARRAY_CLEAR(region->chords);
    free(region);
}

void code_destroy(struct code *code)
{
    ARRAY_EACH (region, code->regions)
        free_region(*region);
    ARRAY_CLEAR(code->regions);
    code_clear_words(code);
    map_clear(&code->entries);
    free(code);
}

/* Blocks. */

static void add_edge(struct block *block, struct edge edge)
{
    edge.from = block;
    block->edges[block->edge_count++] = edge;
}

/* Derives `branch` and the edges from the instructions. The edges lead nowhere until linked. */
static void shape_block(struct block *block)
{
    assert(block->insns);
    const struct insn *last = &block->insns[block->length - 1];
    bool faults = last->flow == FLOW_FAULT;
    block->branch = NULL;
    if (block->length > 1 && insn_transfers(last - 1))
        block->branch = last - 1;
    else if (insn_transfers(last))
        block->branch = last;

    const struct insn *branch = block->branch;
    block->edge_count = 0;
    if (branch ? branch->flags & INSN_CONDITIONAL : !faults)
        add_edge(block, (struct edge){.target = block_end(block),
                                      .annuls = branch && branch->flags & INSN_ANNULS});
    if (branch)
        add_edge(block, (struct edge){.target = branch->target,
                                      .taken = true,
                                      .indirect = branch->flags & INSN_INDIRECT});
}

static bool moves_with(const struct code *code, const struct region *region, guest_addr from,
                       guest_addr to)
{
    return !code->memory->mmu || (mmu_moves_together(code->memory->mmu, from, to) &&
                                  code_displacement(code, to) == region->displacement);
}

static void find_rights(const struct code *code, struct block *block)
{
    if (!code->isa->rights_of)
        return;
    block->rights = 0;
    for (unsigned i = 0; i < block->length; i++)
        block->rights |= code->isa->rights_of(&block->insns[i]);
    if (!moves_with(code, block->region, block->start, block_end(block) - INSN_BYTES))
        block->rights |= BLOCK_DISTANT_SLOT;
}

const struct isa *code_meaning(const struct isa *isa, const struct block *block, unsigned index,
                               struct insn *insn)
{
    *insn = block->insns[index];
    if (!(block->rights & RIGHT_NARROW_FLOATS) || !(isa->rights_of(insn) & RIGHT_FLOATS))
        return isa;
    isa->narrow_floats->decode(isa->narrow_floats, insn->word, block_address(block, index), insn);
    return isa->narrow_floats;
}

static struct block *add_block(struct code *code, struct region *region, guest_addr start,
                               const struct insn *insns, unsigned length)
{
    struct block *block = alloc_zeroed(1, sizeof *block + length * sizeof *insns);
    block->start = start;
    block->region = region;
    block->index = (unsigned)region->blocks.count;
    block->length = length;
    block->insns = memcpy(block + 1, insns, length * sizeof *insns);
    block->entry = map_get_number(&code->entries, start, region->displacement);
    shape_block(block);
    find_rights(code, block);
    code_claim_words(code, block);
    ARRAY_PUSH(region->blocks, block);
    return block;
}

/* Returns the block that starts at `address`, which lies in `block`. */
static struct block *split_block(struct code *code, struct block *block, guest_addr address)
{
    unsigned kept = (unsigned)((address - block->start) / INSN_BYTES);
    if (kept == 0)
        return block;
    code->listener->dropping(code->listener, block);
    clear_block(block);
    struct block *rest =
        add_block(code, block->region, address, block->insns + kept, block->length - kept);
    rest->slot_fault = block->slot_fault;
    rest->resume = block->resume;
    for (unsigned i = 0; i < block->edge_count; i++)
        rest->edges[i].to = block->edges[i].to;
    code_release_words(code, block, kept);

    block->length = kept;
    block->slot_fault = FAULT_NONE;
    block->resume = NULL;
    shape_block(block);
    find_rights(code, block);
    block->edges[0].to = rest;
    return rest;
}

static void require_entry(struct code *code, guest_addr address)
{
    map_put_number(&code->entries, address, code_displacement(code, address), true);
    struct block *block = code_block_holding(code, address);
    if (!block || (block->entry && block->start == address))
        return;
    if (block->region->planned)
        code->listener->changing(code->listener, block->region);
    split_block(code, block, address)->entry = true;
}

/* Finding a region. */

struct search {
    struct region *region;
    guest_addr entry;
    guest_addr start, end; /* of the procedure, as far as it is placed */
    size_t insn_count;
    ARRAY(guest_addr) pending;
};

static void decode_at(const struct code *code, guest_addr address, struct insn *insn)
{
    uint64_t word = 0;
    if (!code_check_fetch(code, address))
        memory_load(code->memory, address + code_displacement(code, address), INSN_BYTES, &word);
    code->isa->decode(code->isa, (uint32_t)word, address, insn);
}

/* The architecture leaves a transfer in a delay slot unpredictable, and Linux cannot return to a
 * system call in one. Both are treated as illegal. */
static enum fault_kind decode_slot(const struct code *code, guest_addr address, struct insn *slot)
{
    enum fault_kind fault = code_check_fetch(code, address);
    decode_at(code, address, slot);
    if (!fault && slot->flow != FLOW_NEXT && slot->flow != FLOW_FAULT)
        fault = FAULT_ILLEGAL;
    if (fault)
        slot->flow = FLOW_FAULT;
    return fault;
}

/* The word after a block's last may belong to any other block, or to none. */
static void find_stalls(const struct code *code, struct insn *insns, unsigned length,
                        guest_addr end)
{
    for (unsigned i = 0; i + 1 < length; i++)
        insns[i].stall = (uint8_t)cycles_of_stall(code->isa, &insns[i], &insns[i + 1]);
    struct insn *last = &insns[length - 1], next;
    if (last->flags & INSN_LOADS) {
        decode_at(code, end, &next);
        last->stall = (uint8_t)cycles_of_stall(code->isa, last, &next);
    }
}

static bool is_unexplored(const struct code *code, const struct search *search, guest_addr address)
{
    return address >= search->start && address < search->end &&
           moves_with(code, search->region, search->entry, address) &&
           !code_check_fetch(code, address) && !code_block_holding(code, address);
}

static struct block *decode_block(struct code *code, struct search *search, guest_addr start)
{
    struct insn insns[BLOCK_MAX_INSNS];
    unsigned length = 0;
    guest_addr next = start;
    do {
        decode_at(code, next, &insns[length++]);
        next += INSN_BYTES;
    } while (insns[length - 1].flow == FLOW_NEXT && length < BLOCK_MAX_INSNS - 1 &&
             is_unexplored(code, search, next) &&
             !map_get_number(&code->entries, next, search->region->displacement));

    enum fault_kind slot_fault = FAULT_NONE;
    if (insn_transfers(&insns[length - 1]) && insns[length - 1].flags & INSN_DELAYED)
        slot_fault = decode_slot(code, next, &insns[length++]);
    find_stalls(code, insns, length, start + (guest_addr)length * INSN_BYTES);
    struct block *block = add_block(code, search->region, start, insns, length);
    block->slot_fault = slot_fault;
    return block;
}

/* Breadth first, so that a region that reaches its limit keeps what lies near its entry. */
static void explore(struct code *code, struct search *search)
{
    for (size_t next = 0; next < search->pending.count; next++) {
        guest_addr address = search->pending.items[next];
        struct block *known = code_block_holding(code, address);
        if (known && known->region == search->region)
            split_block(code, known, address);
        if (!is_unexplored(code, search, address) ||
            search->region->blocks.count >= REGION_MAX_BLOCKS ||
            search->insn_count >= REGION_MAX_INSNS)
            continue;
        struct block *block = decode_block(code, search, address);
        search->insn_count += block->length;
        for (unsigned i = 0; i < block->edge_count; i++) {
            const struct edge *edge = &block->edges[i];
            if (edge_is_call(edge))
                ARRAY_PUSH(search->pending, block_end(block));
            else if (!edge->indirect)
                ARRAY_PUSH(search->pending, edge->target);
        }
    }
}

static struct block *block_in_region(const struct code *code, const struct region *region,
                                     guest_addr start)
{
    struct block *block = code_block_holding(code, start);
    return block && block->region == region && block->start == start ? block : NULL;
}

static void link_region(struct code *code, struct search *search)
{
    struct region *region = search->region;
    search->pending.count = 0;
    ARRAY_EACH (each, region->blocks) {
        struct block *block = *each;
        for (unsigned i = 0; i < block->edge_count; i++) {
            struct edge *edge = &block->edges[i];
            edge->to = NULL;
            if (edge_is_call(edge)) {
                block->resume = block_in_region(code, region, block_end(block));
                ARRAY_PUSH(search->pending, block_end(block));
            } else if (!edge->indirect) {
                edge->to = block_in_region(code, region, edge->target);
            }
            if (!edge->indirect && !edge->to)
                ARRAY_PUSH(search->pending, edge->target);
        }
    }
    ARRAY_EACH (target, search->pending)
        if (mmu_moves_together(code->memory->mmu, search->entry, *target))
            require_entry(code, *target);
}

static void find_region(struct code *code, guest_addr entry)
{
    struct placement placement = placements_find(code->placements, entry);
    guest_addr own = entry - placement.bias;
    struct region *region = NEW(struct region);
    region->procedure = image_procedure_at(placement.image, own);
    region->bias = placement.bias;
    region->displacement = code_displacement(code, entry);
    region->space = code->memory->space;
    region->index = code->regions.count;
    ARRAY_PUSH(code->regions, region);

    struct search search = {
        .region = region,
        .entry = entry,
        .start = entry - MIN(entry - placement.start, own - region->procedure->start),
        .end = entry + MAX(1, MIN(placement.end - entry, region->procedure->end - own)),
    };
    ARRAY_PUSH(search.pending, entry);
    explore(code, &search);
    link_region(code, &search);
    ARRAY_CLEAR(search.pending);
}

struct block *code_reach(struct code *code, guest_addr address)
{
    require_entry(code, address);
    if (!code_block_holding(code, address))
        find_region(code, address);
    return code_block_holding(code, address);
}

/* Dropping. */

void code_drop(struct code *code, struct region *region)
{
    if (region->planned)
        code->listener->changing(code->listener, region);
    ARRAY_EACH (block, region->blocks) {
        code->listener->dropping(code->listener, *block);
        code_release_words(code, *block, 0);
    }
    struct region *moved = code->regions.items[--code->regions.count];
    code->regions.items[region->index] = moved;
    moved->index = region->index;
    free_region(region);
}
