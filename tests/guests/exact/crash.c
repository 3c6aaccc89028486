/* Walks off the end of a list, in the middle of a block, inside a loop, inside nested calls. */
#include "bare.h"

enum { COUNT = 50 };

static struct node {
    struct node *next;
    int value;
} nodes[COUNT];

OPAQUE static int sum(const volatile struct node *node, int count)
{
    int total = 0;
    for (int i = 0; i < count; i++, node = node->next)
        total = hidden(total * 3 + i) + node->value;
    return total;
}

OPAQUE static int sum_more(int count)
{
    int total = sum(nodes, count);
    return count > COUNT ? total : hidden(sum_more(count + 1)) + total;
}

int main(void)
{
    for (int i = 1; i < COUNT; i++)
        nodes[i - 1].next = &nodes[i];
    return sum_more(hidden(1));
}
