/* What /proc says of each guest process and thread. */
#include <inttypes.h>
#include <string.h>

#include "sim/linux/backing.h"
#include "sim/linux/calls/calls.h"
#include "sim/linux/proc/proc.h"

enum { TICK = NANOSECONDS / GUEST_TICKS_PER_SECOND };
/* Where Linux starts the names in a map, which depends on the size of a word. */
enum { NAME_COLUMN = 25, NAME_COLUMNS_PER_BYTE = 6 };

static void write_memory(FILE *out, const struct process *process, guest_addr start, guest_addr end)
{
    const uint8_t *bytes = memory_view(process->memory, start, end - start, MEMORY_MAPPED);
    if (bytes)
        fwrite(bytes, 1, end - start, out);
}

static void write_cmdline(FILE *out, const struct proc_node *node)
{
    const struct space *space = node->process->space;
    if (space)
        write_memory(out, node->process, space->start.arguments, space->start.environment);
}

static void write_environ(FILE *out, const struct proc_node *node)
{
    const struct space *space = node->process->space;
    if (space)
        write_memory(out, node->process, space->start.environment, space->start.environment_end);
}

static void write_auxv(FILE *out, const struct proc_node *node)
{
    const struct space *space = node->process->space;
    if (space)
        write_memory(out, node->process, space->start.auxiliary, space->start.auxiliary_end);
}

static const char *name_of(const struct proc_node *node)
{
    return node->task ? node->task->name : node->process->name;
}

static int id_of(const struct proc_node *node)
{
    return node->task ? node->task->id : node->process->id;
}

static void write_comm(FILE *out, const struct proc_node *node)
{
    fprintf(out, "%s\n", name_of(node));
}

static const char *state_of(const struct proc_node *node)
{
    const struct process *process = node->process;
    if (process->state == PROCESS_STOPPED)
        return "T (stopped)";
    if (!node->task || process->state != PROCESS_RUNNING)
        return "Z (zombie)";
    bool runs = node->task->state == TASK_READY || node->task == process->system->running;
    return runs ? "R (running)" : "S (sleeping)";
}

/* All memory counts as resident. */
static uint64_t mapped_bytes(const struct process *process)
{
    uint64_t size = 0;
    if (process->space)
        ARRAY_EACH (range, process->memory->ranges)
            size += range->end - range->start;
    return size;
}

static void write_statm(FILE *out, const struct proc_node *node)
{
    uint64_t pages = mapped_bytes(node->process) >> node->process->isa->page_bits;
    fprintf(out, "%" PRIu64 " %" PRIu64 " 0 0 0 0 0\n", pages, pages);
}

static void write_stat(FILE *out, const struct proc_node *node)
{
    /* As proc(5) numbers them. Those that are not named here are 0. */
    enum {
        PPID = 4,
        PGRP,
        SESSION,
        TPGID = 8,
        UTIME = 14,
        CUTIME = 16,
        PRIORITY = 18,
        THREADS = 20
    };
    enum { VSIZE = 23, RSS, STACK = 28, EXIT_SIGNAL = 38, PROCESSOR, BRK = 47, ARGUMENTS };
    enum { ARGUMENTS_END = ARGUMENTS + 1, ENVIRONMENT, ENVIRONMENT_END, LAST, USUAL_PRIORITY = 20 };
    const struct process *process = node->process;
    const struct space *space = process->space ? process->space : &(struct space){0};
    const int64_t fields[LAST + 1] = {
        [PPID] = process_parent_id(process),
        [PGRP] = process->group,
        [SESSION] = process->session,
        [TPGID] = -1,
        [UTIME] = (node->is_of_task ? task_time(node->task) : process_time(process)) / TICK,
        [CUTIME] = process->time_of_children / TICK,
        [PRIORITY] = USUAL_PRIORITY,
        [THREADS] = process->task_count,
        [VSIZE] = (int64_t)mapped_bytes(process),
        [RSS] = (int64_t)(mapped_bytes(process) >> process->isa->page_bits),
        [STACK] = (int64_t)space->start.sp,
        [EXIT_SIGNAL] = process->exit_signal,
        [PROCESSOR] = node->task ? node->task->processor : 0,
        [BRK] = (int64_t)space->heap_start,
        [ARGUMENTS] = (int64_t)space->start.arguments,
        [ARGUMENTS_END] = (int64_t)space->start.environment,
        [ENVIRONMENT] = (int64_t)space->start.environment,
        [ENVIRONMENT_END] = (int64_t)space->start.environment_end};
    fprintf(out, "%d (%s) %c", id_of(node), name_of(node), state_of(node)[0]);
    for (size_t i = PPID; i <= LAST; i++)
        fprintf(out, " %" PRId64, fields[i]);
    fputc('\n', out);
}

