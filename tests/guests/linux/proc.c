/* /proc and /sys against what the guest knows by other means. It takes the number of processors. */
#include "check.h"

#include <dirent.h>
#include <linux/capability.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/sysinfo.h>

static char text[1 << 14];

static size_t load(const char *format, int number)
{
    char path[64];
    sprintf(path, format, number);
    FILE *file = fopen(path, "r");
    size_t size = file ? fread(text, 1, sizeof text - 1, file) : 0;
    text[size] = '\0';
    CHECK(file && fclose(file) == 0);
    return size;
}

static long number_after(const char *label)
{
    const char *found = strstr(text, label);
    return found ? atol(found + strlen(label)) : -1;
}

static int count_entries(const char *path)
{
    struct dirent **entries;
    return scandir(path, &entries, NULL, NULL) - 2;
}

static int links_to(const char *path, const char *start)
{
    char target[4096] = "";
    return readlink(path, target, sizeof target - 1) > 0 && !strncmp(target, start, strlen(start));
}

/* Whether the line of the map that holds the address has those rights and ends so. */
static int is_mapped(const void *address, const char *rights, const char *end)
{
    load("/proc/self/maps", 0);
    for (char *line = strtok(text, "\n"); line; line = strtok(NULL, "\n")) {
        unsigned long start, limit;
        char seen[5];
        if (sscanf(line, "%lx-%lx %4s", &start, &limit, seen) == 3 &&
            (unsigned long)address - start < limit - start)
            return !strncmp(seen, rights, strlen(rights)) &&
                   strcmp(line + strlen(line) - strlen(end), end) == 0;
    }
    return 0;
}

static void *in_thread(void *unused)
{
    /* Run-time systems ask for these as they start, and qemu-user has none of them. */
    CHECK(prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0) == 0 && prctl(PR_SET_TIMERSLACK, 1) == 0);
    CHECK(prctl(PR_CAPBSET_READ, CAP_LAST_CAP) >= 0 && prctl(PR_CAPBSET_READ, 63) == -1);
    CHECK(prctl(PR_SET_VMA, -1, 0, 0, 0) == -1 && errno == EINVAL);
    prctl(PR_SET_NAME, "worker");
    load("/proc/self/task/%d/comm", gettid());
    CHECK(strcmp(text, "worker\n") == 0 && count_entries("/proc/self/task") == 2);
    load("/proc/thread-self/status", 0);
    CHECK(number_after("\nPid:") == gettid() && number_after("Threads:") == 2);
    return unused;
}

static void itself(char **argv)
{
    CHECK(load("/proc/self/cmdline", 0) == strlen(argv[0]) + strlen(argv[1]) + 2);
    CHECK(strcmp(text, argv[0]) == 0);
    CHECK(load("/proc/self/environ", 0) == 4 && strcmp(text, "A=b") == 0);
    CHECK(load("/proc/self/auxv", 0) > 10 * sizeof(long));
    for (unsigned long pair[2], at = 0; memcpy(pair, text + at, sizeof pair), pair[0];
         at += sizeof pair)
        CHECK(getauxval(pair[0]) == pair[1]);

    int id = 0, parent = 0, fields = 0;
    load("/proc/%d/stat", getpid());
    CHECK(sscanf(text, "%d (proc) R %d", &id, &parent) == 2 && id == getpid() &&
          parent == getppid());
    for (char *field = strtok(text, " "); field; field = strtok(NULL, " "))
        fields++;
    CHECK(fields == 52);
    load("/proc/self/statm", 0);
    long pages = atol(text);
    void *shared = mmap(NULL, 9 * getpagesize(), PROT_READ, MAP_SHARED, create("mapped", "x"), 0);
    load("/proc/self/statm", 0);
    CHECK(atol(text) == pages + 9 && is_mapped(shared, "r--s", "/mapped"));
    CHECK(is_mapped(&id, "rw", "[stack]") && is_mapped(malloc(1), "rw-p", "[heap]"));
    CHECK(is_mapped(is_mapped, "r-xp", "/proc") && is_mapped(strerror(EIO), "r", ""));

    pthread_t thread;
    pthread_attr_t attributes; /* which the C library takes from the map */
    CHECK(pthread_getattr_np(pthread_self(), &attributes) == 0);
    CHECK(pthread_create(&thread, NULL, in_thread, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

static void descriptors(void)
{
    int ends[2], before = count_entries("/proc/self/fd");
    CHECK(pipe(ends) == 0 && dup2(ends[0], 40) == 40 && count_entries("/dev/fd") == before + 3);
    CHECK(links_to("/proc/self/fd/40", "pipe:[") && links_to("/proc/self/cwd", getcwd(NULL, 0)));
    FAILS(open("/proc/self/status", O_WRONLY), EACCES);
    FAILS(open("/proc/self/status/x", O_RDONLY), ENOTDIR);

    pid_t child = IN_CHILD(CHECK(read(ends[0], text, 1) == 1));
    usleep(1000);
    load("/proc/%d/status", child);
    CHECK(number_after("PPid:") == getpid() && strstr(text, "State:\tS"));
    CHECK(write(ends[1], "x", 1) == 1 && usleep(1000) == 0 && load("/proc/%d/status", child));
    CHECK(strstr(text, "State:\tZ") && load("/proc/%d/maps", child) == 0 && reap(child) == 0);
    sprintf(text, "/proc/%d", child);
    FAILS(access(text, F_OK), ENOENT);
    CHECK(chdir("/proc/self/fd/..") == 0 && holds("comm", "proc\n") && chdir("../..") == 0);
    CHECK(strcmp(getcwd(NULL, 0), "/") == 0);
}

static void machine(int processors)
{
    struct sysinfo info = {0};
    CHECK(get_nprocs() == processors && get_nprocs_conf() == processors && sysinfo(&info) == 0);
    load("/sys/devices/system/cpu/online", 0);
    CHECK(number_after("0-") == processors - 1);
    load("/proc/meminfo", 0);
    CHECK(number_after("MemTotal:") == (long)((long long)info.totalram * info.mem_unit / 1024));
    load("/proc/cpuinfo", 0);
#ifdef __alpha__
    CHECK(number_after("cpus active\t\t:") == processors);
#else
    int listed = 0;
    for (char *at = text; (at = strstr(at, "\nprocessor")); at++)
        listed++;
    CHECK(listed == processors);
#endif
}

int main(int argc, char **argv)
{
    (void)argc;
    itself(argv);
    machine(atoi(argv[1]));
    descriptors();
    return finish();
}
