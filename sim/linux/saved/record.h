/* What a saved state says of one open file of the host. */
#pragma once

#include "sim/base/archive.h"

enum { ACCESS_PATH_ONLY = 3 }; /* after O_RDONLY, O_WRONLY and O_RDWR */

struct host_record {
    enum {
        RECORD_PATH,
        RECORD_STDIO,   /* `number` says which */
        RECORD_REMOVED, /* it has no name, so its `contents` are here */
        RECORD_TWIN,    /* the same file as the record `number`, which is RECORD_REMOVED */
    } kind;
    uint64_t number;
    char *path;
    unsigned mode, access;
    bool appends, is_needed;
    int64_t offset, size, seconds, nanoseconds; /* the last two: when it was modified */
    unsigned seals;
    struct buffer contents;
    ARRAY(struct held_lock {
        bool is_flock;
        bool is_exclusive;
        int64_t start;
        int64_t length; /* 0 for all the rest */
    })
    locks;
};

void host_record_archive(struct archive *archive, struct host_record *record);
void host_record_clear(struct host_record *record);
