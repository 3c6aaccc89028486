/* Copies a line of its input to its output and to the end of a file. */
#include <stdio.h>

int main(void)
{
    char line[64];
    FILE *log = fopen("log", "a");
    if (!log || !fgets(line, sizeof line, stdin))
        return 1;
    printf("read %s", line);
    fputs(line, log);
    return 0;
}
