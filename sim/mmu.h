/* Address translation in front of a `struct memory`, for a guest that has its own page tables.
 * A board says where each page is; this remembers the answers until the board takes them back. */
#pragma once

#include "sim/cpu.h"
#include "sim/privilege.h"

enum {
    MMU_PAGE_BITS = 12,
    MMU_PAGE_BYTES = 1 << MMU_PAGE_BITS,
    MMU_PAGES = 1 << (32 - MMU_PAGE_BITS),
    MMU_MODES = 3, /* each has its own view of the addresses */
};

/* Where a page lies in the memory, plus MEMORY_READ and perhaps MEMORY_WRITE. What can be read can
 * be run. It is 0 for a page that is not mapped to memory. */
typedef uint32_t mmu_entry;

/* An access that found no memory. A store changes the bits of `mask`. */
struct mmu_access {
    guest_addr address;
    unsigned size;
    bool is_store;
    uint64_t value, mask;
};

struct mmu {
    /* The board's part. */
    mmu_entry (*look_up)(struct mmu *self, guest_addr page);            /* in the present mode */
    bool (*access_device)(struct mmu *self, struct mmu_access *access); /* false if it faults */
    /* Calls mmu_forget for every page that may lead to this page of the memory. */
    void (*forget_aliases)(struct mmu *self, guest_addr frame);
    /* Runs the INSN_PRIVILEGED at `pc` within an engine, if it needs no exact time and leaves the
     * mode, the rights, the alarm and the place of the running code as they are. Such a one uses
     * only the general register of its `rt` field. Returns false to have it stepped. */
    bool (*execute_quietly)(struct mmu *self, struct cpu *cpu, const struct insn *insn,
                            guest_addr pc);
    /* Control has come to code that is not decoded yet. The board may place images. */
    void (*meet_code)(struct mmu *self, guest_addr pc);
    struct privilege (*privilege)(struct mmu *self);
    /* These addresses never change their places, and the modes that may use one may use all. */
    guest_addr fixed_start, fixed_end;
    unsigned mode;
    unsigned rights; /* enum insn_right */

    /* The machine's part. */
    bool reaches_devices; /* only while the machine steps, when the time is exact */
    void (*forgotten)(void *context, guest_addr page);
    void *context;
    /* Nothing is executed quietly, so an observer can translate addresses as it drains its log. */
    bool stays_while_running;
    unsigned
        remap_listeners; /* while there are any, nothing that moves a page is executed quietly */

    mmu_entry known[MMU_MODES][MMU_PAGES]; /* 0 until looked up */
};

/* These pages may have moved. */
void mmu_forget(struct mmu *mmu, guest_addr start, uint64_t size);

/* As memory_load and memory_store, but a misaligned access faults. */
enum fault_kind mmu_load(const struct memory *memory, guest_addr address, unsigned size,
                         uint64_t *value);
enum fault_kind mmu_store(struct memory *memory, guest_addr address, unsigned size, uint64_t value,
                          uint64_t mask);

/* As the functions of memory.h with these names, for a debugger: through the MMU if there is one,
 * as the present mode sees the addresses, and never to a device. */
bool mmu_peek(const struct memory *memory, guest_addr start, void *data, uint64_t size);
bool mmu_poke(struct memory *memory, guest_addr start, const void *data, uint64_t size);
/* Where these addresses lie in the memory; false unless that is in one piece. Without an MMU they
 * need not be mapped. */
bool mmu_find_range(const struct memory *memory, guest_addr start, uint64_t size,
                    guest_addr *place);
unsigned mmu_flags_at(const struct memory *memory, guest_addr address);
/* NULL also if the bytes do not lie together in the memory. */
const uint8_t *mmu_view(const struct memory *memory, guest_addr start, uint64_t size);

static inline mmu_entry mmu_entry_at(struct mmu *mmu, guest_addr address)
{
    mmu_entry *entry = &mmu->known[mmu->mode][(uint32_t)address >> MMU_PAGE_BITS];
    if (!*entry)
        *entry = mmu->look_up(mmu, (uint32_t)address & -MMU_PAGE_BYTES);
    return *entry;
}

static inline guest_addr mmu_place(mmu_entry entry, guest_addr address)
{
    return (entry & -MMU_PAGE_BYTES) | (address & (MMU_PAGE_BYTES - 1));
}

/* Where `address` lies in the memory now, whether or not that has an MMU. Returns the flags that
 * hold through this address, which are 0 if it leads to no memory. */
static inline unsigned mmu_translate(const struct memory *memory, guest_addr address,
                                     guest_addr *place)
{
    *place = address;
    if (!memory->mmu)
        return memory_all_flags_at(memory, address);
    mmu_entry entry = mmu_entry_at(memory->mmu, address);
    *place = mmu_place(entry, address);
    return entry ? memory_all_flags_at(memory, *place) & (entry | ~(unsigned)MEMORY_WRITE) : 0;
}

/* Reads an instruction, which no watch sees. */
static inline bool mmu_fetch(const struct memory *memory, guest_addr address, uint32_t *word)
{
    guest_addr place;
    if (address % INSN_BYTES || !mmu_translate(memory, address, &place))
        return false;
    *word = (uint32_t)memory_glance(memory, place, INSN_BYTES);
    return true;
}

static inline bool mmu_is_fixed(const struct mmu *mmu, guest_addr address)
{
    return address >= mmu->fixed_start && address < mmu->fixed_end;
}

/* Whether code that runs at `from` can go on at `to` without asking where that lies now. */
static inline bool mmu_moves_together(const struct mmu *mmu, guest_addr from, guest_addr to)
{
    return !mmu || (from ^ to) < MMU_PAGE_BYTES ||
           (mmu_is_fixed(mmu, from) && mmu_is_fixed(mmu, to));
}
