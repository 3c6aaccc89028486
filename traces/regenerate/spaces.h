/* The code of every address space of a trace, as its CODE chunks change it. */
#pragma once

#include "traces/regenerate/code.h"

/* Set the pool's trace, and zero the rest. */
struct spaces {
    struct code_pool pool;
    struct map codes;     /* by number: struct code */
    uint64_t changing;    /* the one that changes are of */
    ARRAY(unsigned) gone; /* for the reader to empty */
    bool interprets;      /* no slice is translated */
};

void spaces_clear(struct spaces *spaces);
/* Reads and makes one change, whose time has been read. False if it is malformed. */
bool spaces_change(struct spaces *spaces, struct reader *in);
/* Ready to be walked. It lasts until the next change. NULL if the trace has said nothing of it. */
struct code *spaces_code(struct spaces *spaces, unsigned space);
