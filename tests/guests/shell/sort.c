/* Has the names and the lines that the examples of the shell's `help` speak of. */
#include <stdlib.h>

enum { COUNT = 8 };

struct node {
    struct node *next;
    const char *name;
};

struct node *list;
int table[COUNT] = {7, 3, 5, 1, 8, 2, 6, 4};
int total;

__attribute__((noipa)) static void sort(const char *title)
{
    list = malloc(sizeof *list);
    *list = (struct node){list, title};
    for (int sorted = 1; sorted < COUNT; sorted++) {
        int value = table[sorted];
        int place = sorted;
        while (place > 0 && table[place - 1] > value) {
            table[place] = table[place - 1];
            place--;
            total++;
        }
        table[place] = value;
    }
    list->name = title + 1;
    total += table[0];
}

int main(void)
{
    sort("first");
    sort("again");
    return 0;
}
