#include "sim/board/tlb.h"

enum {
    LOW_CACHING = 7 << 3,
    LOW_UNCACHED = 2 << 3,
    LOW_ACCELERATED = 7 << 3, /* uncached too */
    LOW_FRAME_SHIFT = 6,
    SMALLEST_PAIR = 2 * MMU_PAGE_BYTES,
};

void tlb_reset(struct tlb *tlb)
{
    for (unsigned i = 0; i < CP0_TLB_ENTRIES; i++)
        tlb->entries[i] =
            (struct tlb_entry){.start = KSEG1 + i * SMALLEST_PAIR, .mask = SMALLEST_PAIR - 1};
}

bool tlb_entry_is_possible(const struct tlb_entry *entry)
{
    return entry->mask >= SMALLEST_PAIR - 1 && !(entry->mask & (entry->mask + 1)) &&
           !(entry->start & entry->mask);
}

static uint8_t asid_of(const struct cp0 *cp0)
{
    return cp0->regs[CP0_ENTRY_HI] & ENTRY_HI_ASID;
}

static uint32_t page_bytes(const struct tlb_entry *entry)
{
    return entry->mask / 2 + 1;
}

uint32_t tlb_frame_of(const struct tlb_entry *entry, unsigned odd)
{
    return entry->low[odd] >> LOW_FRAME_SHIFT << MMU_PAGE_BITS & -page_bytes(entry);
}

static bool is_unmapped(uint32_t address)
{
    return address >= KSEG0 && address < KSEG2;
}

/* Of two entries that match, the first counts. */
static const struct tlb_entry *find(const struct tlb *tlb, uint32_t address, uint8_t asid)
{
    for (const struct tlb_entry *entry = tlb->entries; entry < tlb->entries + CP0_TLB_ENTRIES;
         entry++)
        if ((address & ~entry->mask) == entry->start && (entry->global || entry->asid == asid))
            return entry;
    return NULL;
}

static bool is_allowed(enum cp0_mode mode, uint32_t address)
{
    return address < KSEG0 || mode == MODE_KERNEL ||
           (mode == MODE_SUPERVISOR && address >= KSEG2 && address < KSEG3);
}

struct tlb_answer tlb_look_up(const struct tlb *tlb, uint8_t asid, bool at_error_level,
                              uint32_t address)
{
    if (is_unmapped(address))
        return (struct tlb_answer){TLB_WRITABLE, address % KSEG_BYTES,
                                   .is_cached = address < KSEG1};
    if (address < KSEG0 && at_error_level)
        return (struct tlb_answer){TLB_WRITABLE, .physical = address};
    const struct tlb_entry *entry = find(tlb, address, asid);
    if (!entry)
        return (struct tlb_answer){.result = TLB_MISSING};
    unsigned odd = (address & page_bytes(entry)) != 0;
    uint32_t low = entry->low[odd], caching = low & LOW_CACHING;
    if (!(low & LOW_VALID))
        return (struct tlb_answer){.result = TLB_INVALID};
    return (struct tlb_answer){low & LOW_DIRTY ? TLB_WRITABLE : TLB_CLEAN,
                               tlb_frame_of(entry, odd) | (address & (page_bytes(entry) - 1)),
                               .is_mapped = true, .is_global = entry->global,
                               .is_cached = caching != LOW_UNCACHED && caching != LOW_ACCELERATED};
}

enum tlb_result tlb_translate(const struct tlb *tlb, const struct cp0 *cp0, uint32_t address,
                              uint32_t *physical)
{
    if (!is_allowed(cp0_mode(cp0), address))
        return TLB_FORBIDDEN;
    struct tlb_answer answer =
        tlb_look_up(tlb, asid_of(cp0), cp0->regs[CP0_STATUS] & STATUS_ERL, address);
    *physical = answer.physical;
    return answer.result;
}

void tlb_probe(const struct tlb *tlb, struct cp0 *cp0)
{
    const struct tlb_entry *entry = find(tlb, cp0->regs[CP0_ENTRY_HI], asid_of(cp0));
    uint32_t *index = &cp0->regs[CP0_INDEX];
    *index = entry ? (uint32_t)(entry - tlb->entries) : *index | INDEX_NOT_FOUND;
}

static void forget_entry(const struct tlb_entry *entry, struct mmu *mmu)
{
    if (!is_unmapped(entry->start))
        mmu_forget(mmu, entry->start, (uint64_t)entry->mask + 1);
}

