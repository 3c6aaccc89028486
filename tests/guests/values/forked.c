/* Parent and child load from the same place, and each finds its own value. */
#include <sys/wait.h>
#include <unistd.h>

volatile long cell;

__attribute__((noipa)) long give(void)
{
    return cell;
}

int main(void)
{
    pid_t child = fork();
    cell = child ? 3 : 5;
    for (long i = 0; i < 10 * cell; i++)
        give();
    if (child)
        wait(NULL);
    return 0;
}
