/* Prints its arguments, then each line of its input. The line "spin" makes it loop for ever, and
 * "hush" switches the terminal's echo off. */
#include <stdio.h>
#include <string.h>
#include <termios.h>

__attribute__((weak, noinline)) void spin(void)
{
    for (;;)
        continue;
}

static void hush(void)
{
    struct termios modes;
    tcgetattr(0, &modes);
    modes.c_lflag &= ~ECHO;
    tcsetattr(0, TCSANOW, &modes);
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        printf("<%s>", argv[i]);
    puts("ready");
    for (char line[100]; fflush(stdout), fgets(line, sizeof line, stdin);) {
        if (strcmp(line, "hush\n") == 0)
            hush();
        printf("got %s", line);
        if (strcmp(line, "spin\n") == 0)
            spin();
    }
    fputs("end of input\n", stderr);
    return 0;
}
