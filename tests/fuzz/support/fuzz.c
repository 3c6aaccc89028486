/* libFuzzer's way in. A target takes libFuzzer's arguments, and --cpu-seconds=N to end after that
 * much work. It can write only to the folder TARGET.work beside it, where failing inputs go. */
#include "tests/fuzz/support/fuzz.h"

#include <dirent.h>
#include <err.h>
#include <fcntl.h>
#include <sanitizer/common_interface_defs.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "shell/signals.h"
#include "sim/base/alloc.h"
#include "tests/fuzz/support/jail.h"

/* Hangs are judged by CPU time, so that a busy host makes none. */
enum { HANG_CPU_MILLISECONDS = 20000 };

/* libFuzzer's calls have no context. */
static ARRAY(char *) arguments;
static timer_t hang_timer, ctrl_c_timer;
static clock_t cpu_limit;

/* Timers. */

static timer_t create_timer(clockid_t clock, int signal)
{
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = signal};
    if (timer_create(clock, &event, &timer) != 0)
        err(EXIT_FAILURE, "timer_create");
    return timer;
}

/* 0 stops it. */
static void set_timer(timer_t timer, unsigned milliseconds)
{
    enum { PER_SECOND = 1000, NANOSECONDS = 1000000 };
    struct timespec time = {milliseconds / PER_SECOND,
                            (long)(milliseconds % PER_SECOND) * NANOSECONDS};
    timer_settime(timer, 0, &(struct itimerspec){time, time}, NULL);
}

void fuzz_keep_pressing_ctrl_c(unsigned milliseconds)
{
    set_timer(ctrl_c_timer, milliseconds);
}

/* Where a signal has its default action, qsim takes it over for good, and remembers it. */
static void ignore_signal(int number)
{
    (void)number;
}

/* Files. */

void fuzz_write_file(const char *name, const void *data, size_t size)
{
    unlink(name);
    int fd = open(name, O_WRONLY | O_CREAT | O_EXCL, S_IRWXU);
    bool written = fd >= 0 && write(fd, data, size) == (ssize_t)size && close(fd) == 0;
    assert(written);
}

/* A guest may have taken away any permission. */
static void empty_folder(int parent, const char *name)
{
    fchmodat(parent, name, S_IRWXU, 0);
    DIR *folder = fdopendir(openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW));
    assert(folder);
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
            continue;
        if (entry->d_type == DT_DIR)
            empty_folder(dirfd(folder), entry->d_name);
        unlinkat(dirfd(folder), entry->d_name, entry->d_type == DT_DIR ? AT_REMOVEDIR : 0);
    }
    closedir(folder);
}

static size_t count_descriptors(void)
{
    DIR *folder = opendir("/proc/self/fd");
    assert(folder);
    size_t count = 0;
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

/* Starting. */

static char *absolute(const char *path)
{
    char *whole = realpath(path, NULL);
    if (!whole)
        err(EXIT_FAILURE, "%s", path);
    return whole;
}

/* The symbolizer is another program, which could be neither started nor read from the jail. */
static void start_symbolizer(void)
{
    char name[NAME_MAX];
    __sanitizer_symbolize_pc(__builtin_return_address(0), "%f", name, sizeof name);
}

static void add_default_arguments(const char *work)
{
    static const char *const defaults[] = {"-close_fd_mask=3",    "-handle_int=0",
                                           "-timeout=300",        "-report_slow_units=300",
                                           "-rss_limit_mb=3072",  "-malloc_limit_mb=600",
                                           "-print_final_stats=1"};
    for (size_t i = 0; i < COUNT_OF(defaults); i++)
        ARRAY_PUSH(arguments, alloc_string(defaults[i]));
    ARRAY_PUSH(arguments, alloc_printf("-artifact_prefix=%s/", work));
}

/* Inputs, corpora and a dictionary that lie outside `work` are shared to be read. */
static void enter_jail_with(char **given, const char *work)
{
    static const char dictionary[] = "-dict=", seconds[] = "--cpu-seconds=";
    ARRAY(struct jail_share) shares = {0};
    ARRAY_PUSH(shares, (struct jail_share){work, .writable = true});
    for (; *given; given++) {
        int flag = strncmp(*given, dictionary, strlen(dictionary)) ? 0 : (int)strlen(dictionary);
        if (strncmp(*given, seconds, strlen(seconds)) == 0) {
            cpu_limit = strtol(*given + strlen(seconds), NULL, 0) * CLOCKS_PER_SEC;
        } else if (**given == '-' && !flag) {
            ARRAY_PUSH(arguments, *given);
        } else {
            char *path = absolute(*given + flag);
            char *argument = alloc_printf("%.*s%s", flag, *given, path);
            ARRAY_PUSH(arguments, argument);
            if (strncmp(path, work, strlen(work)) != 0)
                ARRAY_PUSH(shares, (struct jail_share){.path = argument + flag});
            free(path);
        }
    }
    jail_enter(shares.items, shares.count);
    ARRAY_CLEAR(shares);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    closefrom(STDERR_FILENO + 1);
    start_symbolizer();
    char *program = absolute("/proc/self/exe"), *work = alloc_printf("%s.work", program);
    mkdir(work, ACCESSPERMS);
    free(program);
    ARRAY_PUSH(arguments, **argv); /* libFuzzer refuses any other spelling */
    add_default_arguments(work);
    enter_jail_with(*argv + 1, work);
    free(work);
    *argc = (int)arguments.count;
    ARRAY_PUSH(arguments, NULL);
    *argv = arguments.items;

    if (!freopen("/dev/null", "r", stdin))
        err(EXIT_FAILURE, "/dev/null");
    signals_ignore_failed_writes();
    sigaction(SIGINT, &(struct sigaction){.sa_handler = ignore_signal}, NULL);
    hang_timer = create_timer(CLOCK_PROCESS_CPUTIME_ID, SIGABRT);
    ctrl_c_timer = create_timer(CLOCK_MONOTONIC, SIGINT);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    size_t descriptors = count_descriptors();
    set_timer(hang_timer, HANG_CPU_MILLISECONDS);
    fuzz_one(data, size);
    set_timer(ctrl_c_timer, 0);
    set_timer(hang_timer, 0);
    empty_folder(AT_FDCWD, JAIL_SCRATCH);
    assert(count_descriptors() == descriptors);
    if (cpu_limit && clock() > cpu_limit)
        raise(SIGUSR1); /* libFuzzer's way to be asked to end */
    return 0;
}

const char *__ubsan_default_options(void)
{
    return "print_stacktrace=1";
}
