/* The log of loads and stores, and its way to traffic.h. It is followed in batches, on a second
 * thread while the guest runs on. A record is a narrow tag and then a word. */
#pragma once

#include "profiler/flow/traffic.h"
#include "profiler/gate.h"
#include "sim/base/task.h"
#include "sim/taps.h"

/* The fields of a tag. */
enum {
    ACCESS_TAG_REACH = 7, /* the size less 1 */
    ACCESS_TAG_STORE = 1 << 3,
    ACCESS_TAG_ALIGN_SHIFT = 4, /* of the address's bits to drop, as wide as the reach */
    ACCESS_TAG_FOCUS = 1 << 7,  /* no access: its word starts with a TAP_CROSSINGS */
    ACCESS_TAG_PARTY_SHIFT = 8,
};

struct accesses {
    struct tap_log log;
    unsigned word_bytes;
    /* In these two, the word of a focus starts with whether the accesses after it count. */
    struct buffer waiting, batch;
    struct task task;
    struct traffic *traffic; /* the task's until accesses_settle */
};

/* Empties the log. `gate` may be NULL. */
void accesses_drain(struct accesses *accesses, const struct gate *gate, const struct logs *logs);
/* Follows all that has been drained. */
void accesses_settle(struct accesses *accesses);
void accesses_clear(struct accesses *accesses);
