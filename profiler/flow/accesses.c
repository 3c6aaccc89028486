#include "profiler/flow/accesses.h"

enum {
    BATCH_BYTES = 1 << 20, /* outweighs the start of a thread */
    RECORDS_AHEAD = 16,    /* the shadow of a later access is fetched meanwhile */
};

struct access {
    uint32_t tag;
    guest_addr address;
};

static inline struct access access_at(const uint8_t *record, unsigned word_bytes)
{
    uint32_t tag = (uint32_t)tap_read(&record, TAP_NARROW);
    guest_addr dropped = tag >> ACCESS_TAG_ALIGN_SHIFT & ACCESS_TAG_REACH;
    return (struct access){tag, tap_read(&record, word_bytes) & ~dropped};
}

/* Returns the first record that is not of the usual kind. */
static inline __attribute__((always_inline)) const uint8_t *
follow_quickly(struct traffic *traffic, const uint8_t *next, const uint8_t *end,
               unsigned word_bytes, bool has_cpus)
{
    const size_t step = TAP_NARROW + word_bytes;
    const uint32_t *actors = traffic->actors.running.items;
    for (; next < end; next += step) {
        const uint8_t *later = next + RECORDS_AHEAD * step + TAP_NARROW;
        traffic_prefetch(traffic, tap_read(&later, word_bytes));
        struct access access = access_at(next, word_bytes);
        uint32_t actor = actors[access.tag >> ACCESS_TAG_PARTY_SHIFT];
        if (!actor || /* as for a focus, which has PARTY_INITIAL */
            !traffic_access_quickly(traffic, access.address, access.tag & ACCESS_TAG_REACH,
                                    access.tag & ACCESS_TAG_STORE, actor, has_cpus))
            break;
    }
    return next;
}

/* Inline, so that the last two parameters are constants. */
static inline __attribute__((always_inline)) void
follow(struct traffic *traffic, const struct buffer *batch, unsigned word_bytes, bool has_cpus)
{
    const uint8_t *next = batch->data, *end = next + batch->size;
    for (bool counts = true;; next += TAP_NARROW + word_bytes) {
        if (counts)
            next = follow_quickly(traffic, next, end, word_bytes, has_cpus);
        if (next == end)
            return;
        struct access access = access_at(next, word_bytes);
        if (access.tag & ACCESS_TAG_FOCUS)
            counts = next[TAP_NARROW];
        else
            traffic_access(traffic, access.address, (access.tag & ACCESS_TAG_REACH) + 1,
                           access.tag & ACCESS_TAG_STORE,
                           actors_running(&traffic->actors, access.tag >> ACCESS_TAG_PARTY_SHIFT),
                           counts);
    }
}

static void *follow_batch(void *context)
{
    const struct accesses *accesses = context;
    struct traffic *traffic = accesses->traffic;
    if (accesses->word_bytes == TAP_NARROW && traffic->has_cpus)
        follow(traffic, &accesses->batch, TAP_NARROW, true);
    else if (accesses->word_bytes == TAP_NARROW)
        follow(traffic, &accesses->batch, TAP_NARROW, false);
    else if (traffic->has_cpus)
        follow(traffic, &accesses->batch, TAP_WIDE, true);
    else
        follow(traffic, &accesses->batch, TAP_WIDE, false);
    return NULL;
}

/* What is waiting becomes the batch, with some room after it for looking ahead. */
static void take_batch(struct accesses *accesses)
{
    enum { ROOM = RECORDS_AHEAD * (TAP_NARROW + TAP_WIDE) };
    task_wait(&accesses->task);
    memset(buffer_extend(&accesses->waiting, ROOM), 0, ROOM);
    struct buffer spare = accesses->batch;
    accesses->batch = accesses->waiting;
    accesses->batch.size -= ROOM;
    accesses->waiting = spare;
    accesses->waiting.size = 0;
    actors_make_room(&accesses->traffic->actors);
}

static void answer_focuses(struct accesses *accesses, const struct gate *gate,
                           const struct logs *logs)
{
    size_t step = TAP_NARROW + accesses->word_bytes;
    uint8_t *opening = memset(buffer_extend(&accesses->waiting, step), 0, step);
    memcpy(opening, &(uint32_t){ACCESS_TAG_FOCUS}, TAP_NARROW);
    opening[TAP_NARROW] = gate_was_open(gate, 0);
    for (uint8_t *record = accesses->log.start; record < accesses->log.next; record += step) {
        const uint8_t *field = record;
        if (tap_read(&field, TAP_NARROW) & ACCESS_TAG_FOCUS)
            record[TAP_NARROW] =
                gate_was_open(gate, tap_crossings_before(logs, tap_read(&field, TAP_NARROW)));
    }
}

void accesses_drain(struct accesses *accesses, const struct gate *gate, const struct logs *logs)
{
    struct tap_log *log = &accesses->log;
    if (log->next == log->start)
        return;
    if (gate)
        answer_focuses(accesses, gate, logs);
    buffer_put(&accesses->waiting, log->start, (size_t)(log->next - log->start));
    log->next = log->start;
    if (accesses->waiting.size >= BATCH_BYTES) {
        take_batch(accesses);
        task_start(&accesses->task, follow_batch, accesses);
    }
}

void accesses_settle(struct accesses *accesses)
{
    take_batch(accesses);
    follow_batch(accesses);
}

void accesses_clear(struct accesses *accesses)
{
    task_wait(&accesses->task);
    tap_log_clear(&accesses->log);
    buffer_clear(&accesses->waiting);
    buffer_clear(&accesses->batch);
}
