/* The registers of the GT-64120 system controller, which place its windows onto the PCI bus. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    GT_BYTES = 0x1000,
    GT_PCI_COMMAND = 0xc00,
    GT_INTERRUPT_CAUSE = 0xc18,
    GT_ACKNOWLEDGE = 0xc34,
    GT_CONFIG_ADDRESS = 0xcf8,
    GT_CONFIG_DATA = 0xcfc,
};

enum gt_window { GT_NO_WINDOW, GT_REGISTERS, GT_PCI_IO, GT_PCI_MEMORY };

struct gt64120 {
    uint32_t regs[GT_BYTES / sizeof(uint32_t)];
    bool has_moved; /* the guest has said where the registers are */
};

/* As the boot loader leaves it. */
void gt_reset(struct gt64120 *gt, bool big_endian);
uint32_t gt_read(const struct gt64120 *gt, unsigned offset);
void gt_write(struct gt64120 *gt, unsigned offset, uint32_t value);

/* Which window holds a physical address, and where in it. */
enum gt_window gt_decode(const struct gt64120 *gt, uint32_t physical, uint32_t *offset);
/* Whether configuration data to and from other devices has its bytes swapped. */
bool gt_swaps_config(const struct gt64120 *gt);
void gt_note_master_abort(struct gt64120 *gt);
