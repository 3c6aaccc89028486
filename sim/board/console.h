/* The host's end of the serial line. What `console_read` returns, and at which of the board's
 * times, is all that a board ever learns from the host. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "sim/base/meter.h"

struct console {
    int input, output;
    bool is_terminal, has_ended;
    bool *was_read; /* may be NULL */
};

/* It keeps copies of the descriptors. */
void console_init(struct console *console, int input, int output, bool *was_read);
void console_clear(struct console *console);

/* Never waits. */
size_t console_read(struct console *console, uint8_t *bytes, size_t most);
/* Waits for a signal or so many of the board's cycles, or with BOARD_NEVER for a signal or input.
 */
void console_wait(const struct console *console, uint64_t cycles);
/* Returns 0, or the host's error number. */
int console_write(const struct console *console, uint8_t byte, struct meter *meter);
