#include "sim/code_words.h"

#include "sim/mmu.h"

struct code_page {
    struct code_page *alias; /* the same page of the memory, at another address */
    guest_addr displacement;
    size_t insn_count;      /* delay slots too */
    struct block *owners[]; /* by word; a delay slot has none, unless it is also jumped to */
};

enum fault_kind code_check_fetch(const struct code *code, guest_addr address)
{
    guest_addr place;
    unsigned flags = mmu_translate(code->memory, address, &place);
    if (address % INSN_BYTES)
        return FAULT_MISALIGNED;
    if (flags & MEMORY_EXEC)
        return FAULT_NONE;
    return flags & MEMORY_MAPPED ? FAULT_PROTECTED : FAULT_UNMAPPED;
}

guest_addr code_displacement(const struct code *code, guest_addr address)
{
    guest_addr place;
    mmu_translate(code->memory, address, &place);
    return place - address;
}

/* Looking up. */

static struct code_page *first_page_at(const struct code *code, guest_addr place)
{
    return map_get(&code->pages, place >> code->memory->page_bits, 0);
}

static struct code_page *page_at(const struct code *code, guest_addr place, guest_addr displacement)
{
    struct code_page *page = first_page_at(code, place);
    while (page && page->displacement != displacement)
        page = page->alias;
    return page;
}

static struct block **owner_in(const struct code *code, struct code_page *page, guest_addr place)
{
    return &page->owners[(place & (memory_page_size(code->memory) - 1)) / INSN_BYTES];
}

static struct block *owner_at(const struct code *code, guest_addr place, guest_addr displacement)
{
    struct code_page *page = page_at(code, place, displacement);
    return page && place % INSN_BYTES == 0 ? *owner_in(code, page, place) : NULL;
}

struct block *code_block_holding(const struct code *code, guest_addr address)
{
    struct mmu *mmu = code->memory->mmu;
    if (!mmu)
        return owner_at(code, address, 0);
    mmu_entry entry = mmu_entry_at(mmu, address);
    guest_addr place = mmu_place(entry, address);
    return entry ? owner_at(code, place, place - address) : NULL;
}

static bool is_slot(const struct block *block, unsigned index)
{
    return block->branch && &block->insns[index] > block->branch;
}

static struct block *if_slot_is_at(struct block *block, guest_addr address)
{
    return block && block_end(block) == address + INSN_BYTES && is_slot(block, block->length - 1)
               ? block
               : NULL;
}

struct block *code_block_with_slot(const struct code *code, guest_addr address)
{
    return if_slot_is_at(code_block_holding(code, address - INSN_BYTES), address);
}

struct block *code_entry_at(const struct code *code, guest_addr address)
{
    struct block *block = code_block_holding(code, address);
    return block && block->entry && block->start == address ? block : NULL;
}

static struct block *any_block_at(const struct code *code, guest_addr place)
{
    for (struct code_page *page = first_page_at(code, place); page; page = page->alias) {
        struct block *block = *owner_in(code, page, place);
        if (!block)
            block = if_slot_is_at(owner_at(code, place - INSN_BYTES, page->displacement),
                                  place - page->displacement);
        if (block)
            return block;
    }
    return NULL;
}

struct region *code_next_region(const struct code *code, guest_addr *start, guest_addr end)
{
    guest_addr page_size = memory_page_size(code->memory);
    for (*start -= *start % INSN_BYTES; *start < end; *start += INSN_BYTES) {
        if (!(memory_flags_at(code->memory, *start) & MEMORY_CODE)) {
            *start |= page_size - INSN_BYTES;
            continue;
        }
        struct block *block = any_block_at(code, *start);
        if (block)
            return block->region;
    }
    return NULL;
}

size_t code_alias_count(const struct code *code, guest_addr place)
{
    size_t count = 0;
    for (const struct code_page *page = first_page_at(code, place); page; page = page->alias)
        count++;
    return count;
}

/* Claiming and releasing. */

static struct code_page *claim_page(struct code *code, guest_addr place, guest_addr displacement)
{
    struct code_page *page = page_at(code, place, displacement);
    if (page)
        return page;
    struct memory *memory = code->memory;
    guest_addr number = place >> memory->page_bits;
    page = alloc_zeroed(1, sizeof *page + memory_page_size(memory) / INSN_BYTES * sizeof(void *));
    page->alias = first_page_at(code, place);
    page->displacement = displacement;
    map_put(&code->pages, number, 0, page);
    if (place < memory->size) {
        memory->pages[number] |= MEMORY_CODE;
        code->listener->page_marked(code->listener, number << memory->page_bits);
    }
    return page;
}

static void release_page(struct code *code, guest_addr place, struct code_page *page)
{
    guest_addr number = place >> code->memory->page_bits;
    struct code_page *first = first_page_at(code, place), **link = &first;
    while (*link != page)
        link = &(*link)->alias;
    *link = page->alias;
    free(page);
    map_put(&code->pages, number, 0, first);
    uint64_t offset; /* another mapping of a shared page may still hold code */
    if (!first && place < code->memory->size && !memory_segment_at(code->memory, place, &offset))
        code->memory->pages[number] &= ~MEMORY_CODE;
}

static unsigned claimed_length(const struct block *block)
{
    return block->length - block_has_distant_slot(block);
}

void code_claim_words(struct code *code, struct block *block)
{
    guest_addr displacement = block->region->displacement;
    struct code_page *page = NULL;
    for (unsigned i = 0; i < claimed_length(block); i++) {
        guest_addr place = block_address(block, i) + displacement;
        if (!page || place % memory_page_size(code->memory) == 0)
            page = claim_page(code, place, displacement);
        page->insn_count++;
        if (!is_slot(block, i))
            *owner_in(code, page, place) = block;
    }
}

void code_release_words(struct code *code, const struct block *block, unsigned first)
{
    guest_addr displacement = block->region->displacement;
    for (unsigned i = first; i < claimed_length(block); i++) {
        guest_addr place = block_address(block, i) + displacement;
        struct code_page *page = page_at(code, place, displacement);
        if (*owner_in(code, page, place) == block)
            *owner_in(code, page, place) = NULL;
        if (!--page->insn_count)
            release_page(code, place, page);
    }
}

void code_clear_words(struct code *code)
{
    MAP_EACH (slot, code->pages) {
        if (slot->key[0] < code->memory->size >> code->memory->page_bits)
            code->memory->pages[slot->key[0]] &= ~MEMORY_CODE;
        for (struct code_page *page = slot->pointer, *alias; page; page = alias) {
            alias = page->alias;
            free(page);
        }
    }
    map_clear(&code->pages);
}
