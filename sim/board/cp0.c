#include "sim/board/cp0.h"

#define CONFIG_MORE 0x80000000U /* the next Config register exists */

enum {
    LAST_ENTRY = CP0_TLB_ENTRIES - 1,
    CONFIG_BIG_ENDIAN = 1 << 15,
    CONFIG_RELEASE_2_WITH_TLB = 1 << 10 | 1 << 7,
    CONFIG_UNCACHED = 2,
    CACHE_SHAPE = 1 << 6 | 4 << 3 | 3, /* 128 sets, lines of 32 bytes, 4 ways */
    CONFIG1_FPU = 1,
    CONFIG3_VECTORS = 1 << 5,
    CONFIG3_USER_LOCAL = 1 << 13,
};

static const struct {
    uint32_t at_reset, writable;
} registers[CP0_REGISTERS] = {
    [CP0_INDEX] = {0, LAST_ENTRY},
    [CP0_RANDOM] = {LAST_ENTRY, 0},
    [CP0_ENTRY_LO0] = {0, 0x03ffffff},
    [CP0_ENTRY_LO1] = {0, 0x03ffffff},
    [CP0_CONTEXT] = {0, 0xff800000},
    [CP0_PAGE_MASK] = {0, 0x1fffe000},
    [CP0_WIRED] = {0, LAST_ENTRY},
    [CP0_HWR_ENA] = {0, 0x2000000f},
    [CP0_COUNT] = {0, UINT32_MAX},
    [CP0_ENTRY_HI] = {0, ENTRY_HI_PAGES | ENTRY_HI_ASID},
    [CP0_COMPARE] = {0, UINT32_MAX},
    [CP0_STATUS] = {STATUS_BEV | STATUS_ERL, 0x3c40ff1f},
    [CP0_INT_CTL] = {(uint32_t)LINE_TIMER << 29, INT_CTL_SPACING},
    [CP0_CAUSE] = {0, CAUSE_DC | CAUSE_IV | 3 << CAUSE_LINE_SHIFT},
    [CP0_EPC] = {0, UINT32_MAX},
    [CP0_PRID] = {0x00019300, 0},
    [CP0_EBASE] = {0x80000000, 0x3ffff000},
    [CP0_CONFIG] = {CONFIG_MORE | CONFIG_RELEASE_2_WITH_TLB | CONFIG_UNCACHED, 7},
    [CP0_CONFIG1] = {CONFIG_MORE | LAST_ENTRY << 25 | CACHE_SHAPE << 16 | CACHE_SHAPE << 7 |
                         CONFIG1_FPU,
                     0},
    [CP0_CONFIG2] = {CONFIG_MORE, 0},
    [CP0_CONFIG3] = {CONFIG3_VECTORS | CONFIG3_USER_LOCAL, 0},
    [CP0_ERR_CTL] = {0, 0x30000000},
    [CP0_ITAG_LO] = {0, UINT32_MAX},
    [CP0_DTAG_LO] = {0, UINT32_MAX},
    [CP0_ERROR_EPC] = {0, UINT32_MAX},
    [CP0_DESAVE] = {0, UINT32_MAX},
};

static const uint64_t COUNT_PERIOD = (uint64_t)CP0_CYCLES_PER_COUNT << 32;

static bool is_counting(const struct cp0 *cp0)
{
    return !(cp0->regs[CP0_CAUSE] & CAUSE_DC);
}

static void update_count(struct cp0 *cp0, uint64_t now)
{
    uint64_t ticks = (now - cp0->count_set) / CP0_CYCLES_PER_COUNT;
    cp0->count_set += ticks * CP0_CYCLES_PER_COUNT;
    if (is_counting(cp0))
        cp0->regs[CP0_COUNT] += (uint32_t)ticks;
}

static void set_timer(struct cp0 *cp0)
{
    uint64_t ticks = cp0->regs[CP0_COMPARE] - cp0->regs[CP0_COUNT];
    uint64_t wait = ticks ? ticks * CP0_CYCLES_PER_COUNT : COUNT_PERIOD;
    cp0->timer_due = is_counting(cp0) ? cp0->count_set + wait : BOARD_NEVER;
}

void cp0_reset(struct cp0 *cp0, bool big_endian)
{
    *cp0 = (struct cp0){0};
    for (unsigned i = 0; i < CP0_REGISTERS; i++)
        cp0->regs[i] = registers[i].at_reset;
    if (big_endian)
        cp0->regs[CP0_CONFIG] |= CONFIG_BIG_ENDIAN;
    set_timer(cp0);
}

/* Random steps with each use and not with time, so that no loop can fall in step with it and evict
 * the entry that it needs for ever. */
uint32_t cp0_read(struct cp0 *cp0, unsigned number, uint64_t now)
{
    if (number == CP0_COUNT)
        update_count(cp0, now);
    uint32_t value = cp0->regs[number];
    if (number == CP0_RANDOM)
        cp0->regs[number] = value > cp0->regs[CP0_WIRED] ? value - 1 : LAST_ENTRY;
    return value;
}

void cp0_write(struct cp0 *cp0, unsigned number, uint32_t value, uint64_t now)
{
    bool affects_timer = number == CP0_COUNT || number == CP0_COMPARE ||
                         (number == CP0_CAUSE && (value ^ cp0->regs[number]) & CAUSE_DC);
    if (affects_timer)
        update_count(cp0, now);
    uint32_t writable = registers[number].writable;
    cp0->regs[number] = (cp0->regs[number] & ~writable) | (value & writable);
    if (affects_timer)
        set_timer(cp0);
    if (number == CP0_WIRED)
        cp0->regs[CP0_RANDOM] = LAST_ENTRY;
    if (number == CP0_COMPARE) {
        cp0->regs[CP0_CAUSE] &= ~(uint32_t)CAUSE_TI;
        cp0_set_line(cp0, LINE_TIMER, false);
    }
}

void cp0_run_timer(struct cp0 *cp0, uint64_t now)
{
    for (; cp0->timer_due <= now; cp0->timer_due += COUNT_PERIOD) {
        cp0->regs[CP0_CAUSE] |= CAUSE_TI;
        cp0_set_line(cp0, LINE_TIMER, true);
    }
}

void cp0_set_line(struct cp0 *cp0, enum cp0_line line, bool raised)
{
    uint32_t bit = 1U << (CAUSE_LINE_SHIFT + line);
    cp0->regs[CP0_CAUSE] = (cp0->regs[CP0_CAUSE] & ~bit) | (raised ? bit : 0);
}
