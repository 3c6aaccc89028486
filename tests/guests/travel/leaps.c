/* Leaves calls by longjmp, and then has a child execute the program again. */
#include <setjmp.h>
#include <sys/wait.h>
#include <unistd.h>

static jmp_buf landing;
int level = 9;

static void descend(int n)
{
    level = n;
    if (!n)
        longjmp(landing, 1);
    descend(n - 1);
}

int main(int argc, char **argv)
{
    if (argc > 1)
        return 0;
    if (!setjmp(landing))
        descend(1);
    level = 2;
    if (!fork())
        execl(argv[0], argv[0], "again", NULL);
    return wait(NULL) < 0;
}
