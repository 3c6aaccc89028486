/* What the parts of Linux share while they are saved or restored. Each function here does both; see
 * sim/base/archive.h. Counts of references are not in the file: reading a pointer takes one. */
#pragma once

#include "sim/base/archive.h"
#include "sim/linux/saved/saved.h"
#include "sim/linux/task.h"

struct address;
struct socket;

struct host_files {
    ARRAY(struct host_file {
        int host;   /* -1 once it is taken */
        int stream; /* the number of the stdio that it is, or -1 */
    })
    list;
    bool *stdin_was_read;
    void (*strace)(const char *line);
};

struct saving {
    struct archive archive;
    struct system *system;
    const struct abi *abi;

    /* Numbered as they are first met. When reading, this list has a reference to each. */
    ARRAY(struct file *) files;
    struct map numbers; /* when writing: of those, plus 1, by address */
    /* What a task may wait on. */
    ARRAY(const void *) objects;
    bool needs_files; /* those that are met now are ones that the guest cannot go on without */

    struct host_files *hosts;        /* when reading */
    struct container_writer *writer; /* the rest are for writing */
    struct stat replaced;            /* by the state; zeros if there is no such file */
    size_t hosts_written;
    struct map removed; /* the numbers, plus 1, of host files whose bytes are kept, by inode */
};

static inline struct saving *saving_of(struct archive *archive)
{
    return CONTAINER_OF(archive, struct saving, archive);
}

/* system.c */

/* NULL is allowed. */
void saving_image(struct archive *archive, struct image **image);

/* processes.c */

void saving_processes(struct archive *archive);
void saving_signal_set(struct archive *archive, signal_set *set);
void saving_signal_queue(struct archive *archive, struct signal_queue *queue);

/* tasks.c */

/* First which there are, with the files that their calls hold; and after all files, the rest. */
void saving_task_list(struct archive *archive);
void saving_tasks(struct archive *archive);

/* files.c */

/* One that is read is good to release, even after a failure. Only then, or if it is optional, may
 * it be NULL. */
void saving_file(struct archive *archive, struct file **file);
void saving_optional_file(struct archive *archive, struct file **file);
/* The same, for a pointer that is no reference. */
void saving_file_pointer(struct archive *archive, struct file **file);
void saving_activity(struct archive *archive, struct activity *activity);
void saving_descriptors(struct archive *archive, struct files *files);
/* Once all other files have been met. */
void saving_links(struct archive *archive);

/* record.c */

/* The `archive` of the kinds that are files of the host. */
void saving_host_file(struct archive *archive, struct file *file);

/* mappings.c */

/* When reading, each backing gets one reference more than it should have. */
void saving_backings(struct archive *archive);
void saving_space(struct archive *archive, struct process *process);

/* sockets.c, and the files of their topics. */

void paths_archive(struct archive *archive, struct process *process);
void socket_archive(struct archive *archive, struct file *file);
void socket_archive_links(struct archive *archive, struct file *file);
void socket_archive_options(struct archive *archive, struct socket *socket);
void socket_archive_packets(struct archive *archive, struct socket *socket);
/* Whether they are nested only as epoll_ctl allows. */
bool epolls_are_sound(struct archive *archive);
void address_archive(struct archive *archive, struct address *address);
