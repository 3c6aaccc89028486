/* The I/O ports, which the PIIX4 decodes, and its own: reset and power-off. */
#include "sim/board/malta.h"

enum {
    RESET_PROCESSOR = 1 << 2,

    POWER_BASE_WORD = 0x40 / sizeof(uint32_t), /* in the configuration space */
    POWER_ENABLE_WORD = 0x80 / sizeof(uint32_t),
    POWER_BASE_AT_BOOT = 0x1000,
    POWER_STATUS_PORTS = 2,
    POWER_CONTROL_HIGH = 5,
    POWER_SUSPEND = 0x3c, /* the enable bit and the kind */
    POWER_SUSPEND_TO_OFF = 0x20,
};

struct port_access {
    unsigned unit, offset;
    bool is_store;
    uint8_t value;
};

void ports_access_uart(struct board *board, enum board_uart which, unsigned number, bool is_store,
                       uint8_t *value)
{
    struct uart *uart = &board->state.uarts[which];
    if (!is_store) {
        *value = uart_read(uart, number);
    } else if (uart_write(uart, number, *value)) {
        if (!board->log)
            board->output_error =
                console_write(&board->console, *value, machine_meter(board->machine));
        /* The line falls while the byte is sent, so that its end is an edge. */
        if (which != UART_ON_BOARD)
            pic_set_line(&board->state.pic, which == UART_CONSOLE ? IRQ_CONSOLE : IRQ_SECOND_UART,
                         false);
    }
}

static void access_uart(struct board *board, struct port_access *access)
{
    ports_access_uart(board, access->unit, access->offset, access->is_store, &access->value);
}

static void access_pic(struct board *board, struct port_access *access)
{
    if (access->is_store)
        pic_write(&board->state.pic, access->unit, access->offset, access->value);
    else
        access->value = pic_read(&board->state.pic, access->unit, access->offset);
}

static void access_triggers(struct board *board, struct port_access *access)
{
    access->unit = access->offset;
    access->offset = PIC_TRIGGERS;
    access_pic(board, access);
}

static void access_rtc(struct board *board, struct port_access *access)
{
    struct rtc *rtc = &board->state.rtc;
    rtc_run(rtc, board_now(board));
    if (access->is_store) {
        rtc_write(rtc, access->offset, access->value);
        return;
    }
    board->state.skipped += rtc_read_delay(rtc, access->offset);
    rtc_run(rtc, board_now(board));
    access->value = rtc_read(rtc, access->offset);
}

static void access_reset(struct board *board, struct port_access *access)
{
    if (access->is_store && access->value & RESET_PROCESSOR)
        board_exit(board, 0);
    access->value = 0;
}

/* No event ever sets a status bit. */
static void access_power(struct board *board, struct port_access *access)
{
    uint8_t *port = &board->state.power[access->offset];
    if (access->is_store && access->offset >= POWER_STATUS_PORTS)
        *port = access->value;
    if (access->offset == POWER_CONTROL_HIGH && (*port & POWER_SUSPEND) == POWER_SUSPEND_TO_OFF)
        board_exit(board, 0);
    access->value = *port;
}

static const struct port_range {
    uint16_t first, count, unit;
    /* NULL for parts that Linux sets up or looks for, and does without. They get no warning. */
    void (*access)(struct board *board, struct port_access *access);
} ranges[] = {
    {0x3f8, UART_REGISTERS, UART_CONSOLE, access_uart},
    {0x2f8, UART_REGISTERS, UART_SECOND, access_uart},
    {0x020, 2, 0, access_pic},
    {0x0a0, 2, 1, access_pic},
    {0x4d0, 2, 0, access_triggers},
    {0x070, RTC_PORTS, 0, access_rtc},
    {0xcf9, 1, 0, access_reset},
    {0x000, 0x20, 0, NULL}, /* DMA */
    {0x0c0, 0x20, 0, NULL},
    {0x080, 0x10, 0, NULL},
    {0x040, 4, 0, NULL}, /* the interval timer */
    {0x060, 5, 0, NULL}, /* the keyboard */
    {0x3f0, 2, 0, NULL}, /* the configuration of the Super I/O chip */
};

static struct port_range range_of(const struct board *board, uint32_t port)
{
    for (size_t i = 0; i < COUNT_OF(ranges); i++)
        if (port - ranges[i].first < ranges[i].count)
            return ranges[i];
    uint16_t power = board->state.pci.config[PCI_PIIX4_POWER][POWER_BASE_WORD] & -POWER_PORTS;
    return (struct port_range){power, POWER_PORTS, 0, access_power};
}

void ports_access(struct board *board, uint32_t port, bool is_store, uint8_t *value)
{
    struct port_range range = range_of(board, port);
    struct port_access access = {range.unit, port - range.first, is_store,
                                 is_store ? *value : UINT8_MAX};
    if (access.offset >= range.count)
        bus_warn(board, "I/O port", port, is_store);
    else if (range.access)
        range.access(board, &access);
    *value = access.value;
}

void ports_reset(struct board_state *state)
{
    state->pci.config[PCI_PIIX4_POWER][POWER_BASE_WORD] = POWER_BASE_AT_BOOT | 1;
    state->pci.config[PCI_PIIX4_POWER][POWER_ENABLE_WORD] = 1;
}
