/* Much to look at in few bytes and few instructions: the fuzz targets run it for every input. */
#include "../exact/bare.h"

enum rights { READS = 1, WRITES = 2, RUNS = 4 };

typedef struct node {
    struct node *next;
    const char *name;
    short at[2][3];
    union {
        unsigned char bytes[4];
        float part;
    };
    unsigned low : 3;
    long long high : 40;
    enum rights rights;
    _Bool is_last;
} node_t;

node_t tail = {0, "tail", {{1, 2, 3}}, {.part = 0.5F}, 5, -9, READS | RUNS, 1};
node_t head = {.next = &tail, .name = "head"};
char text[32] = "hello";
long double wide = 2.5L;
double _Complex both;
volatile int total;

OPAQUE static int leaf(int n, double scale, node_t copy)
{
    static int calls;
    total += ++calls + (int)(scale * n) + copy.low;
    return n ? leaf(n - 1, scale, copy) ^ n : 0;
}

static inline __attribute__((always_inline)) int inner(int depth)
{
    int doubled = depth * 2;
    return leaf(doubled, 1.5, tail) + depth;
}

OPAQUE int outer(const node_t *node, int rounds)
{
    int squares[rounds];
    for (int i = 0; i < rounds; i++)
        squares[i] = inner(i + node->at[0][1]);
    return squares[rounds - 1];
}

int (*volatile handler)(const node_t *, int) = outer;

int main(void)
{
    return handler(&head, hidden(3));
}
