/* Allocation that cannot fail, and growing arrays. Check a size that comes from a guest or a file
 * before asking for it. */
#pragma once

#include <stddef.h>
#include <stdlib.h>

#include "sim/base/error.h"

#define COUNT_OF(array) (sizeof(array) / sizeof(array)[0])
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define DISTANCE(a, b) (MAX(a, b) - MIN(a, b))
#define DIVIDE_UP(number, unit) (((number) + (unit)-1) / (unit))
#define ROUND_UP(number, unit) (DIVIDE_UP(number, unit) * (unit))
#define CONTAINER_OF(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

/* The caller frees all of these with free(). None returns NULL. */
__attribute__((returns_nonnull)) void *alloc_zeroed(size_t count, size_t size);
__attribute__((returns_nonnull)) void *alloc_resize(void *old, size_t count, size_t size);
__attribute__((returns_nonnull)) void *alloc_copy(const void *data, size_t size);
__attribute__((returns_nonnull)) char *alloc_string(const char *text);
__attribute__((returns_nonnull)) PRINTF_LIKE(1, 2) char *alloc_printf(const char *format, ...);
/* Aligned to a line of the host's cache, and not zeroed. */
__attribute__((returns_nonnull)) void *alloc_lines(size_t size);

/* Zeroed and aligned to a page, for a table of which little may be used: the rest costs nothing. */
__attribute__((returns_nonnull)) void *alloc_sparse(size_t size);
void alloc_free_sparse(void *memory, size_t size);

/* Ends the process as those do, for a library that has run out of memory. That is by quick_exit, so
 * the program can tidy up. */
__attribute__((noreturn)) void alloc_fail(void);

/* Asks for a heap of huge pages, where the host has them: a short run spends much of its time on
 * page faults otherwise. For a program's `main` to call. */
void alloc_prefer_huge_pages(void);

#define NEW(type) ((type *)alloc_zeroed(1, sizeof(type)))

/* An array that is empty when zeroed. */
#define ARRAY(type)             \
    struct {                    \
        type *items;            \
        size_t count, capacity; \
    }

/* Returns `items` with room for one more than `count`. */
__attribute__((returns_nonnull)) void *alloc_grow(void *items, size_t count, size_t *capacity,
                                                  size_t size);

#define ARRAY_PUSH(array, ...)                                                          \
    do {                                                                                \
        if ((array).count == (array).capacity)                                          \
            (array).items = alloc_grow((array).items, (array).count, &(array).capacity, \
                                       sizeof(__typeof__(*(array).items)));             \
        (array).items[(array).count] = (__VA_ARGS__);                                   \
        (array).count++;                                                                \
    } while (0)

/* `item` points at each element in turn. The array must not grow meanwhile. */
#define ARRAY_EACH(item, array)                              \
    for (__typeof__(*(array).items) *(item) = (array).items; \
         (item) && (item) < (array).items + (array).count; (item)++)

#define ARRAY_SORT(array, compare)                                                            \
    do {                                                                                      \
        if ((array).count > 1)                                                                \
            qsort((array).items, (array).count, sizeof(__typeof__(*(array).items)), compare); \
    } while (0)

/* Sorts an array, and passes each item that equals an earlier one to `absorb` in place of keeping
 * it. */
#define ARRAY_COMBINE(array, compare, absorb) \
    ((array).count =                          \
         alloc_combine((array).items, (array).count, sizeof *(array).items, compare, absorb))
size_t alloc_combine(void *items, size_t count, size_t size,
                     int (*compare)(const void *, const void *),
                     void (*absorb)(void *kept, void *repeat));

/* Takes out every element that equals `value`, and keeps the order of the rest. */
#define ARRAY_REMOVE(array, value)               \
    do {                                         \
        size_t kept_ = 0;                        \
        ARRAY_EACH (item_, array)                \
            if (*item_ != (value))               \
                (array).items[kept_++] = *item_; \
        (array).count = kept_;                   \
    } while (0)

#define ARRAY_CLEAR(array) \
    (free((array).items), (array).items = NULL, (array).count = (array).capacity = 0)

/* For qsort: -1, 0 or 1. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
