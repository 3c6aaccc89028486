/* The table of descriptors. */
#include "sim/linux/files.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "sim/linux/process.h"

struct file *file_create(int host)
{
    struct file *file = NEW(struct file);
    file->host = host;
    file->references = 1;
    fstat(host, &file->opened);
    return file;
}

struct file *file_share(struct file *file)
{
    file->references++;
    return file;
}

void file_forget_entries(struct file *file)
{
    ARRAY_EACH (entry, file->entries)
        free(entry->name);
    ARRAY_CLEAR(file->entries);
}

void file_release(struct file *file)
{
    if (!file || --file->references)
        return;
    close(file->host);
    file_forget_entries(file);
    buffer_clear(&file->ahead);
    free(file->path);
    free(file);
}

void files_open_stdio(struct process *process, const int stdio[3], bool *stdin_was_read)
{
    for (int number = STDIN_FILENO; number <= STDERR_FILENO; number++) {
        int host = fcntl(stdio[number], F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
        if (host < 0)
            continue;
        struct file *file = file_create(host);
        file->was_read = number == STDIN_FILENO ? stdin_was_read : NULL;
        if (process->hermetic) {
            file->kind = FILE_STREAM;
            file->access = number == STDIN_FILENO ? O_RDONLY : O_WRONLY;
            file->opened =
                (struct stat){.st_ino = number + 1, .st_mode = S_IFIFO | 0600, .st_nlink = 1};
        }
        files_put(process, file, number, false);
    }
}

void files_clear(struct files *files)
{
    ARRAY_EACH (descriptor, files->table)
        file_release(descriptor->file);
    ARRAY_CLEAR(files->table);
    buffer_clear(&files->scratch);
    map_clear(&files->inodes);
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
    if ((uint64_t)number >= process->limits[RLIMIT_NOFILE].rlim_cur) {
        file_release(file);
        return -EBADF;
    }
    while (files->table.count <= (uint64_t)number)
        ARRAY_PUSH(files->table, (struct descriptor){0});
    files_close(files, number);
    files->table.items[number] = (struct descriptor){file, close_on_exec};
    return (int)number;
}

void files_close(struct files *files, int64_t number)
{
    file_release(files->table.items[number].file);
    files->table.items[number].file = NULL;
}

uint64_t files_inode(struct process *process, uint64_t device, uint64_t inode)
{
    struct map *inodes = &process->files.inodes;
    if (!process->hermetic)
        return inode;
    if (!map_get_number(inodes, device, inode))
        map_put_number(inodes, device, inode, inodes->count + 1);
    return map_get_number(inodes, device, inode);
}

uint8_t *files_scratch(struct files *files, size_t size)
{
    files->scratch.size = 0;
    return buffer_extend(&files->scratch, MAX(size, 1));
}
