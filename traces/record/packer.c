/* A ring of jobs, filled by the machine's thread and emptied by the packer's. */
#include "traces/record/packer.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>

#include "traces/codec/codec.h"

enum {
    JOB_COUNT = 16,
    JOB_BYTES = 512 << 10, /* a job is handed over once it has this much of the log */
    CODE_LEVEL = 9,
    ADDRESSES_LEVEL = 1, /* for the marks; the log is compressed already */
};

struct job {
    struct buffer log;
    bool ends_stretch;
    struct stretch_notes notes;
};

struct packer {
    struct container_writer *writer;
    struct encoder *encoder;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct job jobs[JOB_COUNT];
    uint64_t filled, done; /* counts of jobs */
    bool closing;
};

static void do_job(struct packer *packer, struct job *job)
{
    if (job->log.size)
        encoder_put(packer->encoder, (const uint32_t *)job->log.data,
                    job->log.size / sizeof(uint32_t));
    job->log.size = 0;
    if (!job->ends_stretch)
        return;
    struct stretch_notes *notes = &job->notes;
    if (notes->changes.size)
        container_write(packer->writer, CHUNK_CODE, notes->first, &notes->changes, CODE_LEVEL);
    encoder_finish(packer->encoder, &notes->head);
    container_write(packer->writer, CHUNK_ADDRESSES, notes->first, &notes->head, ADDRESSES_LEVEL);
    buffer_clear(&notes->changes);
    buffer_clear(&notes->head);
    job->ends_stretch = false;
}

static void *work(void *context)
{
    struct packer *packer = context;
    pthread_mutex_lock(&packer->lock);
    while (packer->done < packer->filled || !packer->closing) {
        if (packer->done == packer->filled) {
            pthread_cond_wait(&packer->changed, &packer->lock);
            continue;
        }
        pthread_mutex_unlock(&packer->lock);
        do_job(packer, &packer->jobs[packer->done % JOB_COUNT]);
        pthread_mutex_lock(&packer->lock);
        packer->done++;
        pthread_cond_signal(&packer->changed);
    }
    pthread_mutex_unlock(&packer->lock);
    return NULL;
}

static void release(struct packer *packer)
{
    for (size_t i = 0; i < JOB_COUNT; i++)
        buffer_clear(&packer->jobs[i].log);
    encoder_destroy(packer->encoder);
    free(packer);
}

struct packer *packer_create(struct container_writer *writer, unsigned value_words,
                             struct error *error)
{
    struct packer *packer = NEW(struct packer);
    *packer = (struct packer){.writer = writer,
                              .encoder = encoder_create(value_words),
                              .lock = PTHREAD_MUTEX_INITIALIZER,
                              .changed = PTHREAD_COND_INITIALIZER};
    /* Ctrl-C must reach the machine's thread, which may be blocked in a call to the host. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int failure = pthread_create(&packer->thread, NULL, work, packer);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!failure)
        return packer;
    release(packer);
    error_set(error, "cannot start the thread that compresses the trace: %s; raise `ulimit -u`",
              strerror(failure));
    return NULL;
}

void packer_destroy(struct packer *packer)
{
    pthread_mutex_lock(&packer->lock);
    packer->closing = true;
    pthread_cond_signal(&packer->changed);
    pthread_mutex_unlock(&packer->lock);
    pthread_join(packer->thread, NULL);
    release(packer);
}

static void hand_over(struct packer *packer)
{
    pthread_mutex_lock(&packer->lock);
    packer->filled++;
    pthread_cond_signal(&packer->changed);
    while (packer->filled - packer->done == JOB_COUNT)
        pthread_cond_wait(&packer->changed, &packer->lock);
    pthread_mutex_unlock(&packer->lock);
}

void packer_put_log(struct packer *packer, const uint32_t *words, size_t count)
{
    struct job *job = &packer->jobs[packer->filled % JOB_COUNT];
    buffer_put(&job->log, words, count * sizeof *words);
    if (job->log.size >= JOB_BYTES)
        hand_over(packer);
}

void packer_end_stretch(struct packer *packer, struct stretch_notes notes)
{
    struct job *job = &packer->jobs[packer->filled % JOB_COUNT];
    job->ends_stretch = true;
    job->notes = notes;
    hand_over(packer);
}
