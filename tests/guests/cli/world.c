/* Does what its first argument says, to show what a guest gets from the command line. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <termios.h>
#include <unistd.h>

static void print_all(char **words)
{
    while (*words)
        puts(*words++);
}

static void turn_echo_off(void)
{
    struct termios modes;
    if (tcgetattr(0, &modes) != 0)
        exit(1);
    modes.c_lflag &= ~ECHO;
    tcsetattr(0, TCSANOW, &modes);
}

/* The compiler knows `factor`, and so calls a clone: scale.constprop.0. */
__attribute__((noinline)) static int scale(int value, int factor)
{
    return value * factor + value / factor;
}

int main(int argc, char **argv, char **envp)
{
    const char *task = argc > 1 ? argv[1] : "";
    unsigned long long bytes = 0;
    if (strstr(task, "noecho"))
        turn_echo_off();
    if (strstr(task, "ready"))
        write(1, "ready\n", 6);

    if (strstr(task, "args"))
        print_all(argv);
    if (strstr(task, "env"))
        print_all(envp);
    if (strstr(task, "copy"))
        for (int c; (c = getchar()) != EOF;)
            putchar(c);
    if (strstr(task, "random") && getrandom(&bytes, sizeof bytes, 0) == sizeof bytes)
        printf("%llx\n", bytes);
    if (strstr(task, "scale"))
        printf("%d\n", scale(argc, 7));
    if (strstr(task, "abort"))
        abort();
    if (strstr(task, "spin"))
        for (;;)
            ;
    if (strstr(task, "flood"))
        for (;;)
            puts("more");
    return 0;
}
