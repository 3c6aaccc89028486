/* Mappings of files. A file's bytes are copied into the guest's memory, where the input log sees
 * them. A shared mapping and its file are brought together whenever a system call could show that
 * they differ. */
#pragma once

#include "sim/linux/files.h"
#include "sim/observer.h"

/* A range that is not private anonymous memory. */
struct mapping {
    guest_addr start, end;
    bool is_copy;      /* a private copy of a file */
    struct file *file; /* for a shared mapping of a file; otherwise NULL */
    uint64_t offset;
    uint8_t *agreed; /* with `file`: the bytes on which it and the memory last agreed */
};

struct mappings {
    ARRAY(struct mapping) list;
    size_t shared_count;      /* of those with a file */
    struct placement library; /* the one whose segments are being mapped, if it has an image */
};

/* Copies from a host descriptor into mapped memory, as far as the file goes. */
bool mappings_copy_in(struct process *process, int host, uint64_t offset, guest_addr start,
                      uint64_t size);
/* Notes a mapping whose memory has been filled. It takes a reference to the file for itself. */
void mappings_add(struct process *process, struct mapping mapping);
/* The first that overlaps the range, or NULL. It lasts until the list changes. */
const struct mapping *mappings_find(const struct process *process, guest_addr start, uint64_t size);
/* Saves and forgets what is mapped in a range that is about to be unmapped or replaced. */
void mappings_remove(struct process *process, guest_addr start, uint64_t size);
void mappings_clear(struct process *process);

/* Writes the guest's changes to their files, and leaves the guest alone. */
void mappings_save_all(struct process *process);
/* These also bring the files' changes in: for a range of memory, and for part of a file. The second
 * takes FILE_POSITION too, and returns whether the file has a shared mapping. */
void mappings_sync_range(struct process *process, guest_addr start, uint64_t size);
bool mappings_sync_file(struct process *process, const struct file *file, int64_t offset,
                        uint64_t size);

/* Libraries (libraries.c). */

/* The guest has mapped memory: from `offset` of a file, or anonymous if `file` is NULL. If that is
 * part of loading a library, places the library's image. */
void libraries_note_mapping(struct process *process, const struct file *file, uint64_t offset,
                            struct memory_range range);