/* An entry of the new address space may hide a global one. */
void tlb_set_entry_hi(const struct tlb *tlb, struct cp0 *cp0, uint32_t value, struct mmu *mmu)
{
    uint8_t old = asid_of(cp0);
    cp0_write(cp0, CP0_ENTRY_HI, value, 0);
    for (unsigned i = 0; i < CP0_TLB_ENTRIES && asid_of(cp0) != old; i++) {
        const struct tlb_entry *entry = &tlb->entries[i];
        if (!entry->global && (entry->asid == old || entry->asid == asid_of(cp0)))
            forget_entry(entry, mmu);
    }
}

void tlb_read(const struct tlb *tlb, struct cp0 *cp0, struct mmu *mmu)
{
    const struct tlb_entry *entry = &tlb->entries[cp0->regs[CP0_INDEX] % CP0_TLB_ENTRIES];
    cp0->regs[CP0_PAGE_MASK] = entry->mask & ENTRY_HI_PAGES;
    cp0->regs[CP0_ENTRY_LO0] = entry->low[0] | entry->global;
    cp0->regs[CP0_ENTRY_LO1] = entry->low[1] | entry->global;
    tlb_set_entry_hi(tlb, cp0, entry->start | entry->asid, mmu);
}

static bool is_private(const struct tlb_entry *entry)
{
    return !entry->global && !is_unmapped(entry->start) &&
           (entry->low[0] | entry->low[1]) & LOW_VALID;
}

/* An entry of this ASID has been wiped. A kernel that empties the TLB may reuse any. */
static void advance_eras(struct tlb *tlb, uint8_t asid)
{
    bool is_empty = true;
    for (unsigned i = 0; i < CP0_TLB_ENTRIES; i++) {
        if (is_private(&tlb->entries[i]) && tlb->entries[i].asid == asid)
            return;
        is_empty &= !is_private(&tlb->entries[i]);
    }
    for (unsigned each = 0; each <= ENTRY_HI_ASID; each++)
        tlb->eras[each] += is_empty || each == asid;
}

void tlb_write(struct tlb *tlb, const struct cp0 *cp0, unsigned index, struct mmu *mmu)
{
    const uint32_t *regs = cp0->regs;
    struct tlb_entry *entry = &tlb->entries[index % CP0_TLB_ENTRIES];
    struct tlb_entry old = *entry;
    if (entry->global || entry->asid == asid_of(cp0))
        forget_entry(entry, mmu);
    /* A mask with gaps is undefined. Here it is filled in. */
    uint32_t mask = UINT32_MAX >> __builtin_clz(regs[CP0_PAGE_MASK] | (SMALLEST_PAIR - 1));
    *entry = (struct tlb_entry){
        .start = regs[CP0_ENTRY_HI] & ~mask,
        .mask = mask,
        .low = {regs[CP0_ENTRY_LO0] & ~(uint32_t)LOW_GLOBAL,
                regs[CP0_ENTRY_LO1] & ~(uint32_t)LOW_GLOBAL},
        .asid = asid_of(cp0),
        .global = regs[CP0_ENTRY_LO0] & regs[CP0_ENTRY_LO1] & LOW_GLOBAL,
    };
    forget_entry(entry, mmu);
    if (is_private(&old) && !is_private(entry))
        advance_eras(tlb, old.asid);
}

void tlb_forget_aliases(const struct tlb *tlb, uint32_t frame, struct mmu *mmu)
{
    if (frame < KSEG0) /* as it is reached at the error level */
        mmu_forget(mmu, frame, MMU_PAGE_BYTES);
    if (frame < KSEG_BYTES) {
        mmu_forget(mmu, KSEG0 + frame, MMU_PAGE_BYTES);
        mmu_forget(mmu, KSEG1 + frame, MMU_PAGE_BYTES);
    }
    for (unsigned i = 0; i < CP0_TLB_ENTRIES; i++) {
        const struct tlb_entry *entry = &tlb->entries[i];
        for (unsigned odd = 0; odd <= 1; odd++) {
            uint32_t offset = frame - tlb_frame_of(entry, odd);
            if (offset < page_bytes(entry))
                mmu_forget(mmu, entry->start + odd * page_bytes(entry) + offset, MMU_PAGE_BYTES);
        }
    }
}
