/* Bytes that several mappings share, in one address space or in several. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define SEGMENT_MAX_BYTES ((uint64_t)1 << 35)

struct segment {
    unsigned number;      /* from 0, as they are made */
    const uint8_t *bytes; /* they are changed only through a mapping, where observers see it */
    uint64_t size;
    unsigned references;
    bool has_code; /* some mapping of it has held decoded code */
};

/* It has one reference. NULL if the host has no room. */
struct segment *segment_create(unsigned number, uint64_t size);
void segment_release(struct segment *segment);
