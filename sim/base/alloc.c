#include "sim/base/alloc.h"

#include <malloc.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { STATUS_OWN_ERROR = 125 };

void alloc_fail(void)
{
    fputs("qsim: out of memory; free some, or raise `ulimit -v`\n", stderr);
    quick_exit(STATUS_OWN_ERROR);
}

static void *checked(void *memory)
{
    if (!memory)
        alloc_fail();
    return memory;
}

void *alloc_zeroed(size_t count, size_t size)
{
    return checked(calloc(MAX(count, 1), MAX(size, 1)));
}

void *alloc_resize(void *old, size_t count, size_t size)
{
    return checked(reallocarray(old, MAX(count, 1), MAX(size, 1)));
}

void *alloc_lines(size_t size)
{
    enum { CACHE_LINE = 64 };
    void *memory = NULL;
    return checked(posix_memalign(&memory, CACHE_LINE, size) == 0 ? memory : NULL);
}

void *alloc_sparse(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return checked(memory == MAP_FAILED ? NULL : memory);
}

void alloc_free_sparse(void *memory, size_t size)
{
    munmap(memory, size);
}

void *alloc_copy(const void *data, size_t size)
{
    void *copy = alloc_resize(NULL, size, 1);
    return size ? memcpy(copy, data, size) : copy;
}

char *alloc_string(const char *text)
{
    return checked(strdup(text));
}

char *alloc_printf(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = NULL;
    int length = vasprintf(&text, format, args);
    va_end(args);
    return checked(length < 0 ? NULL : text);
}

void *alloc_grow(void *items, size_t count, size_t *capacity, size_t size)
{
    *capacity = MAX(2 * count, 4);
    return alloc_resize(items, *capacity, size);
}

size_t alloc_combine(void *items, size_t count, size_t size,
                     int (*compare)(const void *, const void *),
                     void (*absorb)(void *kept, void *repeat))
{
    if (!count)
        return 0;
    qsort(items, count, size, compare);
    char *kept = items;
    for (char *item = kept + size; item < (char *)items + count * size; item += size) {
        if (compare(kept, item) == 0)
            absorb(kept, item);
        else
            memmove(kept += size, item, size);
    }
    return (size_t)(kept - (char *)items) / size + 1;
}

void alloc_prefer_huge_pages(void)
{
    enum { HUGE_PAGE = 2 << 20, HEAP_BYTES = 64 << 20 };
    mallopt(M_MMAP_THRESHOLD, 2 * HUGE_PAGE);
    mallopt(M_TOP_PAD, HEAP_BYTES);
    /* This is more than the heap has, so it grows by the padding, and keeps that when freed. */
    char *volatile block = malloc(HUGE_PAGE);
    char *start = block + (-(uintptr_t)block & (HUGE_PAGE - 1));
    if (block && start + HEAP_BYTES / 2 < (char *)sbrk(0))
        madvise(start, HEAP_BYTES / 2, MADV_HUGEPAGE);
    free(block);
}
