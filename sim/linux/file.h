/* An open file: what descriptors made by dup or fork share. It is either the host's, or simulated
 * so that the host's timing cannot show. Each kind has a file in kinds/ and a table of operations.
 * Events are spelled as the host's poll has them. */
#pragma once

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include "sim/base/alloc.h"
#include "sim/base/bytes.h"

struct archive;
struct call;
struct envelope;
struct file;
struct system;

enum { FILE_POSITION = -1 }; /* as an offset: use the file's own position, and advance it */
enum { FILE_CHUNK_BYTES = 1 << 20 };
enum { FILE_READABLE = POLLIN | POLLRDNORM, FILE_WRITABLE = POLLOUT | POLLWRNORM };

/* One step of a read or a write. */
struct transfer {
    uint8_t *data; /* a write leaves it alone */
    size_t size;
    int64_t offset;
    int flags;                 /* the host's MSG_ flags */
    struct envelope *envelope; /* for a socket; may be NULL */
};

/* None of these waits, and any may be NULL. */
struct file_kind {
    const char *name; /* in /proc/self/fd, unless the file has a path */
    /* They return a count or minus an errno, which is -EAGAIN if they would have to wait. */
    int64_t (*read)(struct call *call, struct file *file, const struct transfer *transfer);
    int64_t (*write)(struct call *call, struct file *file, const struct transfer *transfer);
    /* If this is NULL, every offset is FILE_POSITION. */
    int64_t (*seek)(struct file *file, int64_t offset, int whence);
    /* The events that hold, among which may be some that were not asked for. If NULL, the file is
     * always ready. */
    unsigned (*poll)(struct call *call, struct file *file, unsigned events);
    /* Has the call wait for whatever, beside the file's activity, may bring those events. */
    void (*watch)(struct call *call, struct file *file, unsigned events);
    /* For FIONREAD. */
    int64_t (*count_unread)(struct file *file);
    /* Opens it again through /proc, for a file that is not the host's. */
    struct file *(*reopen)(struct file *file, int flags);
    void (*close)(struct file *file);
    /* For a saved state, both ways (saved/files.c): its `state`, and later the files it names. */
    void (*archive)(struct archive *archive, struct file *file);
    void (*archive_links)(struct archive *archive, struct file *file);
    bool can_peek; /* its `read` heeds MSG_PEEK */
};

/* What calls wait on. The counts give epoll its edges. */
struct activity {
    uint64_t inputs, outputs;
};

struct folder_entry {
    char *name;
    uint64_t inode;
    uint8_t type;
};

struct file {
    const struct file_kind *kind;
    struct system *system; /* NULL until it has a descriptor, if it is the host's */
    void *state;           /* the kind's own */
    int host;              /* -1 if it is simulated */
    int flags;             /* the host's O_ flags, as the guest is to see them */
    unsigned references;
    unsigned watchers;         /* epoll's pointers, which keep the struct but not the file open */
    struct activity *activity; /* `own_activity`, unless several files are of one pipe */
    struct activity own_activity;
    int64_t read_timeout, write_timeout; /* in nanoseconds; 0 for none */

    struct stat opened; /* its state when it was opened */
    char *path;         /* may be NULL */
    bool is_borrowed;   /* other host processes have it too, so the host's flags are not ours */
    uint8_t stream;     /* then, which of stdio it was at first */
    bool *was_read;     /* set by each read; may be NULL */

    /* A folder being listed. */
    ARRAY(struct folder_entry) entries;
    uint64_t next_entry;
};

/* Takes `host` over. The file has one reference. */
struct file *file_create(int host);
/* The same for a simulated file. `type` is S_IFIFO or the like, or 0. */
struct file *file_simulate(struct call *call, const struct file_kind *kind, void *state,
                           mode_t type, int flags);
/* Marks it as that one of qsim's stdio. */
void file_borrow(struct file *file, int stream, bool *stdin_was_read);
struct file *file_share(struct file *file);
void file_release(struct file *file);
void file_drop_watcher(struct file *file);
void file_forget_entries(struct file *file);

bool file_is_same(const struct file *a, const struct file *b);
/* `access` is O_RDONLY or O_WRONLY. */
bool file_allows(const struct file *file, int access);

/* Those of the events that hold, with POLLHUP and POLLERR. */
unsigned file_poll(struct call *call, struct file *file, unsigned events);
/* Has the call wait for the events, among other things. */
void file_watch(struct call *call, struct file *file, unsigned events);
/* What a handler returns if it cannot go on without the events: -EAGAIN, or wait_block's result. */
int file_wait(struct call *call, struct file *file, unsigned events);
/* Says that something has come to be read (POLLIN), or room to write (POLLOUT). */
void activity_note(struct system *system, struct activity *activity, unsigned events);
/* For a file whose changes cannot be seen as they happen: says that the guest has used up an event,
 * so that it is news to epoll when it next holds. That wakes only those who wait on `outputs`. */
void file_note_exhausted(struct file *file, unsigned events);

/* One try of a kind's `read` or `write`, with the checks that all kinds need. */
int64_t file_read(struct call *call, struct file *file, const struct transfer *transfer);
int64_t file_write(struct call *call, struct file *file, const struct transfer *transfer);
int64_t file_seek(struct file *file, int64_t offset, int whence);
