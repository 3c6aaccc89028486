/* A ring of stretches. The machine's thread fills one while the others are compressed. */
#include "traces/record/packer.h"

#include <semaphore.h>

#include "traces/codec/codec.h"
#include "traces/task.h"

enum {
    CODE_LEVEL = 9,
    ADDRESSES_LEVEL = 1, /* for the marks; the log is compressed already */
};

struct job {
    struct task task;
    struct container_writer *writer;
    struct encoder *encoder;
    struct buffer log;
    struct stretch_notes notes;
    sem_t turn; /* posted when the stretch before it has been written */
    struct job *next;
};

struct packer {
    struct job jobs[TASK_MAX];
    size_t job_count;
    struct job *filling;
};

static void *do_job(void *context)
{
    struct job *job = context;
    struct stretch_notes *notes = &job->notes;
    if (job->log.size)
        encoder_put(job->encoder, (const uint32_t *)job->log.data,
                    job->log.size / sizeof(uint32_t));
    job->log.size = 0;
    encoder_finish(job->encoder, &notes->head);

    while (sem_wait(&job->turn) != 0)
        ;
    if (notes->changes.size)
        container_write(job->writer, CHUNK_CODE, notes->first, &notes->changes, CODE_LEVEL);
    container_write(job->writer, CHUNK_ADDRESSES, notes->first, &notes->head, ADDRESSES_LEVEL);
    sem_post(&job->next->turn);
    buffer_clear(&notes->changes);
    buffer_clear(&notes->head);
    return NULL;
}

struct packer *packer_create(struct container_writer *writer, unsigned value_words)
{
    struct packer *packer = NEW(struct packer);
    packer->job_count = task_useful_count();
    packer->filling = packer->jobs;
    for (size_t i = 0; i < packer->job_count; i++) {
        packer->jobs[i] = (struct job){.writer = writer,
                                       .encoder = encoder_create(value_words),
                                       .next = &packer->jobs[(i + 1) % packer->job_count]};
        sem_init(&packer->jobs[i].turn, false, i == 0);
    }
    return packer;
}

void packer_destroy(struct packer *packer)
{
    for (size_t i = 0; i < packer->job_count; i++)
        task_wait(&packer->jobs[i].task);
    for (size_t i = 0; i < packer->job_count; i++) {
        buffer_clear(&packer->jobs[i].log);
        encoder_destroy(packer->jobs[i].encoder);
        sem_destroy(&packer->jobs[i].turn);
    }
    free(packer);
}

void packer_put_log(struct packer *packer, const uint32_t *words, size_t count)
{
    buffer_put(&packer->filling->log, words, count * sizeof *words);
}

void packer_end_stretch(struct packer *packer, struct stretch_notes notes)
{
    struct job *job = packer->filling;
    job->notes = notes;
    task_start(&job->task, do_job, job);
    packer->filling = job->next;
    task_wait(&job->next->task);
}
