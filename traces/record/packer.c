/* A ring of stretches. The machine's thread fills one while the others are compressed. */
#include "traces/record/packer.h"

#include <semaphore.h>
#include <string.h>

#include "sim/base/task.h"
#include "traces/codec/codec.h"

enum {
    CODE_LEVEL = 5,
    ADDRESSES_LEVEL = 1, /* for the marks; the log is compressed already */
};

struct job {
    struct task task;
    struct container_writer *writer;
    struct encoder *encoder;
    uint32_t *words; /* room for the longest log; pages that are not reached cost nothing */
    size_t word_count;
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
    encoder_put(job->encoder, job->words, job->word_count);
    job->word_count = 0;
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
        packer->jobs[i] =
            (struct job){.writer = writer,
                         .words = alloc_resize(NULL, STRETCH_MAX_WORDS, sizeof(uint32_t)),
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
        free(packer->jobs[i].words);
        encoder_destroy(packer->jobs[i].encoder);
        sem_destroy(&packer->jobs[i].turn);
    }
    free(packer);
}

void packer_put_log(struct packer *packer, const uint32_t *words, size_t count)
{
    struct job *job = packer->filling;
    assert(job->word_count + count <= STRETCH_MAX_WORDS);
    if (count)
        memcpy(job->words + job->word_count, words, count * sizeof *words);
    job->word_count += count;
}

void packer_end_stretch(struct packer *packer, struct stretch_notes notes)
{
    struct job *job = packer->filling;
    job->notes = notes;
    task_start(&job->task, do_job, job);
    packer->filling = job->next;
    task_wait(&job->next->task);
}
