#include "profiler/flow/accesses.h"

enum {
    MOST_RECORD_BYTES = TAP_NARROW + TAP_WIDE,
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
follow(struct traffic *traffic, const struct tap_log *batch, unsigned word_bytes, bool has_cpus)
{
    const uint8_t *next = batch->start, *end = batch->next;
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

/* With a focus, the records of each drain follow one that says how they start. */
static void open_drain(struct accesses *accesses)
{
    struct tap_log *log = &accesses->log;
    if (accesses->gate) {
        memcpy(log->next, &(uint32_t){ACCESS_TAG_FOCUS}, TAP_NARROW);
        memset(log->next + TAP_NARROW, 0, accesses->word_bytes);
        log->next += TAP_NARROW + accesses->word_bytes;
    }
    accesses->fresh = log->next;
}

static void take_batch(struct accesses *accesses)
{
    task_wait(&accesses->task);
    struct tap_log spare = accesses->batch;
    accesses->batch = accesses->log;
    accesses->log = spare;
    accesses->log.next = spare.start;
    memset(accesses->batch.next, 0, (size_t)RECORDS_AHEAD * MOST_RECORD_BYTES);
    open_drain(accesses);
    actors_make_room(&accesses->traffic->actors);
}

static void answer_focuses(struct accesses *accesses, const struct logs *logs)
{
    size_t step = TAP_NARROW + accesses->word_bytes;
    *(accesses->fresh - accesses->word_bytes) = gate_was_open(accesses->gate, 0);
    for (uint8_t *record = accesses->fresh; record < accesses->log.next; record += step) {
        const uint8_t *field = record;
        if (tap_read(&field, TAP_NARROW) & ACCESS_TAG_FOCUS)
            record[TAP_NARROW] = gate_was_open(
                accesses->gate, tap_crossings_before(logs, tap_read(&field, TAP_NARROW)));
    }
}

/* An instruction has at most a focus and an access, and taps ask for twice a row's bytes. So they
 * never move these logs, and half of each is left for a batch. */
void accesses_begin(struct accesses *accesses, struct traffic *traffic, const struct gate *gate)
{
    enum { BYTES_PER_INSN = 4 * MOST_RECORD_BYTES };
    static_assert(2 * BATCH_BYTES < BYTES_PER_INSN / 2 * TAP_LOG_INSNS, "a batch fits");
    *accesses = (struct accesses){.word_bytes = machine_isa(traffic->layout.machine)->word_bytes,
                                  .gate = gate,
                                  .traffic = traffic};
    tap_log_reserve(&accesses->log, BYTES_PER_INSN);
    tap_log_reserve(&accesses->batch, BYTES_PER_INSN);
    open_drain(accesses);
}

void accesses_drain(struct accesses *accesses, const struct logs *logs)
{
    if (accesses->log.next == accesses->fresh)
        return;
    if (accesses->gate)
        answer_focuses(accesses, logs);
    if (accesses->log.next - accesses->log.start < BATCH_BYTES) {
        open_drain(accesses);
        return;
    }
    take_batch(accesses);
    task_start(&accesses->task, follow_batch, accesses);
}

void accesses_take_back(struct accesses *accesses)
{
    accesses->log.next = accesses->fresh;
}

void accesses_settle(struct accesses *accesses)
{
    assert(accesses->log.next == accesses->fresh);
    take_batch(accesses);
    follow_batch(accesses);
}

void accesses_clear(struct accesses *accesses)
{
    task_wait(&accesses->task);
    tap_log_clear(&accesses->log);
    tap_log_clear(&accesses->batch);
}
