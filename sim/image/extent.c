/* What addresses an image takes up, for those who must place it without a loader. */
#include "sim/image/internal.h"

enum { WIDEST_GAP = 16 << 20 };

static void widen(struct extent *extent, guest_addr start, guest_addr end)
{
    *extent = extent->end ? (struct extent){MIN(extent->start, start), MAX(extent->end, end)}
                          : (struct extent){start, end};
}

struct extent image_code_after(const struct image *image, guest_addr address)
{
    size_t before = COUNT_UP_TO(image->code, end, address);
    if (before == image->code.count)
        return (struct extent){0};
    const struct code_range *range = &image->code.items[before];
    return (struct extent){MAX(range->start, address), range->end};
}

struct extent image_extent_after(struct image *image, guest_addr address)
{
    image_need_procedures(image);
    struct extent extent = {0};
    for (;;) {
        guest_addr from = MAX(address, extent.end);
        struct extent next = image_code_after(image, from);
        size_t before = COUNT_BELOW(image->symbols, address, from);
        if (before < image->symbols.count) {
            const struct symbol *symbol = &image->symbols.items[before];
            if (symbol->address <= UINT32_MAX && (!next.end || symbol->address < next.start))
                next = (struct extent){symbol->address,
                                       symbol->address + MIN(MAX(symbol->size, 1), WIDEST_GAP)};
        }
        if (!next.end || (extent.end && next.start - extent.end > WIDEST_GAP))
            return extent;
        widen(&extent, next.start, next.end);
    }
}

const uint8_t *image_code_bytes(const struct image *image, guest_addr address)
{
    const struct code_range *range = image_code_at(image, address);
    return range->bytes + (address - range->start);
}
