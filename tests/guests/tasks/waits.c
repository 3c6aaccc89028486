/* Waits in the way that its argument names. */
#include "../linux/check.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <time.h>

static pthread_mutex_t forks[2] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};
static pthread_t thread;

static void *dine(void *seat)
{
    pthread_mutex_lock(&forks[(long)seat]);
    sleep(1);
    pthread_mutex_lock(&forks[!seat]);
    return NULL;
}

/* Its timer ends no wait. */
static int deadlock(void)
{
    signal(SIGALRM, SIG_IGN);
    ualarm(1000, 1000);
    pthread_create(&thread, NULL, dine, (void *)1);
    return dine(NULL) != NULL;
}

static volatile char letter;

static void *read_letter(void *unused)
{
    letter = (char)getchar();
    return unused;
}

/* A thread waits for stdin while the first sleeps, and then while it spins. */
static int beside(void)
{
    pthread_create(&thread, NULL, read_letter, NULL);
    sleep(86400);
    printf("slept until %ld\n", (long)time(NULL));
    while (!letter) {
    }
    return letter;
}

static int timeout(void)
{
    return poll(&(struct pollfd){STDIN_FILENO, POLLIN}, 1, 400);
}

static int orphans(void)
{
    if (fork() == 0)
        pause();
    if (fork() == 0) {
        sleep(60);
        printf("parent %d\n", getppid());
        return 1;
    }
    return 7;
}

static int stop(void)
{
    return raise(SIGSTOP) + 3;
}

/* It may interrupt malloc, so it uses no stream. */
static void say_signal(int number)
{
    const char *line = number == SIGINT ? "INT\n" : "USR1\n";
    if (write(STDOUT_FILENO, line, strlen(line)) < 0)
        _exit(1);
}

static int outside(void)
{
    signal(SIGUSR1, say_signal);
    signal(SIGINT, say_signal);
    puts("ready");
    return getchar();
}

static int host(void)
{
    for (int i = 0; i < 2; i++)
        FAILS(execl("host-program", "", NULL), ENOEXEC);
    return 0;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        int (*run)(void);
    } ways[] = {{"deadlock", deadlock}, {"beside", beside}, {"timeout", timeout},
                {"orphans", orphans},   {"stop", stop},     {"host", host},
                {"outside", outside}};
    setvbuf(stdout, NULL, _IONBF, 0);
    for (size_t i = 0; argc > 1 && i < sizeof ways / sizeof *ways; i++)
        if (strcmp(argv[1], ways[i].name) == 0)
            return ways[i].run();
    return 99;
}
