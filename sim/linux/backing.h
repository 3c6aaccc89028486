/* What lies behind shared mappings: a segment, in which all guests see each other's stores at once.
 * If it stands for a file, the two are merged whenever a system call could show that they differ,
 * and from time to time. What that brings in is poked into a mapping, where the input log sees it.
 */
#pragma once

#include "sim/linux/file.h"
#include "sim/segment.h"

struct backing {
    struct system *system;
    struct segment *segment;
    unsigned references; /* one for each mapping, and one for a System V id */

    struct file *file; /* NULL if it is anonymous */
    uint8_t *agreed;   /* the bytes on which the file and the segment last agreed */
    uint64_t extent;   /* no mapping has reached past this */

    /* System V's shared memory. */
    struct {
        int id; /* 0 if it is none */
        int key, creator, last_user;
        unsigned mode;
        uint64_t size;
        bool is_removed;
    } shm;
};

/* These give one reference, or NULL if the host has no room. `end` is that of the file's part
 * which is about to be mapped. */
struct backing *backing_create(struct system *system, uint64_t size, struct error *error);
struct backing *backing_of_file(struct system *system, struct file *file, uint64_t end,
                                struct error *error);
struct backing *backing_adopt(struct system *system, struct segment *segment);
/* Gives it `agreed`, as zeros. False if the host has no room. */
bool backing_reserve_agreed(struct backing *backing, struct error *error);
void backing_release(struct backing *backing);
void backings_clear(struct system *system);

/* Merges what is mapped of a part of it with its file. Without `refresh`, only the file changes. */
void backing_sync(struct backing *backing, uint64_t offset, uint64_t size, bool refresh);
/* The same for any backing of that file. It takes FILE_POSITION, and returns whether there is one.
 */
bool backings_sync_file(struct system *system, const struct file *file, int64_t offset,
                        uint64_t size);
/* Writes every change to its file, and leaves the guests alone. */
void backings_save(struct system *system);

/* Merges the next megabyte, in turn, of those whose files a process outside could change. */
void backings_sweep(struct system *system);
/* Does that if it is due, which it is every few milliseconds of the guest's time. */
void backings_sweep_if_due(struct system *system);
/* The time until then, or WAIT_FOREVER if there is nothing to sweep. */
int64_t backings_time_left(const struct system *system);
