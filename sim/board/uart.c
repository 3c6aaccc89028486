#include "sim/board/uart.h"

#include <string.h>

enum { DATA, ENABLES, CAUSE_OR_FIFO, LINE_CONTROL, MODEM_CONTROL, LINE_STATUS, MODEM_STATUS };

enum {
    ENABLE_RECEIVED = 0x01,
    ENABLE_SENT = 0x02,
    ENABLES_ALL = 0x0f,
    CAUSE_NONE = 0x01,
    CAUSE_SENT = 0x02,
    CAUSE_RECEIVED = 0x04,
    CAUSE_HAS_FIFOS = 0xc0,
    FIFO_ENABLE = 0x01,
    FIFO_CLEAR_RECEIVED = 0x02,
    LINE_DIVISOR_LATCH = 0x80,
    LINE_HAS_DATA = 0x01,
    LINE_ALL_SENT = 0x60,
    MODEM_LOOPBACK = 0x10,
    MODEM_CONTROLS = 0x1f,
    MODEM_CONNECTED = 0xb0, /* carrier, data set ready, clear to send */
};

static uint8_t cause_of(const struct uart *uart)
{
    return uart->enables & ENABLE_RECEIVED && uart->received_count ? CAUSE_RECEIVED
           : uart->enables & ENABLE_SENT && uart->has_sent         ? CAUSE_SENT
                                                                   : CAUSE_NONE;
}

bool uart_interrupts(const struct uart *uart)
{
    return cause_of(uart) != CAUSE_NONE;
}

bool uart_interrupts_on_input(const struct uart *uart)
{
    return uart->enables & ENABLE_RECEIVED;
}

static unsigned capacity_of(const struct uart *uart)
{
    return uart->has_fifos ? UART_FIFO_BYTES : 1;
}

unsigned uart_room(const struct uart *uart)
{
    return uart->modem_control & MODEM_LOOPBACK ? 0 : capacity_of(uart) - uart->received_count;
}

void uart_receive(struct uart *uart, uint8_t byte)
{
    if (uart->received_count < capacity_of(uart))
        uart->received[uart->received_count++] = byte;
}

static uint8_t take_byte(struct uart *uart)
{
    uint8_t byte = uart->received[0];
    if (uart->received_count)
        memmove(uart->received, uart->received + 1, --uart->received_count);
    return byte;
}

/* In loopback, DTR shows as DSR, RTS as CTS, and the two spare outputs as ring and carrier. */
static uint8_t modem_status(const struct uart *uart)
{
    unsigned control = uart->modem_control;
    if (!(control & MODEM_LOOPBACK))
        return MODEM_CONNECTED;
    return (uint8_t)((control & 1) << 5 | (control & 2) << 3 | (control & 12) << 4);
}

static bool is_divisor(const struct uart *uart, unsigned number)
{
    return number <= ENABLES && uart->line_control & LINE_DIVISOR_LATCH;
}

uint8_t uart_read(struct uart *uart, unsigned number)
{
    if (is_divisor(uart, number))
        return uart->divisor[number];
    uint8_t cause = cause_of(uart);
    switch (number) {
    case DATA:
        return take_byte(uart);
    case ENABLES:
        return uart->enables;
    case CAUSE_OR_FIFO:
        uart->has_sent &= cause != CAUSE_SENT;
        return cause | (uart->has_fifos ? CAUSE_HAS_FIFOS : 0);
    case LINE_CONTROL:
        return uart->line_control;
    case MODEM_CONTROL:
        return uart->modem_control;
    case LINE_STATUS:
        uart->idle_polls += !uart->received_count;
        return LINE_ALL_SENT | (uart->received_count ? LINE_HAS_DATA : 0);
    case MODEM_STATUS:
        return modem_status(uart);
    default:
        return uart->scratch;
    }
}

static bool send(struct uart *uart, uint8_t byte)
{
    uart->has_sent = true;
    if (!(uart->modem_control & MODEM_LOOPBACK))
        return true;
    uart_receive(uart, byte);
    return false;
}

bool uart_write(struct uart *uart, unsigned number, uint8_t value)
{
    uart->idle_polls = 0;
    if (is_divisor(uart, number)) {
        uart->divisor[number] = value;
    } else if (number == DATA) {
        return send(uart, value);
    } else if (number == ENABLES) {
        uart->has_sent |= value & ~uart->enables & ENABLE_SENT;
        uart->enables = value & ENABLES_ALL;
    } else if (number == CAUSE_OR_FIFO) {
        if (value & FIFO_CLEAR_RECEIVED || uart->has_fifos != (value & FIFO_ENABLE))
            uart->received_count = 0;
        uart->has_fifos = value & FIFO_ENABLE;
    } else if (number == LINE_CONTROL) {
        uart->line_control = value;
    } else if (number == MODEM_CONTROL) {
        uart->modem_control = value & MODEM_CONTROLS;
    } else if (number > MODEM_STATUS) {
        uart->scratch = value;
    }
    return false;
}
