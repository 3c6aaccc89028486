/* Prints its first argument and works without end. With a second, it works only until a file of
 * that name exists, prints a line unless there is a third, and then echoes one. */
#include <stdio.h>
#include <unistd.h>

enum { ROUNDS = 100000, LINE_BYTES = 80 };

int main(int argc, char **argv)
{
    fputs(argv[1], stdout);
    fflush(stdout);
    while (argc < 3 || access(argv[2], F_OK) != 0)
        for (volatile int round = 0; round < ROUNDS; round++)
            continue;
    char line[LINE_BYTES];
    if (argc < 4)
        puts("a line");
    if (fgets(line, sizeof line, stdin))
        printf("got %s", line);
    return 0;
}
