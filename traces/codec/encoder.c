/* Writes down where a record log departs from what the predictor expects. decoder.c mirrors it. */
#include <endian.h>
#include <string.h>
#include <zstd.h>

#include "traces/codec/codec.h"
#include "traces/codec/predictor.h"

enum {
    ZSTD_LEVEL = 1,
    HOLDER_BITS = 12,
};

struct encoder {
    struct predictor *predictor;
    unsigned value_words;
    uint32_t runs[RUN_STREAMS]; /* hits since the last miss */
    struct buffer streams[STREAM_COUNT];
    uint32_t holders[1 << HOLDER_BITS]; /* by a value's hash: the node that had it last */
    struct record_counts counts;
    ZSTD_CCtx *zstd;
};

struct encoder *encoder_create(unsigned value_words)
{
    struct encoder *encoder = NEW(struct encoder);
    encoder->predictor = predictor_create(value_words);
    encoder->value_words = value_words;
    encoder->zstd = ZSTD_createCCtx();
    if (!encoder->zstd)
        alloc_fail();
    return encoder;
}

void encoder_destroy(struct encoder *encoder)
{
    for (unsigned i = 0; i < STREAM_COUNT; i++)
        buffer_clear(&encoder->streams[i]);
    ZSTD_freeCCtx(encoder->zstd);
    predictor_destroy(encoder->predictor);
    free(encoder);
}

/* Most numbers take one byte, and there is nearly always room for it. */
static inline void put_number(struct encoder *encoder, unsigned stream, uint64_t number)
{
    struct buffer *buffer = &encoder->streams[stream];
    if (number < 0x80 && buffer->size < buffer->capacity)
        buffer->data[buffer->size++] = (uint8_t)number;
    else
        buffer_put_number(buffer, number);
}

static inline void end_run(struct encoder *encoder, unsigned stream)
{
    put_number(encoder, stream, encoder->runs[stream]);
    encoder->runs[stream] = 0;
}

static struct node *put_symbol(struct encoder *encoder, uint64_t symbol, bool is_target)
{
    uint64_t *last = &encoder->predictor->last_new_symbol[is_target];
    buffer_put_signed(&encoder->streams[STREAM_SYMBOLS], (int64_t)(symbol - *last));
    *last = symbol;
    return predictor_node(encoder->predictor, symbol, is_target);
}

/* 0 is a symbol in full, and N the Nth of the node's other successors. */
static __attribute__((noinline)) struct node *put_next(struct encoder *encoder, struct position at,
                                                       uint64_t *entry, uint64_t symbol,
                                                       bool is_target)
{
    struct predictor *predictor = encoder->predictor;
    struct node *next = NULL;
    unsigned rank = 0;
    ARRAY_EACH (successor, at.node->successors) {
        rank += *successor != *entry >> OUTCOME_SHIFT;
        if (predictor->nodes[*successor].symbol == symbol) {
            next = &predictor->nodes[*successor];
            break;
        }
    }
    if (rank || next)
        put_number(encoder, STREAM_SUCCESSORS, next ? rank : 0);
    if (!next)
        next = put_symbol(encoder, symbol, is_target);
    predictor_correct_next(predictor, at, entry, next);
    return next;
}

static inline __attribute__((always_inline)) struct position
encode_next(struct encoder *encoder, struct predictor *predictor, struct position at,
            uint64_t symbol, bool is_target)
{
    struct node *next = at.node->steady_next;
    if (next) {
        if (__builtin_expect(next->symbol == symbol, true)) {
            encoder->runs[STREAM_NEXT_RUNS + STEADY]++;
            return (struct position){next, at.path};
        }
        end_run(encoder, STREAM_NEXT_RUNS + STEADY);
        at.node->steady_next = NULL;
    }
    struct prediction prediction = predict(predictor, at.path, &at.node->next);
    next = node_of(predictor, prediction.outcome);
    if (next->symbol == symbol && prediction.outcome % NODE_LIMIT >= FIRST_NODE) {
        encoder->runs[STREAM_NEXT_RUNS + prediction.stream]++;
        predictor_confirm_next(at.node, prediction, next);
    } else {
        end_run(encoder, STREAM_NEXT_RUNS + prediction.stream);
        next = put_next(encoder, at, prediction.entry, symbol, is_target);
    }
    return predictor_move(at, next);
}

