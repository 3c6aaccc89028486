/* Finding, opening and reading the places in /proc and /sys. */
#include <dirent.h>
#include <string.h>

#include "sim/base/text.h"
#include "sim/linux/proc/proc.h"
#include "sim/linux/saved/saving.h"

enum { PROC_BLOCK_BYTES = 1024, NUMBER_DIGITS_MAX = 9, HASH_FACTOR = 31 };
enum { READABLE = S_IRUSR | S_IRGRP | S_IROTH, SEARCHABLE = S_IXUSR | S_IXGRP | S_IXOTH };

/* Whether the entry is called that. If so, it makes the node stand for it. */
static bool take_entry(struct proc_node *node, const struct proc_entry *entry, const char *name,
                       size_t length)
{
    size_t prefix = strlen(entry->name);
    if (length < prefix || strncmp(name, entry->name, prefix) != 0)
        return false;
    size_t digits = entry->next ? strspn(name + prefix, "0123456789") : 0;
    if (prefix + digits != length || (entry->next && (!digits || digits > NUMBER_DIGITS_MAX)))
        return false;
    struct proc_node child = *node;
    child.entry = entry;
    int64_t number = digits ? strtoll(name + prefix, NULL, DECIMAL) : 0;
    if ((digits && entry->next(&child, number) != number) ||
        (entry->target && !entry->target(&child)))
        return false;
    *node = child;
    return true;
}

int proc_find(struct process *reader, const char *path, struct proc_node *node)
{
    *node = (struct proc_node){.entry = &proc_root, .reader = reader};
    while (*path++ == '/') {
        size_t length = strcspn(path, "/");
        const struct proc_entry *entry = node->entry->children;
        if (!entry)
            return -ENOTDIR;
        while (entry->name && !take_entry(node, entry, path, length))
            entry++;
        if (!entry->name)
            return -ENOENT;
        path += length;
    }
    return 0;
}

static uint64_t inode_of(const char *path)
{
    uint32_t hash = 0;
    for (; *path; path++)
        hash = hash * HASH_FACTOR + (uint8_t)*path;
    return (hash & INT32_MAX) | 1;
}

/* A folder has two, and one for each folder in it. Programs count their threads that way. */
static nlink_t count_links(const struct proc_node *node)
{
    nlink_t links = S_ISDIR(node->entry->type) ? 2 : 1;
    for (const struct proc_entry *entry = node->entry->children; entry && entry->name; entry++) {
        if (!S_ISDIR(entry->type))
            continue;
        struct proc_node child = *node;
        links += !entry->next;
        for (int64_t number = 0; entry->next && (number = entry->next(&child, number)) >= 0;
             number++)
            links++;
    }
    return links;
}

int proc_status(struct process *reader, const char *path, struct stat *status)
{
    struct proc_node node;
    TRY(proc_find(reader, path, &node));
    mode_t type = node.entry->type;
    mode_t rights = S_ISLNK(type) ? ACCESSPERMS : READABLE | (S_ISDIR(type) ? SEARCHABLE : 0);
    *status = (struct stat){.st_dev = PROC_DEVICE,
                            .st_ino = inode_of(path),
                            .st_mode = type | rights,
                            .st_nlink = count_links(&node),
                            .st_uid = node.process ? node.process->euid : 0,
                            .st_gid = node.process ? node.process->egid : 0,
                            .st_blksize = PROC_BLOCK_BYTES};
    return 0;
}

/* The caller frees it. */
static char *text_of(const struct proc_node *node, size_t *size)
{
    char *text = NULL;
    FILE *out = text_open_stream(&text, size);
    if (node->entry->write)
        node->entry->write(out, node);
    else
        fputs(node->entry->text, out);
    fclose(out);
    return text;
}

int proc_read_link(struct process *reader, const char *path, char target[PATH_MAX])
{
    struct proc_node node;
    TRY(proc_find(reader, path, &node));
    if (!S_ISLNK(node.entry->type))
        return -EINVAL;
    if (node.entry->target)
        return paths_name_of(node.process, node.entry->target(&node), target);
    size_t size = 0;
    char *text = text_of(&node, &size);
    int length = snprintf(target, PATH_MAX, "%s", text);
    free(text);
    return length;
}

