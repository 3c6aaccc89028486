/* A guest's address space: one host reservation, with permissions kept per page. Every access is
 * checked here, in an engine's TLB or by the host, so no guest address reaches qsim's own memory.
 */
#pragma once

#include "isa/isa.h"
#include "sim/base/alloc.h"
#include "sim/segment.h"

enum memory_flag {
    MEMORY_READ = 1 << 0,
    MEMORY_WRITE = 1 << 1,
    MEMORY_EXEC = 1 << 2,
    MEMORY_PERMISSIONS = MEMORY_READ | MEMORY_WRITE | MEMORY_EXEC,
    MEMORY_MAPPED = 1 << 3,
    MEMORY_CODE = 1 << 4, /* holds decoded blocks, so a store to it must be noticed */
    MEMORY_CLEAN =
        1 << 5, /* is as the last checkpoint has it, so the first store must be noticed */
    MEMORY_WATCH_STORES = 1 << 6,
    MEMORY_WATCH_LOADS = 1 << 7,
    MEMORY_WATCHED = MEMORY_WATCH_STORES | MEMORY_WATCH_LOADS,
};

/* Whether an engine may use a page with these flags by itself, and not through this interface. */
static inline bool memory_flags_let_load(unsigned flags)
{
    return (flags & (MEMORY_READ | MEMORY_WATCH_LOADS)) == MEMORY_READ;
}

static inline bool memory_flags_let_store(unsigned flags)
{
    return (flags & (MEMORY_WRITE | MEMORY_CODE | MEMORY_CLEAN | MEMORY_WATCHED)) == MEMORY_WRITE;
}

/* A change made from outside the guest: by the loader, the kernel or the user. */
struct memory_change {
    enum memory_change_kind { MEMORY_MAP, MEMORY_UNMAP, MEMORY_PROTECT, MEMORY_POKE } kind;
    guest_addr start;
    uint64_t size;
    unsigned permissions; /* MEMORY_MAP, MEMORY_PROTECT */
    const uint8_t *data;  /* MEMORY_POKE */
    unsigned space;
    struct segment *segment; /* for a MEMORY_MAP by memory_share; else NULL */
    uint64_t offset;         /* in the segment */
};

struct memory_listener {
    void (*changed)(struct memory_listener *listener, const struct memory_change *change);
    /* The guest itself stored to a MEMORY_CODE page. */
    void (*code_stored)(struct memory_listener *listener, guest_addr start, uint64_t size);
    /* The guest itself is about to use a watched page. Returns whether it may. */
    bool (*watched)(struct memory_listener *listener, guest_addr start, uint64_t size, bool stores);
    /* These pages have been given flags that let an engine do less. */
    void (*restricted)(struct memory_listener *listener, guest_addr start, uint64_t size);
};

struct memory_range {
    guest_addr start, end;
    unsigned permissions;
};

struct memory_share {
    guest_addr start, end;
    struct segment *segment;
    uint64_t offset;
};

/* Nothing else lies this near either end of the addresses that a guest can form or use. */
enum { MEMORY_GUARD_BYTES = 1 << 17 };

struct memory {
    uint8_t *base; /* guest address 0 */
    guest_addr size;
    size_t reserved;
    unsigned page_bits;
    bool big_endian;
    uint8_t *pages;                    /* enum memory_flag, by page number */
    ARRAY(struct memory_range) ranges; /* what is mapped, in order, with equal neighbours merged */
    ARRAY(struct memory_share) shares; /* the parts of that which are not private, in order */
    unsigned space;                    /* its number in the machine */
    struct memory_listener *listener;  /* may be NULL */
    struct mmu *mmu;                   /* may be NULL; else the guest's addresses are its */
    struct guard *guard;               /* see memory_guard */
    struct tracker *tracker;           /* NULL until the first checkpoint */
    bool has_watches;
    bool in_engine; /* then using a watched page or storing to code faults, to be stepped */
};

