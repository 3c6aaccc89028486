/* The registers of a 24Kf's coprocessor 0, with its timer and interrupt lines. */
#pragma once

#include <stdbool.h>

#include "sim/board/cycles.h"

#define CP0_NUMBER(reg, select) ((reg)*8 + (select))

enum cp0_register {
    CP0_INDEX = CP0_NUMBER(0, 0),
    CP0_RANDOM = CP0_NUMBER(1, 0),
    CP0_ENTRY_LO0 = CP0_NUMBER(2, 0),
    CP0_ENTRY_LO1 = CP0_NUMBER(3, 0),
    CP0_CONTEXT = CP0_NUMBER(4, 0),
    CP0_USER_LOCAL = CP0_NUMBER(4, 2), /* `struct cpu` holds it */
    CP0_PAGE_MASK = CP0_NUMBER(5, 0),
    CP0_WIRED = CP0_NUMBER(6, 0),
    CP0_HWR_ENA = CP0_NUMBER(7, 0),
    CP0_BAD_VADDR = CP0_NUMBER(8, 0),
    CP0_COUNT = CP0_NUMBER(9, 0),
    CP0_ENTRY_HI = CP0_NUMBER(10, 0),
    CP0_COMPARE = CP0_NUMBER(11, 0),
    CP0_STATUS = CP0_NUMBER(12, 0),
    CP0_INT_CTL = CP0_NUMBER(12, 1),
    CP0_CAUSE = CP0_NUMBER(13, 0),
    CP0_EPC = CP0_NUMBER(14, 0),
    CP0_PRID = CP0_NUMBER(15, 0),
    CP0_EBASE = CP0_NUMBER(15, 1),
    CP0_CONFIG = CP0_NUMBER(16, 0),
    CP0_CONFIG1 = CP0_NUMBER(16, 1),
    CP0_CONFIG2 = CP0_NUMBER(16, 2),
    CP0_CONFIG3 = CP0_NUMBER(16, 3),
    CP0_ERR_CTL = CP0_NUMBER(26, 0),
    CP0_ITAG_LO = CP0_NUMBER(28, 0),
    CP0_DTAG_LO = CP0_NUMBER(28, 2),
    CP0_ERROR_EPC = CP0_NUMBER(30, 0),
    CP0_DESAVE = CP0_NUMBER(31, 0),
    CP0_REGISTERS = CP0_NUMBER(32, 0),
};

enum {
    STATUS_IE = 1 << 0,
    STATUS_EXL = 1 << 1,
    STATUS_ERL = 1 << 2,
    STATUS_MODE_SHIFT = 3,
    STATUS_BEV = 1 << 22,
    STATUS_FR = 1 << 26,
    STATUS_CU0 = 1 << 28, /* and the next three bits are for the other coprocessors */
    STATUS_CU1 = 1 << 29,

    CAUSE_CODE_SHIFT = 2,
    CAUSE_CODE = 31 << CAUSE_CODE_SHIFT,
    CAUSE_LINE_SHIFT = 8, /* in Status too */
    CAUSE_IV = 1 << 23,
    CAUSE_DC = 1 << 27,
    CAUSE_CE_SHIFT = 28,
    CAUSE_CE = 3 << CAUSE_CE_SHIFT,
    CAUSE_TI = 1 << 30,

    INT_CTL_SPACING = 0x3e0, /* as it stands, the bytes between vectors */
    CONTEXT_PAGE = 0x007ffff0,
    CONTEXT_PAGE_SHIFT = 9, /* from an address */
    ENTRY_HI_ASID = 0xff,

    CP0_TLB_ENTRIES = 64,
    CP0_CYCLES_PER_COUNT = 2,
    CP0_CACHE_LINE_BYTES = 32,
};

#define CAUSE_BD 0x80000000U
#define INDEX_NOT_FOUND 0x80000000U
#define ENTRY_HI_PAGES 0xffffe000U

enum cp0_mode { MODE_KERNEL, MODE_SUPERVISOR, MODE_USER };

/* As the Malta wires them. Lines 0 and 1 are the software's. */
enum cp0_line { LINE_8259 = 2, LINE_BOARD_UART = 4, LINE_TIMER = 7 };

struct cp0 {
    uint32_t regs[CP0_REGISTERS]; /* Count holds its value at `count_set` */
    uint64_t count_set;
    uint64_t timer_due; /* when Count next reaches Compare */
};

void cp0_reset(struct cp0 *cp0, bool big_endian);
/* A register that a 24Kf lacks reads as 0. Each read of Random moves it on. */
uint32_t cp0_read(struct cp0 *cp0, unsigned number, uint64_t now);
void cp0_write(struct cp0 *cp0, unsigned number, uint32_t value, uint64_t now);

void cp0_run_timer(struct cp0 *cp0, uint64_t now);
void cp0_set_line(struct cp0 *cp0, enum cp0_line line, bool raised);

static inline enum cp0_mode cp0_mode_of(uint32_t status)
{
    uint32_t mode = status >> STATUS_MODE_SHIFT & 3;
    return status & (STATUS_EXL | STATUS_ERL) ? MODE_KERNEL : mode > MODE_USER ? MODE_USER : mode;
}

static inline enum cp0_mode cp0_mode(const struct cp0 *cp0)
{
    return cp0_mode_of(cp0->regs[CP0_STATUS]);
}

static inline bool cp0_can_use(const struct cp0 *cp0, int coprocessor)
{
    return cp0->regs[CP0_STATUS] & (uint32_t)STATUS_CU0 << coprocessor ||
           (coprocessor == 0 && cp0_mode(cp0) == MODE_KERNEL);
}

/* A bit for each line. */
static inline unsigned cp0_unmasked_lines(const struct cp0 *cp0)
{
    return (uint8_t)(cp0->regs[CP0_STATUS] >> CAUSE_LINE_SHIFT);
}

static inline unsigned cp0_pending_lines(const struct cp0 *cp0)
{
    return cp0->regs[CP0_CAUSE] >> CAUSE_LINE_SHIFT & cp0_unmasked_lines(cp0);
}

/* Whether it would with this Status. */
static inline bool cp0_takes_interrupt_with(const struct cp0 *cp0, uint32_t status)
{
    return (status & (STATUS_IE | STATUS_EXL | STATUS_ERL)) == STATUS_IE &&
           (uint8_t)((status & cp0->regs[CP0_CAUSE]) >> CAUSE_LINE_SHIFT);
}

static inline bool cp0_takes_interrupt(const struct cp0 *cp0)
{
    return cp0_takes_interrupt_with(cp0, cp0->regs[CP0_STATUS]);
}
