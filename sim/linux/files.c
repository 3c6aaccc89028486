/* The table of descriptors. */
#include "sim/linux/files.h"

#include <unistd.h>

#include "sim/linux/backing.h"
#include "sim/linux/call.h"
#include "sim/linux/kinds/kinds.h"
#include "sim/linux/net/socket.h"

void files_raise_host_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

void files_open_stdio(struct process *process, const int stdio[3], bool *stdin_was_read)
{
    files_raise_host_limit();
    for (int number = STDIN_FILENO; number <= STDERR_FILENO; number++) {
        int host = fcntl(stdio[number], F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
        if (host < 0)
            continue;
        struct file *file = file_create(host);
        file_borrow(file, number, stdin_was_read);
        if (process->hermetic)
            stream_adopt(file, number);
        files_put(process, file, number, false);
    }
}

void files_drop_openings(struct files *files)
{
    ARRAY_EACH (opening, files->openings)
        file_release(opening->file);
    ARRAY_CLEAR(files->openings);
}

void files_clear(struct process *process)
{
    for (size_t i = 0; i < process->files.table.count; i++)
        files_close(process, (int64_t)i);
    ARRAY_CLEAR(process->files.table);
    files_drop_openings(&process->files);
}

void commons_clear(struct system *system)
{
    struct commons *commons = &system->commons;
    sockets_clear(system);
    backings_clear(system);
    ARRAY_CLEAR(commons->lockers);
    buffer_clear(&commons->scratch);
    map_clear(&commons->inodes);
}

struct file *files_get(const struct files *files, int64_t number)
{
    return (uint64_t)number < files->table.count ? files->table.items[number].file : NULL;
}

int files_add(struct process *process, struct file *file, int64_t lowest, bool close_on_exec)
{
    while (files_get(&process->files, lowest))
        lowest++;
    int number = files_put(process, file, lowest, close_on_exec);
    return number < 0 ? -EMFILE : number;
}

int files_put(struct process *process, struct file *file, int64_t number, bool close_on_exec)
{
    struct files *files = &process->files;
    file->system = process->system;
    if ((uint64_t)number >= process->limits[RLIMIT_NOFILE].rlim_cur) {
        file_release(file);
        return -EBADF;
    }
    while (files->table.count <= (uint64_t)number)
        ARRAY_PUSH(files->table, (struct descriptor){0});
    files_close(process, number);
    files->table.items[number] = (struct descriptor){file, close_on_exec};
    return (int)number;
}

int files_add_pair(struct call *call, struct file *pair[2], bool close_on_exec, uint64_t address,
                   int numbers[2])
{
    for (int i = 0; i < 2; i++)
        numbers[i] = files_add(call->process, pair[i], 0, close_on_exec);
    int result = MIN(numbers[1], 0);
    for (size_t i = 0; i < 2 && address && !result; i++)
        result = call_put_number(call, address + i * sizeof(int), sizeof(int), numbers[i]);
    for (int i = 0; i < 2 && result; i++)
        files_close(call->process, numbers[i]);
    return result;
}

void files_close(struct process *process, int64_t number)
{
    struct file *file = files_get(&process->files, number);
    if (!file)
        return;
    process->files.table.items[number].file = NULL;
    locks_note_close(process, file);
    file_release(file);
}

uint64_t files_inode(struct process *process, uint64_t device, uint64_t inode)
{
    struct map *inodes = &process->system->commons.inodes;
    if (!process->hermetic)
        return inode;
    if (!map_get_number(inodes, device, inode))
        map_put_number(inodes, device, inode, inodes->count + 1);
    return map_get_number(inodes, device, inode);
}

uint8_t *files_scratch(struct process *process, size_t size)
{
    struct buffer *scratch = &process->system->commons.scratch;
    scratch->size = 0;
    return buffer_extend(scratch, MAX(size, 1));
}