static void write_signals(FILE *out, const struct process *process, const char *name,
                          signal_set set)
{
    fprintf(out, "%s:\t", name);
    for (unsigned bits = process->abi->signal_count; bits; bits -= 64)
        fprintf(out, "%016" PRIx64, (uint64_t)(set >> (bits - 64)));
    fputc('\n', out);
}

static void write_status(FILE *out, const struct proc_node *node)
{
    const struct process *process = node->process;
    fprintf(out, "Name:\t%s\nUmask:\t%04o\nState:\t%s\nTgid:\t%d\nPid:\t%d\nPPid:\t%d\n",
            name_of(node), process->paths.umask, state_of(node), process->id, id_of(node),
            process_parent_id(process));
    fprintf(out, "TracerPid:\t0\nUid:\t%u\t%u\t%u\t%u\nGid:\t%u\t%u\t%u\t%u\n", process->uid,
            process->euid, process->euid, process->euid, process->gid, process->egid, process->egid,
            process->egid);
    static const char *const sizes[] = {"VmPeak", "VmSize", "VmHWM", "VmRSS"};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        fprintf(out, "%s:\t%8" PRIu64 " kB\n", sizes[i], mapped_bytes(process) >> 10);
    fprintf(out, "Threads:\t%u\n", process->task_count);
    if (!node->task)
        return;
    write_signals(out, process, "SigPnd", signals_pending(node->task));
    write_signals(out, process, "SigBlk", node->task->signals.blocked);
    fprintf(out, "Cpus_allowed:\t%" PRIx64 "\n", node->task->affinity);
}

/* Where the next line of the map begins, after `start`. */
static guest_addr next_boundary(const struct process *process, guest_addr start, guest_addr end)
{
    const struct space *space = process->space;
    const guest_addr fixed[] = {space->heap_start, process_page_up(process, space->heap_end),
                                process_stack_bottom(process), process->abi->stack_top};
    for (size_t i = 0; i < COUNT_OF(fixed); i++)
        end = fixed[i] > start ? MIN(end, fixed[i]) : end;
    ARRAY_EACH (mapping, space->mappings.list) {
        guest_addr edge = mapping->start > start ? mapping->start : mapping->end;
        end = edge > start ? MIN(end, edge) : end;
    }
    return end;
}

static void write_map(FILE *out, struct process *process, struct memory_range range)
{
    const struct space *space = process->space;
    struct mapping mapping = mappings_part(process, range.start, range.end - range.start);
    char path[PATH_MAX] = "";
    uint64_t inode = 0;
    if (mapping.file) {
        paths_name_of(process, mapping.file, path);
        inode = files_inode(process, mapping.file->opened.st_dev, mapping.file->opened.st_ino);
    } else if (mapping.backing && mapping.backing->shm.id) {
        snprintf(path, sizeof path, "/SYSV%08x (deleted)", mapping.backing->shm.key);
    } else if (mapping.backing) {
        snprintf(path, sizeof path, "/dev/zero (deleted)");
    } else if (range.start >= space->heap_start && range.start < space->heap_end) {
        snprintf(path, sizeof path, "[heap]");
    } else if (range.start - process_stack_bottom(process) < GUEST_STACK_BYTES) {
        snprintf(path, sizeof path, "[stack]");
    }
    unsigned rights = range.permissions;
    int width =
        fprintf(out, "%08" PRIx64 "-%08" PRIx64 " %c%c%c%c %08" PRIx64 " 00:%02d %" PRIu64 " ",
                range.start, range.end, rights & MEMORY_READ ? 'r' : '-',
                rights & MEMORY_WRITE ? 'w' : '-', rights & MEMORY_EXEC ? 'x' : '-',
                mapping.backing ? 's' : 'p', mapping.offset, inode != 0, inode);
    int column = NAME_COLUMN + (int)process->isa->word_bytes * NAME_COLUMNS_PER_BYTE;
    fprintf(out, "%*s%s\n", path[0] ? MAX(column - width, 0) : 0, "", path);
}

