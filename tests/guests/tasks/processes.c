/* Checks what Linux promises of fork, exec and wait. */
#include "../linux/check.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>

static char *self;
static siginfo_t last;
static volatile int changed;

/* The statement runs in a child, whose id is the value. */
#define CHILD(statement)    \
    ({                      \
        pid_t id_ = fork(); \
        if (id_ == 0) {     \
            statement;      \
            _exit(0);       \
        }                   \
        id_;                \
    })

static int status_of(pid_t child, int options)
{
    int status = -1;
    CHECK(waitpid(child, &status, options) == child);
    return status;
}

static int exits(pid_t child, int code)
{
    return status_of(child, 0) == W_EXITCODE(code, 0);
}

static int dies(pid_t child, int number)
{
    int status = status_of(child, 0);
    return WIFSIGNALED(status) && WTERMSIG(status) == number;
}

static void note(int number, siginfo_t *info, void *context)
{
    (void)number, (void)context;
    last = *info;
}

static void check_fork(void)
{
    pid_t parent = getpid();
    CHECK(exits(CHILD(changed = 1; _exit(getppid() == parent ? 300 : 1)), 300 & 255) && !changed);
    FAILS(wait(NULL), ECHILD);

    sigaction(SIGCHLD,
              &(struct sigaction){.sa_sigaction = note, .sa_flags = SA_SIGINFO | SA_RESTART}, NULL);
    pid_t child = CHILD(_exit(5));
    siginfo_t info;
    CHECK(waitid(P_PID, child, &info, WEXITED | WNOWAIT) == 0 && info.si_pid == child);
    CHECK(info.si_code == CLD_EXITED && info.si_status == 5 && exits(child, 5));
    CHECK(last.si_pid == child && last.si_code == CLD_EXITED && last.si_status == 5);
    signal(SIGCHLD, SIG_IGN);
    CHILD(usleep(1000));
    FAILS(wait(NULL), ECHILD);
    signal(SIGCHLD, SIG_DFL);

    struct rusage usage;
    child = CHILD(for (volatile int i = 0; i < 20000; i++){});
    CHECK(wait4(child, NULL, 0, &usage) == child);
    CHECK(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec > 0);
}

static void check_signals(void)
{
    pid_t child = CHILD(for (;;) pause());
    CHECK(waitpid(child, NULL, WNOHANG) == 0);
    CHECK(kill(child, SIGSTOP) == 0 && status_of(child, WUNTRACED) == W_STOPCODE(SIGSTOP));
    CHECK(kill(child, SIGCONT) == 0 && WIFCONTINUED(status_of(child, WCONTINUED)));
    CHECK(kill(child, SIGTERM) == 0 && dies(child, SIGTERM));
    FAILS(kill(child, 0), ESRCH);
    child = CHILD(for (;;) changed++);
    CHECK(usleep(100) == 0 && kill(child, SIGKILL) == 0 && dies(child, SIGKILL));
    CHECK(dies(CHILD(close(STDERR_FILENO); *(volatile int *)8 = 1), SIGSEGV));
}

static void check_groups(void)
{
    pid_t leader = CHILD(pause()), member = CHILD(pause());
    CHECK(getpgid(leader) == getpgrp() && setpgid(leader, 0) == 0 && setpgid(member, leader) == 0);
    CHECK(getpgid(member) == leader && getsid(member) == getsid(0));
    FAILS(waitpid(0, NULL, WNOHANG), ECHILD);
    CHECK(killpg(leader, SIGUSR1) == 0 && dies(member, SIGUSR1));
    CHECK(waitpid(-leader, NULL, 0) == leader);
    CHECK(exits(CHILD(_exit(setsid() != getpid() || getpgrp() != getpid() || setsid() != -1)), 0));
}

