/* Binary search in an ARRAY that is sorted by a 64-bit field. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The number of leading items whose `field` is at most `key`, and less than `key`. */
#define COUNT_UP_TO(array, field, key)                                              \
    search_count_up_to((array).count ? &(array).items->field : NULL, (array).count, \
                       sizeof *(array).items, key)
#define COUNT_BELOW(array, field, key) ((key) ? COUNT_UP_TO(array, field, (key)-1) : 0)

static inline size_t search_count_up_to(const uint64_t *first, size_t count, size_t stride,
                                        uint64_t key)
{
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (*(const uint64_t *)((const char *)first + middle * stride) <= key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
