/* Flows, uses of globals, arguments and results that are known by construction. */
#define _GNU_SOURCE 1
#include <fcntl.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define APART __attribute__((noipa))

enum { WORDS = 100, CALLS = 40, MAPPED = 1 << 16 };

volatile int table[WORDS], seeded[4] = {1, 2, 3, 4}, sink;
volatile double real_sink;
static jmp_buf landing;

/* Memory. Each of these functions is used for one purpose. */

#define WRITER(name)                                \
    APART void name(volatile int *words, int count) \
    {                                               \
        for (int i = 0; i < count; i++)             \
            words[i] = i;                           \
    }
#define READER(name)                               \
    APART int name(volatile int *words, int count) \
    {                                              \
        int sum = 0;                               \
        for (int i = 0; i < count; i++)            \
            sum += words[i];                       \
        return sum;                                \
    }

WRITER(produce)
WRITER(overwrite)
WRITER(fill_mapping)
WRITER(child_writes)
READER(consume)
READER(read_seeded)
READER(read_input)
READER(read_moved)
READER(read_remapped)
READER(read_file)
READER(child_reads)
READER(parent_reads_private)
READER(parent_reads_shared)

APART void set_byte(volatile char *byte)
{
    __asm__ volatile("" ::: "memory");
#ifdef __alpha__
    __asm__ volatile(".arch ev56; stb $31, %0" : "=m"(*byte));
#else
    *byte = 0;
#endif
}

static volatile int *map(int flags, int fd, volatile int *at)
{
    return mmap((void *)at, MAPPED, PROT_READ | PROT_WRITE, flags, fd, 0);
}

static void use_memory(void)
{
    produce(table, WORDS);
    overwrite(table, 10);
    set_byte((volatile char *)&table[50] + 1);
    consume(table, WORDS);
    consume(table, WORDS);
    read_seeded(seeded, 4);

    int fd = open("/proc/self/exe", O_RDONLY), input[8];
    if (read(fd, input, sizeof input) != sizeof input)
        abort();
    read_input(input, 8);
    read_file(map(MAP_PRIVATE, fd, NULL), 5);

    volatile int *first = map(MAP_PRIVATE | MAP_ANONYMOUS, -1, NULL);
    volatile int *second = map(MAP_PRIVATE | MAP_ANONYMOUS, -1, NULL);
    fill_mapping(first, 6);
    mremap((void *)first, MAPPED, MAPPED, MREMAP_MAYMOVE | MREMAP_FIXED, second);
    read_moved(second, 6);
    munmap((void *)second, MAPPED);
    read_remapped(map(MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, second), 6);

    volatile int *shared = map(MAP_SHARED | MAP_ANONYMOUS, -1, NULL);
    if (fork() == 0) {
        child_reads(table + 10, 7);
        child_writes(table + 10, 7);
        child_writes(shared, 9);
        _exit(0);
    }
    wait(NULL);
    parent_reads_private(table + 10, 7);
    parent_reads_shared(shared, 9);
}

/* Calls. */

APART long kinds(long small, long large, int *global, int *heap)
{
    return small + large + *global + *heap;
}

APART int *on_stack(int *local)
{
    return local + 1;
}

APART double scale(double factor)
{
    return factor * 2;
}

APART float halve(float value)
{
    return value / 2;
}

APART long many(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j)
{
    return a + b + c + d + e + f + g + h + i + j;
}

APART int inner(int value)
{
    return value + 1;
}

APART int tail(int value)
{
    return inner(value * 2);
}

APART void nothing(void)
{
    sink = 1;
}

APART void leap(int value)
{
    longjmp(landing, value);
}

static void handle(int number)
{
    sink = inner(number - SIGUSR1);
}

APART int survive(void)
{
    if (!setjmp(landing))
        leap(3);
    raise(SIGUSR1);
    return 77;
}

APART void caller(void)
{
    int *heap = calloc(1, sizeof *heap), local[2];
    for (int i = 0; i < CALLS; i++) {
        sink = kinds(i % 4 ? -5 : 7, 0x12345679, (int *)seeded, heap);
        *on_stack(local) = 0;
        real_sink = scale(1.25);
        real_sink = halve(3);
        sink = many(1, 2, 3, 4, 5, 6, 7, 8, 9, 10);
        sink = tail(10);
        nothing();
        sink = survive();
        sink = inner(i % 2 ? 1000 : i);
        sink = abs(rand_r((unsigned *)local));
    }
}

int main(void)
{
    signal(SIGUSR1, handle);
    use_memory();
    caller();
    return 0;
}
