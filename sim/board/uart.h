/* A 16550A serial port. A byte is sent the moment that it is written, whatever the baud rate. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { UART_REGISTERS = 8, UART_FIFO_BYTES = 16 };

/* It is reset when zeroed. */
struct uart {
    uint8_t received[UART_FIFO_BYTES], received_count;
    uint8_t enables, line_control, modem_control, scratch, divisor[2];
    bool has_fifos, has_sent;
    uint32_t idle_polls; /* reads of the line status in a row that found nothing */
};

uint8_t uart_read(struct uart *uart, unsigned number);
/* Returns whether `value` goes out on the line. */
bool uart_write(struct uart *uart, unsigned number, uint8_t value);
bool uart_interrupts(const struct uart *uart);

bool uart_interrupts_on_input(const struct uart *uart);
/* How many bytes it can take from the line now. */
unsigned uart_room(const struct uart *uart);
void uart_receive(struct uart *uart, uint8_t byte);
