#include "sim/board/gt64120.h"

#include "sim/base/alloc.h"

/* A window has a register for its low address, and the next one for its high address. */
enum {
    CPU_CONFIGURATION = 0x000,
    IO_LOW = 0x048,
    MEMORY0_LOW = 0x058,
    REGISTERS_LOW = 0x068,
    MEMORY1_LOW = 0x080,
    HIGH = 8,
    IO_REMAP = 0x0f0,
    MEMORY0_REMAP = 0x0f8,
    MEMORY1_REMAP = 0x100,

    WINDOW_SHIFT = 21,
    HIGH_BITS = 0x7f, /* the bits above them are those of the low address */
    REGISTERS_AT_RESET = 0x14000000,
    CPU_LITTLE_ENDIAN = 1 << 12,
    COMMAND_NO_SWAPS = 0x00010001,
    CAUSE_MASTER_ABORT = 1 << 18,
};

static const struct window {
    unsigned low, remap;
    enum gt_window kind;
    uint32_t start, end; /* at boot */
} windows[] = {
    {IO_LOW, IO_REMAP, GT_PCI_IO, 0x18000000, 0x18200000},
    {MEMORY0_LOW, MEMORY0_REMAP, GT_PCI_MEMORY, 0x10000000, 0x18000000},
    {MEMORY1_LOW, MEMORY1_REMAP, GT_PCI_MEMORY, 0x18200000, 0x1be00000},
};

static const uint32_t REGISTERS_AT_BOOT = 0x1be00000;

uint32_t gt_read(const struct gt64120 *gt, unsigned offset)
{
    return gt->regs[offset / sizeof(uint32_t)];
}

static uint32_t *register_at(struct gt64120 *gt, unsigned offset)
{
    return &gt->regs[offset / sizeof(uint32_t)];
}

void gt_write(struct gt64120 *gt, unsigned offset, uint32_t value)
{
    if (offset == GT_INTERRUPT_CAUSE) /* a 0 clears its bit */
        value &= gt_read(gt, offset);
    *register_at(gt, offset) = value;
    gt->has_moved |= offset == REGISTERS_LOW;
    for (size_t i = 0; i < COUNT_OF(windows); i++)
        if (offset == windows[i].low)
            *register_at(gt, windows[i].remap) = value;
}

void gt_reset(struct gt64120 *gt, bool big_endian)
{
    *gt = (struct gt64120){0};
    for (const struct window *window = windows; window < windows + COUNT_OF(windows); window++) {
        gt_write(gt, window->low, window->start >> WINDOW_SHIFT);
        gt_write(gt, window->low + HIGH, (window->end - 1) >> WINDOW_SHIFT & HIGH_BITS);
    }
    *register_at(gt, IO_REMAP) = 0;
    *register_at(gt, REGISTERS_LOW) = REGISTERS_AT_BOOT >> WINDOW_SHIFT;
    *register_at(gt, CPU_CONFIGURATION) = big_endian ? 0 : CPU_LITTLE_ENDIAN;
    *register_at(gt, GT_PCI_COMMAND) = big_endian ? 0 : COMMAND_NO_SWAPS;
}

/* Firmware that starts from reset looks for the registers where the chip first has them, so they
 * answer there too until it has moved them. */
enum gt_window gt_decode(const struct gt64120 *gt, uint32_t physical, uint32_t *offset)
{
    *offset = physical % GT_BYTES;
    uint32_t page = physical - *offset;
    if (page == gt_read(gt, REGISTERS_LOW) << WINDOW_SHIFT ||
        (page == REGISTERS_AT_RESET && !gt->has_moved))
        return GT_REGISTERS;
    for (const struct window *window = windows; window < windows + COUNT_OF(windows); window++) {
        uint32_t low = gt_read(gt, window->low), part = physical >> WINDOW_SHIFT;
        uint32_t high = (low & ~HIGH_BITS) | (gt_read(gt, window->low + HIGH) & HIGH_BITS);
        *offset = physical - (low << WINDOW_SHIFT);
        if (part >= low && part <= high)
            return window->kind;
    }
    return GT_NO_WINDOW;
}

bool gt_swaps_config(const struct gt64120 *gt)
{
    return !(gt_read(gt, GT_PCI_COMMAND) & 1);
}

void gt_note_master_abort(struct gt64120 *gt)
{
    *register_at(gt, GT_INTERRUPT_CAUSE) |= CAUSE_MASTER_ABORT;
}
