/* The guest's open files and its table of descriptors. A guest's number is only ever an index in
 * that table, so qsim's own descriptors are out of its reach. */
#pragma once

#include <sys/stat.h>
#include <sys/uio.h>

#include "sim/base/alloc.h"
#include "sim/base/bytes.h"
#include "sim/base/map.h"

struct call;
struct process;

enum file_kind {
    FILE_HOST,
    FILE_RANDOM, /* /dev/random or /dev/urandom, whose bytes come from the seed */
    FILE_PIPE,   /* a pipe of the guest's own, which nobody else will fill or drain */
    FILE_STREAM, /* hermetic stdio: whatever it is, it acts as a pipe that is always ready */
};

struct folder_entry {
    char *name;
    uint64_t inode;
    uint8_t type;
};

/* What descriptors made by dup share. */
struct file {
    enum file_kind kind;
    int host;
    unsigned references;
    struct stat opened; /* its state when it was opened */
    char *path;         /* for naming an image; may be NULL */
    bool *was_read;     /* set by each read; may be NULL */

    /* FILE_STREAM. */
    int access;          /* O_RDONLY or O_WRONLY */
    struct buffer ahead; /* read from the host, and not yet by the guest */
    bool ended;

    /* A folder being listed. */
    ARRAY(struct folder_entry) entries;
    uint64_t next_entry;
};

struct files {
    ARRAY(struct descriptor {
        struct file *file; /* NULL if the number is free */
        bool close_on_exec;
    })
    table;
    struct buffer scratch; /* for bytes on their way into the guest */
    struct map inodes;     /* the hermetic numbers of the files seen so far */

    /* How far a write had come when the machine stopped in it, so that it can be tried again. */
    uint64_t written, written_at_event;
};

/* Takes `host` over. The file has one reference. */
struct file *file_create(int host);
struct file *file_share(struct file *file);
void file_release(struct file *file);
void file_forget_entries(struct file *file);

void files_open_stdio(struct process *process, const int stdio[3], bool *stdin_was_read);
void files_clear(struct files *files);
/* NULL if that descriptor is not open. */
struct file *files_get(const struct files *files, int64_t number);
/* These take one reference over, even when they fail, and return the descriptor or minus an errno.
 * Adding takes the first free number from `lowest` on; putting closes what had the number. */
int files_add(struct process *process, struct file *file, int64_t lowest, bool close_on_exec);
int files_put(struct process *process, struct file *file, int64_t number, bool close_on_exec);
void files_close(struct files *files, int64_t number);

/* The inode number that the guest is told. */
uint64_t files_inode(struct process *process, uint64_t device, uint64_t inode);
/* `size` bytes that last until the next use. */
uint8_t *files_scratch(struct files *files, size_t size);

/* Moving bytes (transfer.c). These return how many, or minus an errno. */

enum { FILE_POSITION = -1 }; /* as an offset: use the file's own position, and advance it */
enum { FILE_CHUNK_BYTES = 1 << 20 };

int64_t file_read(struct call *call, struct file *file, uint8_t *data, size_t size, int64_t offset);
/* Uses `parts` up. */
int64_t file_write(struct call *call, struct file *file, struct iovec *parts, int count,
                   int64_t offset);
