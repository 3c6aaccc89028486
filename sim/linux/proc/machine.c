/* What /proc and /sys say of the machine as a whole. */
#include <inttypes.h>
#include <time.h>

#include "sim/linux/calls/calls.h"
#include "sim/linux/proc/proc.h"

enum { TICK = NANOSECONDS / GUEST_TICKS_PER_SECOND };

static void write_self(FILE *out, const struct proc_node *node)
{
    fprintf(out, "%d", node->reader->id);
}

static void write_thread_self(FILE *out, const struct proc_node *node)
{
    const struct task *running = node->reader->system->running;
    fprintf(out, "%d/task/%d", node->reader->id, running ? running->id : node->reader->id);
}

static void write_cpuinfo(FILE *out, const struct proc_node *node)
{
    node->reader->abi->write_cpuinfo(out, node->reader->isa, node->reader->system->processors);
}

static void write_meminfo(FILE *out, const struct proc_node *node)
{
    (void)node;
    static const char *const whole[] = {"MemTotal:", "MemFree:", "MemAvailable:"};
    static const char *const none[] = {
        "Buffers:",  "Cached:", "SwapCached:", "Active:", "Inactive:",    "SwapTotal:",
        "SwapFree:", "Dirty:",  "Shmem:",      "Slab:",   "SReclaimable:"};
    for (size_t i = 0; i < COUNT_OF(whole); i++)
        fprintf(out, "%-16s%8" PRIu64 " kB\n", whole[i], (uint64_t)GUEST_MEMORY_BYTES >> 10);
    for (size_t i = 0; i < COUNT_OF(none); i++)
        fprintf(out, "%-16s%8d kB\n", none[i], 0);
}

static unsigned count_ready(const struct system *system)
{
    unsigned count = 0;
    ARRAY_EACH (task, system->tasks)
        count += (*task)->state == TASK_READY || *task == system->running;
    return count;
}

static void write_ticks(FILE *out, uint64_t busy, uint64_t whole)
{
    fprintf(out, " %" PRIu64 " 0 0 %" PRIu64 " 0 0 0 0 0 0\n", busy / TICK, (whole - busy) / TICK);
}

static void write_stat(FILE *out, const struct proc_node *node)
{
    const struct system *system = node->reader->system;
    uint64_t now = system_now(system);
    fputs("cpu ", out);
    write_ticks(out, machine_now(system->machine), now * system->processors);
    for (unsigned i = 0; i < system->processors; i++) {
        fprintf(out, "cpu%u", i);
        write_ticks(out, machine_processor_instructions(system->machine, i), now);
    }
    fprintf(out,
            "intr 0\nctxt 0\nbtime %" PRIu64 "\nprocesses %d\nprocs_running %u\nprocs_blocked 0\n",
            (time_read_clock(node->reader, CLOCK_REALTIME) - now) / NANOSECONDS,
            system->next_id - GUEST_PID, count_ready(system));
}

static void write_uptime(FILE *out, const struct proc_node *node)
{
    const struct system *system = node->reader->system;
    double up = (double)system_now(system), busy = (double)machine_now(system->machine);
    fprintf(out, "%.2f %.2f\n", up / NANOSECONDS, (up * system->processors - busy) / NANOSECONDS);
}

static void write_loadavg(FILE *out, const struct proc_node *node)
{
    const struct system *system = node->reader->system;
    fprintf(out, "0.00 0.00 0.00 %u/%zu %d\n", count_ready(system), system->tasks.count,
            system->next_id - 1);
}

static void write_uuid(FILE *out, const struct proc_node *node)
{
    static const char form[] = "xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx\n";
    uint8_t random[sizeof form];
    process_random_bytes(node->reader, random, sizeof random);
    for (size_t i = 0; form[i]; i++)
        fputc(form[i] == 'x' ? "0123456789abcdef"[random[i] % 16] : form[i], out);
}

static void write_processors(FILE *out, const struct proc_node *node)
{
    unsigned last = node->reader->system->processors - 1;
    fprintf(out, last ? "0-%u\n" : "%u\n", last);
}

static int64_t next_processor(struct proc_node *node, int64_t least)
{
    return least < node->reader->system->processors ? least : -1;
}

/* clang-format off */
#define FOLDER(name, ...) {name, S_IFDIR, .children = (const struct proc_entry[]){__VA_ARGS__, {0}}}
#define TEXT(name, words) {name, S_IFREG, .text = words "\n"}

const struct proc_entry proc_root = FOLDER("",
    FOLDER("proc",
        {"", S_IFDIR, .children = proc_process_entries, .next = proc_next_process},
        {"self", S_IFLNK, .write = write_self},
        {"thread-self", S_IFLNK, .write = write_thread_self},
        {"mounts", S_IFLNK, .text = "self/mounts"},
        {"cpuinfo", S_IFREG, .write = write_cpuinfo},
        {"loadavg", S_IFREG, .write = write_loadavg},
        {"meminfo", S_IFREG, .write = write_meminfo},
        {"stat", S_IFREG, .write = write_stat},
        {"uptime", S_IFREG, .write = write_uptime},
        TEXT("filesystems", "nodev\tproc\nnodev\tsysfs"),
        TEXT("version", "Linux version " GUEST_RELEASE " (" GUEST_HOST_NAME ")"),
        FOLDER("sys",
            FOLDER("kernel",
                TEXT("hostname", GUEST_HOST_NAME),
                TEXT("ngroups_max", "65536"),
                TEXT("osrelease", GUEST_RELEASE),
                TEXT("ostype", "Linux"),
                FOLDER("random", {"uuid", S_IFREG, .write = write_uuid})),
            FOLDER("net", FOLDER("core", TEXT("somaxconn", "4096"))),
            FOLDER("vm", TEXT("max_map_count", "65530"), TEXT("overcommit_memory", "0")))),
    FOLDER("sys", FOLDER("devices", FOLDER("system", FOLDER("cpu",
        {"online", S_IFREG, .write = write_processors},
        {"possible", S_IFREG, .write = write_processors},
        {"present", S_IFREG, .write = write_processors},
        {"cpu", S_IFDIR, .children = (const struct proc_entry[]){TEXT("online", "1"), {0}},
         .next = next_processor})))));
/* clang-format on */