static void add_entry(struct file *folder, char *name, mode_t type)
{
    char *path = alloc_printf("%s/%s", folder->path, name);
    ARRAY_PUSH(folder->entries, (struct folder_entry){name, inode_of(path), IFTODT(type)});
    free(path);
}

int proc_list(struct process *reader, struct file *folder)
{
    struct proc_node node;
    TRY(proc_find(reader, folder->path, &node));
    if (!node.entry->children)
        return -ENOTDIR;
    add_entry(folder, alloc_string("."), S_IFDIR);
    add_entry(folder, alloc_string(".."), S_IFDIR);
    for (const struct proc_entry *entry = node.entry->children; entry->name; entry++) {
        struct proc_node child = node;
        if (!entry->next && (!entry->target || entry->target(&child)))
            add_entry(folder, alloc_string(entry->name), entry->type);
        for (int64_t number = 0; entry->next && (number = entry->next(&child, number)) >= 0;
             number++)
            add_entry(folder, alloc_printf("%s%d", entry->name, (int)number), entry->type);
    }
    return 0;
}

/* An open file's text is made afresh by each read from its start. */
struct reading {
    char *text;
    size_t size;
    int64_t position;
};

static int64_t read_proc(struct call *call, struct file *file, const struct transfer *transfer)
{
    struct reading *reading = file->state;
    uint64_t at = transfer->offset == FILE_POSITION ? reading->position : transfer->offset;
    if (S_ISDIR(file->opened.st_mode))
        return -EISDIR;
    if (!at || !reading->text) {
        struct proc_node node;
        if (proc_find(call->process, file->path, &node) < 0 || !S_ISREG(node.entry->type))
            return -ESRCH;
        free(reading->text);
        reading->text = text_of(&node, &reading->size);
    }
    at = MIN(at, reading->size);
    size_t size = MIN(transfer->size, reading->size - at);
    memcpy(transfer->data, reading->text + at, size);
    if (transfer->offset == FILE_POSITION)
        reading->position += (int64_t)size;
    return (int64_t)size;
}

static int64_t seek_proc(struct file *file, int64_t offset, int whence)
{
    struct reading *reading = file->state;
    uint64_t position = (uint64_t)offset + (whence == SEEK_CUR ? reading->position : 0);
    if ((whence != SEEK_SET && whence != SEEK_CUR) || position > INT32_MAX)
        return -EINVAL;
    return reading->position = (int64_t)position;
}

static void close_proc(struct file *file)
{
    struct reading *reading = file->state;
    free(reading->text);
    free(reading);
}

ARCHIVE_COVERS(struct reading, 24);
static void archive_proc(struct archive *archive, struct file *file)
{
    struct reading *reading = file->state = archive->reads ? NEW(struct reading) : file->state;
    ARCHIVE_UP_TO(archive, reading->position, INT32_MAX);
    archive_require(archive, file->path);
    if (!archive_number(archive, reading->text != NULL, true))
        return;
    reading->size = archive_size(archive, reading->size);
    if (archive->reads)
        reading->text = alloc_zeroed(reading->size + 1, 1);
    archive_bytes(archive, reading->text, reading->size);
}

const struct file_kind proc_kind = {
    .read = read_proc, .seek = seek_proc, .close = close_proc, .archive = archive_proc};

int proc_open(struct call *call, const char *path, int flags, struct file **file)
{
    struct stat status;
    TRY(proc_status(call->process, path, &status));
    if (S_ISLNK(status.st_mode))
        return -ELOOP;
    if (flags & O_DIRECTORY && !S_ISDIR(status.st_mode))
        return -ENOTDIR;
    if ((flags & O_ACCMODE) != O_RDONLY)
        return S_ISDIR(status.st_mode) ? -EISDIR : -EACCES;
    *file = file_simulate(call, &proc_kind, NEW(struct reading), 0,
                          flags & (O_NONBLOCK | O_PATH | O_DIRECTORY));
    (*file)->opened = status;
    (*file)->path = alloc_string(path);
    return 0;
}