static inline struct node *encode_return(struct encoder *encoder, uint64_t target)
{
    struct predictor *predictor = encoder->predictor;
    struct node *call = predictor_pop_call(predictor);
    if (call->returns_to && predictor->nodes[call->returns_to].symbol == target) {
        encoder->runs[STREAM_RETURN_RUNS]++;
    } else {
        if (call->returns_to)
            end_run(encoder, STREAM_RETURN_RUNS);
        call->returns_to = put_symbol(encoder, target, true)->number;
    }
    return &predictor->nodes[call->returns_to];
}

static uint32_t *holder_of(struct encoder *encoder, uint64_t value)
{
    return &encoder->holders[mix(value) >> (64 - HOLDER_BITS)];
}

static inline int64_t difference_from(const struct encoder *encoder, uint32_t base, uint64_t value)
{
    uint64_t difference = value - encoder->predictor->nodes[base].value;
    return (int64_t)pick(encoder->value_words == 1, (uint64_t)(int32_t)difference, difference);
}

/* Writes the value as a difference from the nearest base, and returns that as a rule. */
static inline uint64_t put_difference(struct encoder *encoder, struct node *node, uint64_t value,
                                      unsigned *how)
{
    enum { OWN_BIAS_BITS = 2 }; /* another base must be nearer by this much than the node's own */
    uint64_t best = UINT64_MAX;
#pragma GCC unroll 4
    for (unsigned i = 0; i < DIFFERENCE_BASES; i++) {
        int64_t difference = difference_from(encoder, predictor_base(node, i), value);
        uint64_t distance = (uint64_t)(difference ^ difference >> 63) >> (i ? 0 : OWN_BIAS_BITS);
        best = MIN(best, distance * DIFFERENCE_BASES + i);
    }
    uint32_t index = best % DIFFERENCE_BASES, base = predictor_base(node, index);
    int64_t difference = difference_from(encoder, base, value);
    unsigned zeros = (unsigned)__builtin_ctzll((uint64_t)difference | 1 << (ALIGNMENTS - 1));
    unsigned more_bytes = (63 - (unsigned)__builtin_clrsbll(difference >> zeros)) / 8;
    *how = HOW_DIFFERENCE + (index * ALIGNMENTS + zeros) * DIFFERENCE_SIZES + more_bytes;

    struct buffer *stream = &encoder->streams[STREAM_DIFFERENCES + node_lane(node)];
    uint64_t bytes = htole64((uint64_t)(difference >> zeros));
    if (stream->capacity - stream->size < sizeof bytes) {
        buffer_extend(stream, sizeof bytes);
        stream->size -= sizeof bytes;
    }
    memcpy(stream->data + stream->size, &bytes, sizeof bytes);
    stream->size += 1 + more_bytes;
    encoder->predictor->nodes[BASE_SURPRISE].value = value;
    return rule_of(base, (uint64_t)difference);
}

static __attribute__((noinline)) void put_value(struct encoder *encoder, struct position at,
                                                uint64_t *entry, uint64_t value)
{
    struct predictor *predictor = encoder->predictor;
    struct node *node = at.node;
    predictor_recall(predictor, node);
    uint32_t holder = *holder_of(encoder, value);
    bool is_held = (holder >= FIRST_NODE) & (holder < predictor->node_count) &
                   (predictor->nodes[holder].value == value);
    unsigned right = 1 << HOW_DIFFERENCE | (unsigned)is_held << HOW_PARTNER;
#pragma GCC unroll 8
    for (unsigned i = 0; i < CANDIDATES; i++)
        right |= (unsigned)(predictor_apply(predictor, predictor_candidate(node, i)) == value) << i;
    unsigned how = (unsigned)__builtin_ctz(right);
    uint64_t rule;
    if (how < CANDIDATES) {
        rule = predictor_candidate(node, how);
    } else if (how == HOW_PARTNER) {
        buffer_put_signed(&encoder->streams[STREAM_PARTNERS], (int64_t)holder - node->number);
        rule = rule_of(holder, 0);
    } else {
        rule = put_difference(encoder, node, value, &how);
    }
    put_number(encoder, STREAM_HOW + node_lane(node), how);
    predictor_correct_rule(predictor, at, entry, rule, value);
}

