/* Bytes that several mappings share, in one address space or in several. */
#pragma once

#include "sim/base/error.h"
#include "sim/copy.h"

#define SEGMENT_MAX_BYTES ((uint64_t)1 << 35)

struct segment {
    unsigned number; /* from 0, as they are made */
    uint8_t *bytes;  /* a kernel changes them only through a mapping, where observers see it */
    uint64_t size;
    uint64_t extent;        /* all beyond this has never been mapped, and so is zero */
    unsigned mappings;      /* how many there are */
    bool ended;             /* there will be no new one */
    bool has_code;          /* some mapping of it has held decoded code */
    struct page_copy saved; /* as the last checkpoint has it */
};

/* NULL if the size is out of range, or the host has no room. */
struct segment *segment_create(unsigned number, uint64_t size, struct error *error);
void segment_destroy(struct segment *segment);
/* Makes `size` bytes at `place` the very pages that lie at `offset`. */
bool segment_alias(const struct segment *segment, uint64_t offset, uint64_t size, uint8_t *place);