struct memory *memory_create(const struct isa *isa, struct error *error);
void memory_destroy(struct memory *memory);

/* These take whole pages. They return false, and change nothing, for a range that is misaligned or
 * outside the space. Mapping replaces what was there with zeros. Protecting needs every page to be
 * mapped. A page with any permission is readable. */
bool memory_map(struct memory *memory, guest_addr start, uint64_t size, unsigned permissions);
bool memory_unmap(struct memory *memory, guest_addr start, uint64_t size);
bool memory_protect(struct memory *memory, guest_addr start, uint64_t size, unsigned permissions);

/* Maps part of a segment. A store through any mapping of it is seen at once through all. */
bool memory_share(struct memory *memory, guest_addr start, uint64_t size, unsigned permissions,
                  struct segment *segment, uint64_t offset);
/* Any of the above, or memory_poke. */
bool memory_apply(struct memory *memory, const struct memory_change *change);
/* The segment that is mapped at `address`, and the offset there; or NULL. */
struct segment *memory_segment_at(const struct memory *memory, guest_addr address,
                                  uint64_t *offset);

/* Gives the host's pages the guest's permissions, so that an engine may use `base` unchecked. That
 * holds until the next call of another function here. Returns false, with every page left
 * accessible, if the host allows no more mappings. */
bool memory_guard(struct memory *memory);

/* Gives pages MEMORY_CLEAN or MEMORY_WATCH flags, and takes them away. */
void memory_restrict(struct memory *memory, guest_addr start, uint64_t size, unsigned flags);
void memory_relax(struct memory *memory, guest_addr start, uint64_t size, unsigned flags);

bool memory_is_free(const struct memory *memory, guest_addr start, uint64_t size);
/* The highest start of `size` free bytes within [low, high), or 0 if there is none. */
guest_addr memory_find_free(const struct memory *memory, uint64_t size, guest_addr low,
                            guest_addr high);

/* Whether every byte lies in a page with all of these flags. */
bool memory_allows(const struct memory *memory, guest_addr start, uint64_t size, unsigned flags);
/* The bytes themselves, or NULL if they are not allowed. */
const uint8_t *memory_view(const struct memory *memory, guest_addr start, uint64_t size,
                           unsigned flags);

/* Access from outside the guest: all or nothing. Reading and writing respect permissions, as a
 * kernel does. Peeking and poking need only a mapping, as a debugger does. */
bool memory_read(const struct memory *memory, guest_addr start, void *data, uint64_t size);
bool memory_write(struct memory *memory, guest_addr start, const void *data, uint64_t size);
bool memory_peek(const struct memory *memory, guest_addr start, void *data, uint64_t size);
bool memory_poke(struct memory *memory, guest_addr start, const void *data, uint64_t size);

/* The guest's own access to 1 to 8 bytes, at any alignment, in its byte order. */
enum fault_kind memory_load(const struct memory *memory, guest_addr address, unsigned size,
                            uint64_t *value);
/* The same as a load, for a probe in a running engine: no watch sees it. 0 if it would fault. */
uint64_t memory_glance(const struct memory *memory, guest_addr address, unsigned size);
enum fault_kind memory_store(struct memory *memory, guest_addr address, unsigned size,
                             uint64_t value);

static inline uint64_t memory_page_size(const struct memory *memory)
{
    return (uint64_t)1 << memory->page_bits;
}

/* For memory_flags_let_load and memory_flags_let_store. */
static inline unsigned memory_all_flags_at(const struct memory *memory, guest_addr address)
{
    return address < memory->size ? memory->pages[address >> memory->page_bits] : 0;
}

/* Without those of checkpoints and watches, which must make no difference to the guest. */
static inline unsigned memory_flags_at(const struct memory *memory, guest_addr address)
{
    return memory_all_flags_at(memory, address) & ~(unsigned)(MEMORY_CLEAN | MEMORY_WATCHED);
}
