/* A snapshot holds a machine at one event: threads, counts, memory and where the images lie. It
 * names images by their number, and leaves storing them to the caller. */
#pragma once

#include "sim/journal.h"

#define CHUNK_MEMORY CHUNK_TYPE('S', 'M', 'E', 'M')
#define CHUNK_THREADS CHUNK_TYPE('S', 'T', 'H', 'R')
#define CHUNK_BOARD CHUNK_TYPE('S', 'B', 'R', 'D') /* what the kernel's `save` gives */
#define CHUNK_PROCESSOR CHUNK_TYPE('S', 'C', 'P', 'U')

void snapshot_write(struct machine *machine, struct container_writer *writer);
/* Puts the file's snapshot into a new machine of the same ISA. A board needs board_restore next. */
bool snapshot_restore(struct machine *machine, const struct container *container,
                      const struct image_source *images, struct error *error);

/* A thread as files hold it, but for its number. */
void snapshot_put_thread(struct buffer *buffer, const struct thread *thread);
void snapshot_take_thread(struct reader *reader, struct thread *thread);
