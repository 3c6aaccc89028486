/* Variables of many types, in functions that are called and inlined. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

/* Clang, which lints this, lacks the attribute. */
#ifdef __clang__
#define KEPT
#else
#define KEPT __attribute__((noipa))
#endif

/* Optimising, GCC misplaces the variables of a function whose frame varies in size. */
#ifdef __OPTIMIZE__
#define LENGTH(rounds) 4
#else
#define LENGTH(rounds) rounds
#endif

enum colour { RED, GREEN = 5, BLUE = -2 };
enum access { READS = 1, WRITES = 2, RUNS = 4 };

struct point {
    int x, y;
};

typedef struct node {
    struct node *next;
    const char *name;
    struct point at[2];
    union {
        unsigned char bytes[4];
        unsigned word;
    };
    struct {
        unsigned low : 3;
        int middle : 7;
        unsigned long long high : 40;
    } bits;
    enum colour colour;
    bool is_last;
} node_t;

node_t tail = {NULL, "tail", {{5, 6}, {7, 8}}, {.word = 0x61626364}, {1, 2, 3}, BLUE, true};
node_t head = {&tail, "he\"ad\n", {{1, 2}, {3, 4}}, {.word = 1}, {5, -9, 1ULL << 39}, GREEN, false};
int grid[2][3] = {{1, 2, 3}, {4, 5, 6}};
short sparse[300] = {[2] = 7, [13] = 9, [24] = 1};
char text[32] = "hello";
const char *words[] = {"one", NULL};
double ratio = 0.375;
float half = -0.5F;
long double wide = 2.5L;
unsigned long long big = 18446744073709551615ULL;
enum access access_rights = READS | RUNS;
void (*handler)(int) = exit;
int (*row)[3] = &grid[1];
_Thread_local int own = 77;
static volatile int sink;
static volatile long thousand = 1000;

KEPT static int leaf(int n, char letter, double scale, float part, long long count,
                     struct point point)
{
    static int calls = 40;
    sink = ++calls + letter + (int)(scale * part) + (int)count + point.y; /* leaf */
    return n + point.x;
}

static inline __attribute__((always_inline)) int inner(int depth, double weight)
{
    int doubled = depth * 2;
    sink = leaf(doubled, 'q', weight, 1.5F, 1LL << 33, (struct point){depth, 9}); /* inner */
    return doubled + depth;
}

KEPT static int outer(const node_t *node, int rounds, double weight)
{
    int total = 0, squares[LENGTH(rounds)];
    for (int i = 0; i < rounds; i++)
        squares[i] = i * i;
    for (int i = 0; i < rounds; i++)
        total += inner(i + node->at[1].x, weight) + squares[i]; /* outer */
    return total;
}

KEPT static int compare(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

/* Its registers are saved by the C library, and its argument is known only to its caller. */
KEPT static int sort(int first)
{
    long kept = thousand;
    int numbers[] = {first, 2, 1};
    qsort(numbers, 3, sizeof *numbers, compare);
    return (int)(numbers[2] * kept);
}

int main(void)
{
    int total = outer(&head, 4, 2.25); /* main */
    printf("%d %d %d\n", total, sort(31), head.bits.middle);
    return 0;
}
