#include "sim/segment.h"

#include "sim/base/alloc.h"
#include "sim/base/reserve.h"

/* A multiple of every guest's page. */
enum { SEGMENT_UNIT = 1 << 16 };

struct segment *segment_create(unsigned number, uint64_t size, struct error *error)
{
    if (!size || size > SEGMENT_MAX_BYTES) {
        error_set(error, "shared memory has from 1 byte to %d GB", (int)(SEGMENT_MAX_BYTES >> 30));
        return NULL;
    }
    size = ROUND_UP(size, SEGMENT_UNIT);
    uint8_t *bytes =
        reserve_pages(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, "shared memory", error);
    if (!bytes)
        return NULL;
    struct segment *segment = NEW(struct segment);
    *segment = (struct segment){.number = number, .bytes = bytes, .size = size};
    return segment;
}

void segment_destroy(struct segment *segment)
{
    copy_clear(&segment->saved);
    munmap(segment->bytes, segment->size);
    free(segment);
}

/* With an old size of 0, mremap(2) leaves a shared mapping where it is and makes another. */
bool segment_alias(const struct segment *segment, uint64_t offset, uint64_t size, uint8_t *place)
{
    return mremap(segment->bytes + offset, 0, size, MREMAP_MAYMOVE | MREMAP_FIXED, place) == place;
}