static inline __attribute__((always_inline)) void encode_value(struct encoder *encoder,
                                                               struct predictor *predictor,
                                                               struct position at, uint64_t value,
                                                               unsigned value_words)
{
    struct node *node = at.node;
    if (node->steady_base) {
        if (__builtin_expect(predictor_steady_value(node, value_words) == value, true)) {
            encoder->runs[STREAM_RULE_RUNS + STEADY]++;
            return;
        }
        end_run(encoder, STREAM_RULE_RUNS + STEADY);
        node->steady_base = NULL;
    }
    struct prediction prediction = predict(predictor, at.path, &node->rule);
    if (predictor_follow(predictor, node, prediction.outcome) == value) {
        encoder->runs[STREAM_RULE_RUNS + prediction.stream]++;
        predictor_confirm_rule(predictor, node, prediction);
    } else {
        end_run(encoder, STREAM_RULE_RUNS + prediction.stream);
        put_value(encoder, at, prediction.entry, value);
    }
    *holder_of(encoder, value) = node->number;
}

static inline __attribute__((always_inline)) void
encode_records(struct encoder *encoder, const uint32_t *words, size_t count, unsigned value_words)
{
    struct predictor *predictor = encoder->predictor;
    struct position at = predictor->position;
    struct record_counts *counts = &encoder->counts;
    for (const uint32_t *end = words + count; words < end;) {
        if (__builtin_expect(predictor_is_full(predictor), false)) {
            predictor_reset(predictor);
            at = predictor->position;
        }
        uint32_t tag = *words++;
        at = encode_next(encoder, predictor, at, tag, false);
        enum tag_kind kind = tag_kind(tag);
        if (kind == TAG_REGISTER) {
            uint64_t value = log_value(words, value_words);
            encode_value(encoder, predictor, at, value, value_words);
            predictor_take_value(predictor, at.node, value);
            words += value_words;
            counts->values++;
            continue;
        }
        if (kind == TAG_CALL || kind == TAG_CALL_TARGET)
            predictor_push_call(predictor, at.node);
        if (!tag_has_value(tag)) {
            counts->witnesses++;
            continue;
        }
        if (kind == TAG_RETURN_TARGET)
            at.node = encode_return(encoder, log_value(words, value_words));
        else
            at = encode_next(encoder, predictor, at, log_value(words, value_words), true);
        words += value_words;
        counts->targets++;
    }
    predictor->position = at;
}

void encoder_put(struct encoder *encoder, const uint32_t *words, size_t count)
{
    if (encoder->value_words == 1)
        encode_records(encoder, words, count, 1);
    else
        encode_records(encoder, words, count, 2);
}

/* A stream that zstd does not shrink is stored as it is. */
static void put_stream(struct encoder *encoder, const struct buffer *stream, struct buffer *out)
{
    size_t room = ZSTD_compressBound(stream->size);
    uint8_t *packed = alloc_resize(NULL, room, 1);
    size_t size =
        ZSTD_compressCCtx(encoder->zstd, packed, room, stream->data, stream->size, ZSTD_LEVEL);
    bool shrinks = !ZSTD_isError(size) && size < stream->size;
    buffer_put_number(out, stream->size);
    buffer_put_number(out, shrinks ? size : stream->size);
    buffer_put(out, shrinks ? packed : stream->data, shrinks ? size : stream->size);
    free(packed);
}

void encoder_finish(struct encoder *encoder, struct buffer *out)
{
    buffer_put_number(out, encoder->counts.witnesses);
    buffer_put_number(out, encoder->counts.targets);
    buffer_put_number(out, encoder->counts.values);
    encoder->counts = (struct record_counts){0};
    for (unsigned i = 0; i < STREAM_COUNT; i++) {
        if (i < RUN_STREAMS)
            end_run(encoder, i);
        put_stream(encoder, &encoder->streams[i], out);
        buffer_clear(&encoder->streams[i]);
    }
    predictor_reset(encoder->predictor);
    memset(encoder->holders, 0, sizeof encoder->holders);
}
