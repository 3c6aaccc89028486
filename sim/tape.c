#include "sim/tape.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "sim/base/alloc.h"

struct piece {
    uint8_t *bytes; /* NULL if they are in the file */
    size_t size;
    off_t offset;
};

struct tape {
    ARRAY(struct piece) pieces;
    size_t room; /* in memory */
    int fd;
    off_t end;
};

struct tape *tape_create(size_t most_in_memory)
{
    return alloc_copy(&(struct tape){.room = most_in_memory, .fd = -1}, sizeof(struct tape));
}

void tape_destroy(struct tape *tape)
{
    if (!tape)
        return;
    ARRAY_EACH (piece, tape->pieces)
        free(piece->bytes);
    ARRAY_CLEAR(tape->pieces);
    if (tape->fd >= 0)
        close(tape->fd);
    free(tape);
}

static bool spill(struct tape *tape, const struct buffer *piece)
{
    if (tape->fd < 0) {
        const char *folder = getenv("TMPDIR");
        tape->fd =
            open(folder ? folder : P_tmpdir, O_TMPFILE | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR);
    }
    return tape->fd >= 0 &&
           pwrite(tape->fd, piece->data, piece->size, tape->end) == (ssize_t)piece->size;
}

void tape_append(struct tape *tape, const struct buffer *piece)
{
    struct piece kept = {.size = piece->size, .offset = tape->end};
    if (piece->size > tape->room && spill(tape, piece)) {
        tape->end += (off_t)piece->size;
    } else if (piece->size) {
        kept.bytes = alloc_copy(piece->data, piece->size);
        tape->room -= MIN(tape->room, piece->size);
    }
    ARRAY_PUSH(tape->pieces, kept);
}

size_t tape_count(const struct tape *tape)
{
    return tape->pieces.count;
}

bool tape_read(const struct tape *tape, size_t index, struct buffer *piece, struct error *error)
{
    const struct piece *kept = &tape->pieces.items[index];
    piece->size = 0;
    if (kept->bytes || !kept->size) {
        buffer_put(piece, kept->bytes, kept->size);
        return true;
    }
    return pread(tape->fd, buffer_extend(piece, kept->size), kept->size, kept->offset) ==
               (ssize_t)kept->size ||
           error_set(error, "cannot read the run's inputs back from a temporary file: %s",
                     strerror(errno));
}
