/* The ways in which compiled code comes by its addresses: strides, loaded pointers, computed
 * indexes, a moving stack pointer, jump tables and function pointers. */
#include <stdarg.h>

#include "bare.h"

enum { COUNT = 60, BUCKETS = 13 };

struct node {
    struct node *child[2];
    uint16_t key;
    int8_t weight;
};

static struct node pool[COUNT];
static int numbers[COUNT];

OPAQUE static void insert(struct node **link, struct node *node)
{
    while (*link)
        link = &(*link)->child[node->key > (*link)->key];
    *link = node;
}

OPAQUE static int weigh(const struct node *node)
{
    return node ? weigh(node->child[0]) * 3 + node->weight + weigh(node->child[1]) % 7 : 0;
}

static int ascending(int a, int b)
{
    return a < b;
}

static int descending(int a, int b)
{
    return a > b;
}

OPAQUE static void sort(int *items, int count, int (*before)(int, int))
{
    for (int i = 1; i < count; i++) {
        int item = items[i], j = i;
        for (; j > 0 && before(item, items[j - 1]); j--)
            items[j] = items[j - 1];
        items[j] = item;
    }
}

OPAQUE static int histogram(int size)
{
    volatile uint8_t buckets[size];
    for (int i = 0; i < size; i++)
        buckets[i] = 0;
    for (int i = 0; i < COUNT; i++)
        buckets[numbers[i] % size]++;
    return buckets[size / 2];
}

OPAQUE static uint64_t product(int count, ...)
{
    uint64_t result = 1;
    va_list factors;
    va_start(factors, count);
    while (count--)
        result *= va_arg(factors, unsigned) | 1;
    va_end(factors);
    return result;
}

OPAQUE static unsigned interpret(unsigned value)
{
    for (int i = 0; i < COUNT; i++)
        switch (numbers[i] % 7) {
        case 0:
            value += numbers[value % COUNT];
            break;
        case 1:
            value = __builtin_bswap32(value);
            break;
        case 2:
            value ^= pool[__builtin_clz(value | 1)].key;
            break;
        case 3:
            value += product(5, value, i, 3, 5, numbers[i]) >> 29;
            break;
        case 4:
            value = value << 5 | value >> 27;
            break;
        case 5:
            pool[(value >> 4) & 15].weight = (int8_t)value;
            break;
        default:
            value -= histogram(1 + value % BUCKETS);
        }
    return value;
}

int main(void)
{
    struct node *root = 0;
    for (int i = 0; i < COUNT; i++) {
        numbers[i] = next_random();
        pool[i].key = next_random();
        pool[i].weight = (int8_t)next_random();
        insert(&root, &pool[i]);
    }
    sort(numbers, COUNT, descending);
    sort(numbers + 5, COUNT / 2, ascending);
    unsigned sum = interpret(1);
    return (sum + weigh(root)) % 100;
}
