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
    ACCESS_TAG_FOCUS =
        1 << 7, /* no access: a TAP_CROSSINGS, and once drained whether what follows counts */
    ACCESS_TAG_PARTY_SHIFT = 8,
};

/* The log keeps its records until they make a batch, and then changes places with the last one. */
struct accesses {
    struct tap_log log;
    uint8_t *fresh; /* the records that came after the latest drain */
    struct tap_log batch;
    unsigned word_bytes;
    const struct gate *gate; /* NULL without a focus */
    struct task task;
    struct traffic *traffic; /* the task's until accesses_settle */
};

void accesses_begin(struct accesses *accesses, struct traffic *traffic, const struct gate *gate);
void accesses_drain(struct accesses *accesses, const struct logs *logs);
/* Drops what has not been drained. */
void accesses_take_back(struct accesses *accesses);
/* Follows all that has been drained. */
void accesses_settle(struct accesses *accesses);
void accesses_clear(struct accesses *accesses);
