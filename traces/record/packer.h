/* Compresses and writes the address stream on other threads, while the guest runs on. */
#pragma once

#include "traces/format.h"

struct packer;

/* The rest of a stretch, besides its record log. */
struct stretch_notes {
    uint64_t first;        /* the instruction count where it starts */
    struct buffer changes; /* its CODE chunk */
    struct buffer head;    /* what comes before the log in its ADDR chunk */
};

struct packer *packer_create(struct container_writer *writer, unsigned value_words);
/* Waits until all that was handed over is written. */
void packer_destroy(struct packer *packer);

/* Copies whole records. */
void packer_put_log(struct packer *packer, const uint32_t *words, size_t count);
/* Takes the buffers over. Waits while the other threads are too far behind. */
void packer_end_stretch(struct packer *packer, struct stretch_notes notes);
