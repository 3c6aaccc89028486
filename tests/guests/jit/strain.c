/* Does what a translator finds hard: `strain TASK COUNT`. Exits with 0 if the results are right. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define TIMES_4(code) code code code code
#define TIMES_1024(code) TIMES_4(TIMES_4(TIMES_4(TIMES_4(TIMES_4(code)))))

typedef long function(volatile long *cell, long value);

/* These use no address, so a copy works too. */
__attribute__((section("long_code"))) long store_often(volatile long *cell, long value)
{
    TIMES_1024(*cell = value;)
    return value + 1;
}

__attribute__((section("short_code"))) long count_down(volatile long *cell, long value)
{
    for (*cell = 2; *cell;)
        --*cell;
    return value + 1;
}

extern const char __start_long_code[], __stop_long_code[], __start_short_code[],
    __stop_short_code[];

static char *map(size_t size, int protection)
{
    return mmap(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static int copy_and_call(const char *start, const char *end, long count)
{
    char *copy = map(end - start, PROT_READ | PROT_WRITE | PROT_EXEC);
    long cell, total = 0;
    memcpy(copy, start, end - start);
    for (long i = 0; i < count; i++) {
        for (long at = 0; at < end - start; at += 1024)
            *(volatile char *)&copy[at] = start[at];
        __builtin___clear_cache(copy, copy + (end - start));
        total = ((function *)copy)(&cell, total);
    }
    return total == count;
}

static int rewrite_long(long count)
{
    return copy_and_call(__start_long_code, __stop_long_code, count);
}

static int rewrite_short(long count)
{
    return copy_and_call(__start_short_code, __stop_short_code, count);
}

/* Every other page becomes read-only. */
static int protect(long count)
{
    long page = sysconf(_SC_PAGESIZE), total = 0;
    volatile char *pages = map(2 * count * page, PROT_READ | PROT_WRITE);
    for (long i = 0; i < count; i++) {
        volatile char *pair = pages + 2 * i * page;
        if (mprotect((char *)pair, page, PROT_READ) != 0)
            return 0;
        if (i % 1000 == 0)
            total += ++pair[page] + pair[0];
    }
    return total == (count + 999) / 1000;
}

#ifndef __clang__
__attribute__((noipa)) static long apply(long (*operation)(long), long value)
{
    return operation(value);
}

/* gcc writes a trampoline on the stack for each nested function, and these land on each other. */
__attribute__((noipa)) static long through_trampoline(long value, long step)
{
    long add(long other)
    {
        return other + step;
    }
    long subtract(long other)
    {
        return other - step;
    }
    return step % 2 ? apply(subtract, value) : apply(add, value);
}

static int bounce(long count)
{
    long total = 0;
    for (long step = 1; step <= 2 * count; step++)
        total = through_trampoline(total, step);
    return total == count;
}
#endif

static const struct {
    const char *name;
    int (*is_right)(long count);
} tasks[] = {
    {"rewrite-long", rewrite_long},
    {"rewrite-short", rewrite_short},
    {"protect", protect},
#ifndef __clang__
    {"bounce", bounce},
#endif
};

int main(int argc, char **argv)
{
    for (size_t i = 0; argc == 3 && i < sizeof tasks / sizeof *tasks; i++)
        if (strcmp(argv[1], tasks[i].name) == 0)
            return !tasks[i].is_right(strtol(argv[2], NULL, 10));
    return 2;
}
