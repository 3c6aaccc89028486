#include "tests/fuzz/support/pieces.h"

#include "sim/base/random.h"
#include "sim/container_format.h"
#include "tests/fuzz/support/fuzz.h"

#define PIECE_STREAM CHUNK_TYPE('S', 'T', 'R', 'M')

static const uint8_t *find_mark(const struct reader *in)
{
    const uint8_t *mark =
        memmem(in->next, (size_t)(in->end - in->next), PIECE_MARK, strlen(PIECE_MARK));
    return mark ? mark : in->end;
}

bool pieces_next(struct reader *in, struct piece *piece)
{
    in->next = find_mark(in);
    reader_take(in, strlen(PIECE_MARK));
    const uint8_t *type = reader_take(in, sizeof piece->type);
    piece->key = reader_number(in);
    if (in->failed)
        return false;
    piece->type = (uint32_t)bytes_load(type, sizeof piece->type, false);
    piece->size = (size_t)(find_mark(in) - in->next);
    piece->body = reader_take(in, piece->size);
    return true;
}

/* Containers. */

static void write_pieces(const char *name, enum container_kind kind, struct reader in)
{
    struct error error;
    struct container_writer *writer = container_writer_create(name, kind, &error);
    assert(writer);
    struct piece piece;
    for (bool more = pieces_next(&in, &piece); more;) {
        struct piece first = piece;
        struct buffer payload = {0};
        buffer_put(&payload, first.body, first.size);
        while ((more = pieces_next(&in, &piece)) && piece.type == PIECE_STREAM) {
            buffer_put_number(&payload, piece.size);
            buffer_put_number(&payload, piece.size);
            buffer_put(&payload, piece.body, piece.size);
        }
        container_write(writer, first.type, first.key, &payload, 0);
        buffer_clear(&payload);
    }
    bool finished = container_writer_finish(writer, &error);
    assert(finished);
    container_writer_destroy(writer);
}

static void repair_checksums(uint8_t *file, size_t size)
{
    struct file_header head;
    file_header_decode(file, &head);
    file_header_encode(&head, file);
    for (size_t at = FILE_HEADER_BYTES; at + CHUNK_HEADER_BYTES <= size;) {
        struct chunk_header header;
        size_t body = at + CHUNK_HEADER_BYTES;
        chunk_header_decode(file + at, at, &header);
        header.checksum = container_checksum(file + body, MIN(header.encoded_size, size - body));
        chunk_header_encode(&header, at, file + at);
        at = body + header.encoded_size;
    }
}

void pieces_write_container(const char *name, enum container_kind kind, const uint8_t *data,
                            size_t size)
{
    if (size < FILE_HEADER_BYTES || memcmp(data, CONTAINER_MAGIC, MAGIC_BYTES) != 0) {
        write_pieces(name, kind, (struct reader){.next = data, .end = data + size});
        return;
    }
    uint8_t *file = alloc_copy(data, size);
    repair_checksums(file, size);
    fuzz_write_file(name, file, size);
    free(file);
}

/* Mutation. */

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);

/* A piece's chance is as the number of bits in its size, or a snapshot's pages would get nearly
 * all. Now and then the choice is the whole input. */
static struct piece choose_piece(const uint8_t *data, size_t size, uint64_t *random)
{
    enum { WHOLE_ONE_IN = 10, BITS = 64 };
    struct piece chosen = {.body = data, .size = size}, piece;
    if (random_below(random, WHOLE_ONE_IN) == 0)
        return chosen;
    struct reader in = {.next = data, .end = data + size};
    for (uint64_t total = 0; pieces_next(&in, &piece);) {
        uint64_t weight = BITS - (uint64_t)__builtin_clzll(piece.size | 1);
        total += weight;
        if (random_below(random, total) < weight)
            chosen = piece;
    }
    return chosen;
}

/* Most fields are `number`s, whose bounds a change of bytes would seldom meet. */
static size_t replace_number(uint8_t *body, size_t size, size_t most, uint64_t *random)
{
    enum { BITS = 64, NEARBY = 3 };
    size_t at = random_below(random, size);
    struct reader old = {.next = body + at, .end = body + size};
    reader_number(&old);
    uint64_t power = (uint64_t)2 << random_below(random, BITS);
    struct buffer rest = {0};
    buffer_put_number(&rest, power - random_below(random, NEARBY));
    buffer_put(&rest, old.next, (size_t)(old.end - old.next));
    size_t kept = MIN(rest.size, most - at);
    memcpy(body + at, rest.data, kept);
    buffer_clear(&rest);
    return at + kept;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
{
    enum { NUMBER_ONE_IN = 4 };
    if (size >= most)
        return LLVMFuzzerMutate(data, size, most);
    uint64_t random = seed;
    struct piece piece = choose_piece(data, size, &random);
    size_t before = (size_t)(piece.body - data), after = size - before - piece.size;
    size_t room = most - before - after;
    uint8_t *body = data + before, *rest = alloc_copy(body + piece.size, after);
    size_t length = piece.size && random_below(&random, NUMBER_ONE_IN) == 0
                        ? replace_number(body, piece.size, room, &random)
                        : LLVMFuzzerMutate(body, piece.size, room);
    memcpy(body + length, rest, after);
    free(rest);
    return before + length + after;
}
