/* Writes down where a record log departs from what the predictor expects. decoder.c mirrors it. */
#include <string.h>
#include <zstd.h>

#include "traces/codec/codec.h"
#include "traces/codec/predictor.h"

enum {
    ZSTD_LEVEL = 3,
    HOLDER_BITS = 12,
};

struct encoder {
    struct predictor *predictor;
    unsigned value_words;
    uint32_t runs[RUN_STREAMS]; /* hits since the last miss */
    struct buffer streams[STREAM_COUNT];
    uint32_t holders[1 << HOLDER_BITS]; /* by a value's hash: the node that had it last */
    uint64_t counts[TAG_KINDS];
    ZSTD_CCtx *zstd;
};

struct encoder *encoder_create(unsigned value_words)
{
    struct encoder *encoder = NEW(struct encoder);
    encoder->predictor = predictor_create(value_words);
    encoder->value_words = value_words;
    encoder->zstd = ZSTD_createCCtx();
    assert(encoder->zstd);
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
static __attribute__((noinline)) struct node *put_next(struct encoder *encoder, uint64_t symbol,
                                                       bool is_target)
{
    struct predictor *predictor = encoder->predictor;
    struct prediction prediction = predict(predictor, &predictor->current->next);
    end_run(encoder, STREAM_NEXT_RUNS + prediction.stream);
    struct node *next = NULL;
    unsigned rank = 0;
    ARRAY_EACH (successor, predictor_history(predictor->current)->successors) {
        rank += *successor != prediction.outcome;
        if (predictor->nodes[*successor].symbol == symbol) {
            next = &predictor->nodes[*successor];
            break;
        }
    }
    if (rank || next)
        put_number(encoder, STREAM_SUCCESSORS, next ? rank : 0);
    if (!next)
        next = put_symbol(encoder, symbol, is_target);
    predictor_correct_next(predictor, &prediction, next);
    return next;
}

static inline __attribute__((always_inline)) struct node *
encode_next(struct encoder *encoder, struct predictor *predictor, uint64_t symbol, bool is_target)
{
    struct choice *choice = &predictor->current->next;
    struct node *next = node_of(predictor, choice->entry >> OUTCOME_SHIFT);
    if (is_steady(choice) && next->symbol == symbol) {
        encoder->runs[STREAM_NEXT_RUNS + STEADY]++;
        return predictor->current = next;
    }
    struct prediction prediction = predict(predictor, choice);
    next = node_of(predictor, prediction.outcome);
    if (next->symbol == symbol && next->number >= FIRST_NODE) {
        encoder->runs[STREAM_NEXT_RUNS + prediction.stream]++;
        predictor_confirm(&prediction);
    } else {
        next = put_next(encoder, symbol, is_target);
    }
    predictor_move(predictor, next);
    return next;
}

static void encode_return(struct encoder *encoder, uint64_t target)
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
    predictor->current = &predictor->nodes[call->returns_to];
}

static uint32_t *holder_of(struct encoder *encoder, uint64_t value)
{
    return &encoder->holders[mix(value) >> (64 - HOLDER_BITS)];
}

struct spelling {
    int64_t difference;
    unsigned zeros, bits;
};

static inline struct spelling spell(const struct encoder *encoder, uint32_t base, uint64_t value)
{
    uint64_t difference = value - encoder->predictor->nodes[base].value;
    struct spelling spelling = {
        .difference = encoder->value_words == 1 ? (int32_t)difference : (int64_t)difference,
        .zeros = (unsigned)__builtin_ctzll(difference | 1 << (ALIGNMENTS - 1))};
    spelling.bits = 64 - (unsigned)__builtin_clrsbll(spelling.difference >> spelling.zeros);
    return spelling;
}

/* Writes the value as a difference from the nearest base, and returns that as a rule. */
static uint64_t put_difference(struct encoder *encoder, struct node *node, uint64_t value,
                               unsigned *how)
{
    unsigned index = 0;
    struct spelling best = spell(encoder, predictor_base(node, 0), value);
#pragma GCC unroll 4
    for (unsigned i = 1; i < DIFFERENCE_BASES; i++) {
        struct spelling other = spell(encoder, predictor_base(node, i), value);
        if (other.bits + 2 < best.bits) {
            best = other;
            index = i;
        }
    }
    uint32_t holder = *holder_of(encoder, value);
    if (best.difference && holder >= FIRST_NODE && holder < encoder->predictor->node_count &&
        encoder->predictor->nodes[holder].value == value) {
        *how = HOW_PARTNER;
        buffer_put_signed(&encoder->streams[STREAM_PARTNERS], (int64_t)holder - node->number);
        return rule_of(holder, 0);
    }
    *how = HOW_DIFFERENCE + index * ALIGNMENTS + best.zeros;
    buffer_put_signed(&encoder->streams[STREAM_DIFFERENCES + node_lane(node)],
                      best.difference >> best.zeros);
    return rule_of(predictor_base(node, index), (uint64_t)best.difference);
}

