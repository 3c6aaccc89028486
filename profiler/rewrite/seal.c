#include "profiler/rewrite/seal.h"

#include "profiler/rewrite/translation.h"
#include "sim/container_format.h"

enum { COMPLEMENT_AT = SEAL_BYTES / 2, MAX_ROUNDS = 4 };

/* What the work registers are used for. */
enum { RECORD, CURSOR, SUM, COMPLEMENT, ROUNDS, A };

static void encode(uint8_t seal[SEAL_BYTES], uint64_t check, unsigned width, bool big_endian)
{
    memset(seal, 0, SEAL_BYTES);
    bytes_store(seal, width, big_endian, check);
    bytes_store(seal + COMPLEMENT_AT, width, big_endian, ~check);
}

static bool fits(const uint8_t *seal, const uint8_t expected[SEAL_BYTES])
{
    static const uint8_t none[SEAL_BYTES];
    return memcmp(seal, expected, SEAL_BYTES) == 0 || memcmp(seal, none, SEAL_BYTES) == 0;
}

static void encode_for_header(uint8_t seal[SEAL_BYTES], const uint8_t *header)
{
    encode(seal, container_checksum(header, SEAL_OF_HEADER), sizeof(uint32_t), false);
}

void seal_header(uint8_t *header)
{
    encode_for_header(header + SEAL_OF_HEADER, header);
}

bool seal_fits_header(const uint8_t *header)
{
    uint8_t expected[SEAL_BYTES];
    encode_for_header(expected, header);
    return fits(header + SEAL_OF_HEADER, expected);
}

bool seal_fits_counts(const uint8_t *record, uint64_t size, const struct isa *isa)
{
    uint64_t sum = 0;
    for (uint64_t at = RECORD_HEADER_BYTES; at < size; at += isa->word_bytes)
        sum += bytes_load(record + at, isa->word_bytes, isa->big_endian);
    uint8_t expected[SEAL_BYTES];
    encode(expected, sum, isa->word_bytes, isa->big_endian);
    return fits(record + SEAL_OF_COUNTS, expected);
}

static void write_sum(struct translation *t)
{
    enum { WORDS_AT_ONCE = 16 };
    struct assembler *as = &t->as;
    const uint8_t *reg = as->target->work;
    const int width = (int)as->isa->word_bytes;
    asm_constant(as, reg[SUM], 0);
    asm_constant(as, reg[CURSOR], t->record + t->layout.size);
    label next = asm_here(as);
    asm_imm(as, OP_ADD_IMM, reg[CURSOR], reg[CURSOR], (int64_t)-WORDS_AT_ONCE * width);
    for (int at = 0; at < WORDS_AT_ONCE * width; at += width) {
        asm_imm(as, OP_LOAD, reg[A], reg[CURSOR], at);
        asm_op(as, OP_ADD, reg[SUM], reg[SUM], reg[A]);
    }
    asm_imm(as, OP_ADD_IMM, reg[A], reg[RECORD], RECORD_HEADER_BYTES);
    asm_if_different(as, reg[A], reg[CURSOR], next);
    asm_constant(as, reg[COMPLEMENT], UINT64_MAX);
    asm_op(as, OP_SUB, reg[COMPLEMENT], reg[COMPLEMENT], reg[SUM]);
}

/* Of two processes that end at once, the one with the older sum may store last. So each looks again
 * after it has stored. It gives up while others still count, as they will seal later. */
void seal_write(struct translation *t)
{
    struct assembler *as = &t->as;
    const uint8_t *reg = as->target->work;
    label stale = asm_label(as), done = asm_label(as);
    asm_constant(as, reg[RECORD], t->record);
    asm_constant(as, reg[ROUNDS], MAX_ROUNDS);
    label round = asm_here(as);
    write_sum(t);
    asm_imm(as, OP_LOAD, reg[A], reg[RECORD], SEAL_OF_COUNTS);
    asm_if_different(as, reg[A], reg[SUM], stale);
    asm_imm(as, OP_LOAD, reg[A], reg[RECORD], SEAL_OF_COUNTS + COMPLEMENT_AT);
    asm_if_different(as, reg[A], reg[COMPLEMENT], stale);
    asm_goto(as, done);

    asm_bind(as, stale);
    asm_imm(as, OP_STORE, reg[SUM], reg[RECORD], SEAL_OF_COUNTS);
    asm_imm(as, OP_STORE, reg[COMPLEMENT], reg[RECORD], SEAL_OF_COUNTS + COMPLEMENT_AT);
    asm_imm(as, OP_ADD_IMM, reg[ROUNDS], reg[ROUNDS], -1);
    asm_if(as, OP_IF_NOT_ZERO, reg[ROUNDS], round);
    asm_bind(as, done);
}
