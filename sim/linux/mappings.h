/* What a space has mapped, other than private anonymous memory. A private mapping of a file is a
 * copy of its bytes, poked in where the input log sees them. A shared one is part of a backing. */
#pragma once

#include "sim/linux/files.h"
#include "sim/observer.h"

struct mapping {
    guest_addr start, end;
    struct file *file;       /* NULL if it is anonymous */
    struct backing *backing; /* NULL if it is private */
    uint64_t offset;
    bool is_read_only; /* it may never be made writable */
};

/* What a search for room showed: no `size` free bytes end above `top`. So the next one need not
 * pass all the mappings up there again. */
struct search {
    uint64_t size; /* 0 if there was none */
    guest_addr top;
};

enum { MAPPINGS_SEARCHES = 16 };

struct mappings {
    ARRAY(struct mapping) list;                /* in order, and apart */
    struct search searches[MAPPINGS_SEARCHES]; /* the latest for each size in pages */
    struct placement library; /* the one whose segments are being mapped, if it has an image */
};

/* Copies from a host descriptor into mapped memory, as far as the file goes. */
bool mappings_copy_in(struct process *process, int host, uint64_t offset, guest_addr start,
                      uint64_t size);
/* Where mmap puts so many bytes: as high as they fit. 0 if there is no room. */
guest_addr mappings_find_room(const struct process *process, uint64_t size);
/* For a list that was read from a file. */
void mappings_sort(struct mappings *mappings);
/* Notes a mapping whose memory is in place, instead of any that were there. It takes references for
 * itself. */
void mappings_add(struct process *process, struct mapping mapping);
/* Replaces what is in the mapping's range with it, bytes and all. False if the host has no room. */
bool mappings_make(struct process *process, struct mapping mapping, unsigned permissions);
/* The first that overlaps the range, or NULL. It lasts until the list changes. */
const struct mapping *mappings_find(const struct process *process, guest_addr start, uint64_t size);
/* The mapping at `start`, cut or stretched to that range; it is anonymous if there is none. */
struct mapping mappings_part(const struct process *process, guest_addr start, uint64_t size);
void mappings_unmap(struct process *process, guest_addr start, uint64_t size);
/* Saves and forgets them all, and leaves the memory alone. */
void mappings_clear(struct process *process);
/* Merges the shared mappings in a range with their files. */
void mappings_sync_range(struct process *process, guest_addr start, uint64_t size);

/* Libraries (libraries.c). */

/* A file keeps its image, and so its counts, when it is loaded again, unless it has changed. */
struct image *libraries_image_of(struct process *process, const struct file *file,
                                 struct error *error);
/* The guest has mapped memory: from `offset` of a file, or anonymous if `file` is NULL. If that is
 * part of loading a library, places the library's image. */
void libraries_note_mapping(struct process *process, const struct file *file, uint64_t offset,
                            struct memory_range range);
