/* The board's time, in processor cycles. An instruction takes one, and the cycles in which the
 * processor waits are added at a stroke. */
#pragma once

#include <stdint.h>

enum { BOARD_HZ = 100000000, BOARD_MICROSECOND = BOARD_HZ / 1000000 };

#define BOARD_NEVER UINT64_MAX
