/* Where the slices of blocks read and write, whether they are interpreted or translated. */
#pragma once

#include "traces/regenerator.h"

/* The three outputs each have room for an entry for every instruction that may be run. */
struct ports {
    const uint32_t *log;
    const struct span **spans;
    guest_addr *addresses;
    struct landing *landings;
    const uint64_t *sp;
    guest_addr address_mask;
};

/* A run of whole blocks. It ends before one that is undefined or longer than `left`, and once
 * `log_end` is reached. */
struct run {
    struct ports ports;
    const uint32_t *log_end; /* LOG_SLACK more words may be read */
    uint64_t left;           /* instructions */
    guest_addr next;         /* the start of the block that it ended before */
};