static void write_maps(FILE *out, const struct proc_node *node)
{
    struct process *process = node->process;
    if (!process->space)
        return;
    ARRAY_EACH (whole, process->memory->ranges) {
        for (struct memory_range range = *whole; range.start < whole->end;
             range.start = range.end) {
            range.end = next_boundary(process, range.start, whole->end);
            write_map(out, process, range);
        }
    }
}

/* The guest's files are the host's, and so are the places where they are mounted. */
static void write_mounts(FILE *out, const struct proc_node *node)
{
    FILE *host = node->process->hermetic ? NULL : fopen("/proc/self/mounts", "re");
    if (!host) {
        fputs("rootfs / rootfs rw 0 0\n", out);
        return;
    }
    for (int letter; (letter = getc(host)) != EOF;)
        putc(letter, out);
    fclose(host);
}

static struct file *program_of(const struct proc_node *node)
{
    return node->process->paths.program;
}

static struct file *folder_of(const struct proc_node *node)
{
    return node->process->paths.cwd;
}

static struct file *file_of(const struct proc_node *node)
{
    return node->file;
}

static int64_t next_descriptor(struct proc_node *node, int64_t least)
{
    const struct files *files = &node->process->files;
    for (; (uint64_t)least < files->table.count; least++) {
        node->file = files_get(files, least);
        if (node->file)
            return least;
    }
    return -1;
}

static int64_t next_task(struct proc_node *node, int64_t least)
{
    node->task = NULL;
    node->is_of_task = true;
    TASKS_OF (task, node->process)
        if ((*task)->id >= least && (!node->task || (*task)->id < node->task->id))
            node->task = *task;
    return node->task ? node->task->id : -1;
}

int64_t proc_next_process(struct proc_node *node, int64_t least)
{
    const struct system *system = node->reader->system;
    node->process = NULL;
    ARRAY_EACH (process, system->processes)
        if ((*process)->id >= least && (!node->process || (*process)->id < node->process->id))
            node->process = *process;
    if (!node->process)
        return -1;
    node->task = task_find(system, node->process->id);
    return node->process->id;
}

static const struct proc_entry descriptor_entries[] = {
    {"", S_IFLNK, .target = file_of, .next = next_descriptor}, {0}};
/* A thread's folder has all that a process's has, but the first entry. */
static const struct proc_entry task_entries[] = {
    {"", S_IFDIR, .children = proc_process_entries + 1, .next = next_task}, {0}};

const struct proc_entry proc_process_entries[] = {
    {"task", S_IFDIR, .children = task_entries}, {"fd", S_IFDIR, .children = descriptor_entries},
    {"cwd", S_IFLNK, .target = folder_of},       {"exe", S_IFLNK, .target = program_of},
    {"auxv", S_IFREG, .write = write_auxv},      {"cmdline", S_IFREG, .write = write_cmdline},
    {"comm", S_IFREG, .write = write_comm},      {"environ", S_IFREG, .write = write_environ},
    {"maps", S_IFREG, .write = write_maps},      {"mounts", S_IFREG, .write = write_mounts},
    {"stat", S_IFREG, .write = write_stat},      {"statm", S_IFREG, .write = write_statm},
    {"status", S_IFREG, .write = write_status},  {0},
};