static __attribute__((noinline)) void put_value(struct encoder *encoder, struct node *node,
                                                uint64_t value)
{
    struct predictor *predictor = encoder->predictor;
    struct prediction prediction = predict(predictor, &node->rule);
    end_run(encoder, STREAM_RULE_RUNS + prediction.stream);
    predictor_history(node);
    unsigned right = 0; /* trying all is quicker than a branch after each */
#pragma GCC unroll 8
    for (unsigned i = 0; i < CANDIDATES; i++)
        right |= (unsigned)(predictor_apply(predictor, node, predictor_candidate(node, i)) == value)
                 << i;
    unsigned how = right ? (unsigned)__builtin_ctz(right) : 0;
    uint64_t rule =
        right ? predictor_candidate(node, how) : put_difference(encoder, node, value, &how);
    put_number(encoder, STREAM_HOW + node_lane(node), how);
    predictor_correct_rule(predictor, node, &prediction, rule, value, how >= HOW_DIFFERENCE);
}

static inline __attribute__((always_inline)) void encode_value(struct encoder *encoder,
                                                               struct predictor *predictor,
                                                               struct node *node, uint64_t value)
{
    if (is_steady(&node->rule) &&
        predictor_apply(predictor, node, node->rule.entry >> OUTCOME_SHIFT) == value) {
        encoder->runs[STREAM_RULE_RUNS + STEADY]++;
    } else {
        struct prediction prediction = predict(predictor, &node->rule);
        if (predictor_apply(predictor, node, prediction.outcome) == value) {
            encoder->runs[STREAM_RULE_RUNS + prediction.stream]++;
            predictor_confirm(&prediction);
        } else {
            put_value(encoder, node, value);
        }
    }
    *holder_of(encoder, value) = node->number;
    predictor_take_value(predictor, node, value);
}

static inline __attribute__((always_inline)) void
encode_records(struct encoder *encoder, const uint32_t *words, size_t count, unsigned value_words)
{
    struct predictor *predictor = encoder->predictor;
    for (const uint32_t *end = words + count; words < end;) {
        if (predictor_is_full(predictor))
            predictor_reset(predictor);
        uint32_t tag = *words++;
        struct node *node = encode_next(encoder, predictor, tag, false);
        enum tag_kind kind = tag_kind(tag);
        encoder->counts[kind]++;
        if (kind == TAG_REGISTER) {
            encode_value(encoder, predictor, node, log_value(words, value_words));
            words += value_words;
        } else if (kind != TAG_WITNESS) {
            if (kind == TAG_CALL || kind == TAG_CALL_TARGET)
                predictor_push_call(predictor, node);
            if (kind == TAG_RETURN_TARGET)
                encode_return(encoder, log_value(words, value_words));
            else if (kind != TAG_CALL)
                encode_next(encoder, predictor, log_value(words, value_words), true);
            words += kind == TAG_CALL ? 0 : value_words;
        }
    }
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
    const uint64_t *counts = encoder->counts;
    buffer_put_number(out, counts[TAG_WITNESS] + counts[TAG_CALL]);
    buffer_put_number(out, counts[TAG_JUMP_TARGET] + counts[TAG_CALL_TARGET] +
                               counts[TAG_RETURN_TARGET]);
    buffer_put_number(out, counts[TAG_REGISTER]);
    memset(encoder->counts, 0, sizeof encoder->counts);
    for (unsigned i = 0; i < STREAM_COUNT; i++) {
        if (i < RUN_STREAMS)
            end_run(encoder, i);
        put_stream(encoder, &encoder->streams[i], out);
        buffer_clear(&encoder->streams[i]);
    }
    predictor_reset(encoder->predictor);
    memset(encoder->holders, 0, sizeof encoder->holders);
}