static void check_sharing(void)
{
    sem_t *turns =
        mmap(NULL, 2 * sizeof *turns, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    sem_init(&turns[0], 1, 0);
    sem_init(&turns[1], 1, 0);
    int ends[2];
    CHECK(pipe(ends) == 0);
    pid_t child = CHILD(for (char i = 'a'; i != 'd'; i++) {
        sem_wait(&turns[0]);
        CHECK(write(ends[1], &i, 1) == 1);
        sem_post(&turns[1]);
    });
    for (int i = 0; i < 3; i++)
        CHECK(write(ends[1], "-", 1) == 1 && sem_post(&turns[0]) == 0 && sem_wait(&turns[1]) == 0);
    char text[8] = "";
    close(ends[1]);
    CHECK(read(ends[0], text, 7) == 6 && strcmp(text, "-a-b-c") == 0);
    CHECK(read(ends[0], text, 1) == 0 && exits(child, 0));
}

/* What the program does when it is run again. */
static int report(char **argv)
{
    sigset_t set;
    sigprocmask(SIG_BLOCK, NULL, &set);
    FILE *out = fopen("out", "w");
    for (argv += 2; *argv; argv++)
        fprintf(out, "%s|", *argv);
    fprintf(out, "%s %d%d %d%d%d%d", getenv("NAME"), fcntl(20, F_GETFD) == 0,
            fcntl(21, F_GETFD) >= 0, signal(SIGUSR1, SIG_DFL) == SIG_IGN,
            signal(SIGUSR2, SIG_DFL) == SIG_DFL, sigismember(&set, SIGHUP), gettid() == getpid());
    return 9;
}

static char *environment[] = {"NAME=value", NULL};

static void *run_again(void *word)
{
    execle(self, "other", "report", word, NULL, environment);
    return NULL;
}

static void check_exec(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGHUP);
    sigprocmask(SIG_BLOCK, &set, NULL);
    signal(SIGUSR1, SIG_IGN);
    signal(SIGUSR2, exit);
    CHECK(dup2(STDOUT_FILENO, 20) == 20 && dup3(STDOUT_FILENO, 21, O_CLOEXEC) == 21);

    pthread_t thread;
    CHECK(exits(CHILD(pthread_create(&thread, NULL, run_again, "thread"); pause()), 9));
    CHECK(holds("out", "thread|value 10 1111"));
    changed = 0;
    pid_t child = vfork();
    if (child == 0) {
        changed = 1;
        run_again("vfork");
    }
    CHECK(changed && exits(child, 9) && holds("out", "vfork|value 10 1111"));

    char line[4096];
    snprintf(line, sizeof line, "#! %s  report \nignored", self);
    close(create("inner", line));
    close(create("outer", "#!./inner two words\n"));
    close(create("text", "echo"));
    char *words[] = {"lost", "last", NULL};
    FAILS(execve("outer", words, environment), EACCES);
    CHECK(chmod("inner", 0755) == 0 && chmod("outer", 0755) == 0 && chmod("text", 0755) == 0);
    CHECK(posix_spawn(&child, "outer", NULL, NULL, words, environment) == 0 && exits(child, 9));
    CHECK(holds("out", "./inner|two words|outer|last|value 10 1111"));
    CHECK(posix_spawn(&child, "missing", NULL, NULL, words, environment) == ENOENT);
    FAILS(execve("text", words, environment), ENOEXEC);
    FAILS(execve(".", words, environment), EACCES);
    CHECK(exits(CHILD(fexecve(open(self, O_RDONLY), (char *[]){"", "report", NULL}, environment)),
                9));
}

/* With an argument, it leaves out exec, which qemu-user hands to the host. */
int main(int argc, char **argv)
{
    self = argv[0];
    if (argc > 1 && strcmp(argv[1], "report") == 0)
        return report(argv);
    setvbuf(stdout, NULL, _IONBF, 0);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    check_fork();
    check_signals();
    check_groups();
    check_sharing();
    if (argc == 1)
        check_exec();
    return finish();
}
