/* The processor's segments and its TLB: from a virtual address to a physical one. */
#pragma once

#include "sim/board/cp0.h"
#include "sim/mmu.h"

#define KSEG0 0x80000000U
#define KSEG1 0xa0000000U
#define KSEG2 0xc0000000U
#define KSEG3 0xe0000000U
#define KSEG_BYTES 0x20000000U

enum { LOW_GLOBAL = 1 << 0, LOW_VALID = 1 << 1, LOW_DIRTY = 1 << 2 }; /* in EntryLo */

/* It maps a pair of pages. */
struct tlb_entry {
    uint32_t start, mask; /* the mask has the bits of an offset in the pair */
    uint32_t low[2];      /* as in EntryLo, without the global bit */
    uint8_t asid;
    bool global;
};

struct tlb {
    struct tlb_entry entries[CP0_TLB_ENTRIES];
    uint8_t eras[ENTRY_HI_ASID + 1]; /* as in `struct privilege` */
};

enum tlb_result { TLB_WRITABLE, TLB_CLEAN, TLB_INVALID, TLB_MISSING, TLB_FORBIDDEN };

struct tlb_answer {
    enum tlb_result result;
    uint32_t physical;
    bool is_mapped, is_global; /* by an entry */
    bool is_cached;            /* kseg0 always is */
};

static inline bool tlb_entry_is_same(const struct tlb_entry *a, const struct tlb_entry *b)
{
    return a->start == b->start && a->mask == b->mask && a->low[0] == b->low[0] &&
           a->low[1] == b->low[1] && a->asid == b->asid && a->global == b->global;
}

/* The physical address of its even or its odd page. */
uint32_t tlb_frame_of(const struct tlb_entry *entry, unsigned odd);

/* Every entry is at an address of its own, in a segment that is not mapped. */
void tlb_reset(struct tlb *tlb);
/* For one from a file. */
bool tlb_entry_is_possible(const struct tlb_entry *entry);
/* In kernel mode. */
struct tlb_answer tlb_look_up(const struct tlb *tlb, uint8_t asid, bool at_error_level,
                              uint32_t address);
/* Sets `physical` if the result is one of the first two. */
enum tlb_result tlb_translate(const struct tlb *tlb, const struct cp0 *cp0, uint32_t address,
                              uint32_t *physical);

void tlb_probe(const struct tlb *tlb, struct cp0 *cp0);
/* These tell `mmu` what has moved. */
void tlb_read(const struct tlb *tlb, struct cp0 *cp0, struct mmu *mmu);
void tlb_write(struct tlb *tlb, const struct cp0 *cp0, unsigned index, struct mmu *mmu);
void tlb_set_entry_hi(const struct tlb *tlb, struct cp0 *cp0, uint32_t value, struct mmu *mmu);
/* Has it forget every page that leads to this physical one. */
void tlb_forget_aliases(const struct tlb *tlb, uint32_t frame, struct mmu *mmu);
