/* Does what its arguments say, in turn. Each word takes the next as its operand. */
#include "check.h"

#include <alloca.h>
#include <dirent.h>
#include <dlfcn.h>
#include <limits.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>

static char text[PATH_MAX];

static int number(const char *operand)
{
    return (int)strtol(operand, NULL, 0);
}

static void report(long result)
{
    if (result < 0)
        printf("errno %d\n", errno);
}

static void cat(const char *path)
{
    int fd = open(path, O_RDONLY);
    report(fd);
    if (fd >= 0)
        printf("%.*s\n", (int)read(fd, text, 64), text);
}

static void put(const char *path)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_APPEND, 0666);
    report(fd < 0 ? fd : write(fd, "put", 3));
}

static void link_of(const char *path)
{
    printf("%.*s\n", (int)readlink(path, text, sizeof text), text);
}

static void list(const char *path)
{
    DIR *folder = opendir(path);
    for (struct dirent *entry; folder && (entry = readdir(folder));)
        puts(entry->d_name);
}

static void change_folder(const char *path)
{
    report(chdir(path));
}

static void open_descriptors(const char *limit)
{
    for (int fd = 0; fd < number(limit); fd++)
        if (close(dup(fd)) == 0)
            printf("%d\n", fd);
}

static void call(const char *which)
{
    report(syscall(number(which), 0, 0, 0));
}

static void send_self(const char *which)
{
    report(raise(number(which)));
}

static void probe_process(const char *which)
{
    report(kill(number(which), 0));
}

static void handle(const char *which)
{
    signal(number(which), _exit);
}

static void ignore(const char *which)
{
    signal(number(which), SIG_IGN);
}

static void toggle_block(const char *which)
{
    sigset_t set, old;
    sigemptyset(&set);
    sigaddset(&set, number(which));
    sigprocmask(SIG_BLOCK, &set, &old);
    if (sigismember(&old, number(which)))
        sigprocmask(SIG_UNBLOCK, &set, NULL);
}

static void use_pipe(const char *how)
{
    int ends[2];
    report(pipe(ends));
    if (strcmp(how, "empty") == 0)
        report(read(ends[0], text, 1));
    close(ends[0]);
    report(write(ends[1], "x", 1));
}

static void store_shared(const char *path)
{
    memset(mmap(NULL, 6, PROT_READ | PROT_WRITE, MAP_SHARED, open(path, O_RDWR), 0), '-', 6);
}

static void store_at(const char *address)
{
    *(volatile int *)number(address) = 1;
}

static void use_stack(const char *size)
{
    volatile char *room = alloca(number(size));
    *room = 1;
}

static void run_on_stack(const char *value)
{
    unsigned words[] = {0x03e00008, 0x24020000 | number(value)}; /* jr $ra; li $v0, value */
    __builtin___clear_cache((char *)words, (char *)(words + 2));
    printf("%d\n", ((int (*)(void))words)());
}

static void limit_memory(const char *megabytes)
{
    report(setrlimit(RLIMIT_AS, &(struct rlimit){number(megabytes) << 20, RLIM_INFINITY}));
    int count = 0;
    for (char *volatile block; (block = malloc(1 << 20));)
        count++;
    printf("%d\n", count);
}

/* Prints how many mappings it could add, and then tries for one more in other ways. */
static void split_mapping(const char *pages)
{
    long page = getpagesize(), size = number(pages) * page, at = page;
    char *start = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    while (at < size && mprotect(start + at, page, PROT_NONE) == 0)
        at += 2 * page;
    printf("%ld\n", at / page);
    report(mmap(NULL, page, PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED ? -1 : 0);
    report(munmap(start + at, page));
    report(munmap(start, size));
}

static void use_library(const char *path)
{
    void *library = dlopen(path, RTLD_NOW);
    if (!library) {
        puts("no library");
        return;
    }
    printf("%d\n", ((int (*)(int))dlsym(library, "triple"))(14));
    dlclose(library);
}

static void say(const char *words)
{
    puts(words);
}

static const struct {
    const char *word;
    void (*act)(const char *operand);
} acts[] = {
    {"cat", cat},
    {"put", put},
    {"link", link_of},
    {"list", list},
    {"cd", change_folder},
    {"descriptors", open_descriptors},
    {"call", call},
    {"raise", send_self},
    {"probe", probe_process},
    {"handle", handle},
    {"ignore", ignore},
    {"block", toggle_block},
    {"pipe", use_pipe},
    {"share", store_shared},
    {"store", store_at},
    {"stack", use_stack},
    {"trampoline", run_on_stack},
    {"limit", limit_memory},
    {"split", split_mapping},
    {"library", use_library},
    {"say", say},
};

int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IONBF, 0);
    for (int i = 1; i + 1 < argc; i += 2)
        for (size_t k = 0; k < sizeof acts / sizeof *acts; k++)
            if (strcmp(argv[i], acts[k].word) == 0)
                acts[k].act(argv[i + 1]);
    return 0;
}
