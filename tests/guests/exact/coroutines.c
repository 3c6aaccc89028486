/* Two coroutines, each on a stack of its own, take turns to add 1 and 2 to a total. */
#include <stdio.h>
#include <ucontext.h>

enum { TURNS = 100, STACK_BYTES = 1 << 16 };

static ucontext_t scheduler, contexts[2];
static char stacks[2][STACK_BYTES];
static int total;

__attribute__((noinline)) static void give_way(int self)
{
    swapcontext(&contexts[self], &scheduler);
}

static void add(int self)
{
    for (;;) {
        total += self + 1;
        give_way(self);
    }
}

int main(void)
{
    for (int i = 0; i < 2; i++) {
        getcontext(&contexts[i]);
        contexts[i].uc_stack = (stack_t){.ss_sp = stacks[i], .ss_size = STACK_BYTES};
        makecontext(&contexts[i], (void (*)(void))add, 1, i);
    }
    for (int turn = 0; turn < TURNS; turn++)
        swapcontext(&scheduler, &contexts[turn % 2]);
    printf("%d\n", total);
    return 0;
}
