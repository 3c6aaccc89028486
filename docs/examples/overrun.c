/* Overruns a name into the pointer after it, and crashes long afterwards. docs/travel.md finds
 * the store that did it. */
#include <stdio.h>

struct account {
    char name[8];
    long *balance;
};

static long savings = 100;
static struct account account = {"", &savings};

static void set_name(const char *name)
{
    for (int i = 0; name[i]; i++)
        account.name[i] = name[i];
}

static long interest(int days)
{
    long sum = 0;
    for (int day = 0; day < days; day++)
        sum += day % 3;
    return sum;
}

int main(void)
{
    set_name("Ada");
    *account.balance += interest(10);
    puts("Renaming the account");
    set_name("Bartholomew Roberts");
    long earned = interest(400000);
    *account.balance += earned;
    return 0;
}
