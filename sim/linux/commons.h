/* What the files, sockets and mappings of all guest processes share. It is empty when zeroed. */
#pragma once

#include "sim/base/map.h"
#include "sim/linux/file.h"
#include "sim/linux/locks.h"

/* The numbers of devices that the host does not have. */
enum { SIMULATED_DEVICE = 0xfff0, PROC_DEVICE };

struct commons {
    struct buffer scratch; /* for bytes on their way into or out of a guest */
    struct map inodes;     /* the hermetic numbers of the files seen so far */
    uint64_t last_inode;   /* of simulated files */
    int foreground;        /* the process group that has the terminal; 0 for the first one */

    struct activity fifos;        /* of all named pipes */
    ARRAY(struct locker) lockers; /* see locks.h */
    ARRAY(struct socket *) sockets;
    unsigned ports_given;

    ARRAY(struct backing *) backings; /* see backing.h */
    int last_shared_id;               /* of System V's shared memory */
    int64_t next_sweep;               /* by system_now */
    size_t sweep_backing;             /* how far backings_sweep has come */
    uint64_t sweep_offset;
};

/* Once no process has a file or a mapping. */
void commons_clear(struct system *system);
