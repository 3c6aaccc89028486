/* Rebuilds a record log from the predictor's mistakes. It mirrors encoder.c. Malformed bytes give
 * a wrong log or a failure, and reach nothing outside the predictor's tables. */
#include <endian.h>
#include <string.h>

#include "sim/container.h"
#include "traces/codec/codec.h"
#include "traces/codec/predictor.h"

/* More than the streams ever take together. */
enum { BYTES_PER_WORD = 12, BYTES_PER_STREAM = 16 };

struct decoder {
    struct predictor *predictor;
    unsigned value_words;
    uint32_t runs[RUN_STREAMS]; /* hits before the next miss */
    struct reader streams[STREAM_COUNT];
    struct buffer unpacked[STREAM_COUNT];
    bool failed;
};

static inline uint64_t take_number(struct decoder *decoder, unsigned stream)
{
    struct reader *in = &decoder->streams[stream];
    return in->next < in->end && *in->next < 0x80 ? *in->next++ : reader_number(in);
}

static inline bool is_hit(struct decoder *decoder, unsigned stream)
{
    if (__builtin_expect(decoder->runs[stream]-- != 0, true))
        return true;
    decoder->runs[stream] = (uint32_t)take_number(decoder, stream);
    return false;
}

static struct node *take_symbol(struct decoder *decoder, bool is_target)
{
    uint64_t *last = &decoder->predictor->last_new_symbol[is_target];
    *last += (uint64_t)reader_signed(&decoder->streams[STREAM_SYMBOLS]);
    return predictor_node(decoder->predictor, *last, is_target);
}

static __attribute__((noinline)) struct node *take_next(struct decoder *decoder, struct position at,
                                                        uint64_t *entry, bool is_target)
{
    struct predictor *predictor = decoder->predictor;
    unsigned rank = 0, wanted = 0, number = BASE_NONE;
    ARRAY_EACH (successor, at.node->successors) {
        if (*successor == *entry >> OUTCOME_SHIFT)
            continue;
        if (!rank++)
            wanted = (unsigned)take_number(decoder, STREAM_SUCCESSORS);
        if (rank >= wanted) {
            number = wanted ? *successor : BASE_NONE;
            break;
        }
    }
    struct node *next = number ? &predictor->nodes[number] : take_symbol(decoder, is_target);
    predictor_correct_next(predictor, at, entry, next);
    return next;
}

static inline __attribute__((always_inline)) struct position
decode_next(struct decoder *decoder, struct predictor *predictor, struct position at,
            bool is_target)
{
    if (at.node->steady_next) {
        if (is_hit(decoder, STREAM_NEXT_RUNS + STEADY))
            return (struct position){at.node->steady_next, at.path};
        at.node->steady_next = NULL;
    }
    struct prediction prediction = predict(predictor, at.path, &at.node->next);
    struct node *next = node_of(predictor, prediction.outcome);
    if (is_hit(decoder, STREAM_NEXT_RUNS + prediction.stream))
        predictor_confirm_next(at.node, prediction, next);
    else
        next = take_next(decoder, at, prediction.entry, is_target);
    return predictor_move(at, next);
}

static inline struct node *decode_return(struct decoder *decoder)
{
    struct predictor *predictor = decoder->predictor;
    struct node *call = predictor_pop_call(predictor);
    if (!call->returns_to || !is_hit(decoder, STREAM_RETURN_RUNS))
        call->returns_to = take_symbol(decoder, true)->number;
    return &predictor->nodes[call->returns_to];
}

static inline uint64_t take_difference(struct reader *in, unsigned size)
{
    uint64_t bytes;
    if (in->end - in->next >= (ptrdiff_t)sizeof bytes) {
        memcpy(&bytes, in->next, sizeof bytes);
        bytes = le64toh(bytes);
        in->next += size;
    } else {
        const uint8_t *last = reader_take(in, size);
        bytes = last ? bytes_load(last, size, false) : 0;
    }
    return (uint64_t)uop_signed(bytes, size);
}

static __attribute__((noinline)) uint64_t take_value(struct decoder *decoder, struct position at,
                                                     uint64_t *entry)
{
    struct predictor *predictor = decoder->predictor;
    struct node *node = at.node;
    predictor_recall(predictor, node);
    unsigned how = (unsigned)take_number(decoder, STREAM_HOW + node_lane(node));
    uint64_t rule = 0, value = 0;
    if (how < CANDIDATES) {
        rule = predictor_candidate(node, how);
        value = predictor_apply(predictor, rule);
    } else if (how == HOW_PARTNER) {
        uint64_t offset = (uint64_t)reader_signed(&decoder->streams[STREAM_PARTNERS]);
        rule = rule_of((node->number + offset) % predictor->node_count, 0);
        value = predictor_apply(predictor, rule);
    } else if (how < HOW_LIMIT) {
        unsigned digits = how - HOW_DIFFERENCE;
        uint32_t base = predictor_base(node, digits / DIFFERENCE_SIZES / ALIGNMENTS);
        struct reader *stream = &decoder->streams[STREAM_DIFFERENCES + node_lane(node)];
        uint64_t difference = take_difference(stream, 1 + digits % DIFFERENCE_SIZES)
                              << digits / DIFFERENCE_SIZES % ALIGNMENTS;
        rule = rule_of(base, difference);
        value = (predictor->nodes[base].value + difference) & predictor->value_mask;
        predictor->nodes[BASE_SURPRISE].value = value;
    } else {
        decoder->failed = true;
    }
    predictor_correct_rule(predictor, at, entry, rule, value);
    return value;
}

static inline __attribute__((always_inline)) uint64_t decode_value(struct decoder *decoder,
                                                                   struct predictor *predictor,
                                                                   struct position at,
                                                                   unsigned value_words)
{
    struct node *node = at.node;
    if (node->steady_base) {
        if (is_hit(decoder, STREAM_RULE_RUNS + STEADY))
            return predictor_steady_value(node, value_words);
        node->steady_base = NULL;
    }
    struct prediction prediction = predict(predictor, at.path, &node->rule);
    if (!is_hit(decoder, STREAM_RULE_RUNS + prediction.stream))
        return take_value(decoder, at, prediction.entry);
    predictor_confirm_rule(predictor, node, prediction);
    return predictor_follow(predictor, node, prediction.outcome);
}

static inline __attribute__((always_inline)) bool
decode_records(struct decoder *decoder, unsigned value_words, uint32_t *words, size_t count)
{
    struct predictor *predictor = decoder->predictor;
    struct position at = predictor->position;
    for (const uint32_t *end = words + count; words < end;) {
        if (__builtin_expect(predictor_is_full(predictor), false)) {
            predictor_reset(predictor);
            at = predictor->position;
        }
        at = decode_next(decoder, predictor, at, false);
        uint32_t tag = *words++ = (uint32_t)at.node->symbol;
        enum tag_kind kind = tag_kind(tag);
        uint64_t value;
        if (kind == TAG_REGISTER) {
            value = decode_value(decoder, predictor, at, value_words);
            predictor_take_value(predictor, at.node, value);
        } else {
            if (kind == TAG_CALL || kind == TAG_CALL_TARGET)
                predictor_push_call(predictor, at.node);
            if (!tag_has_value(tag))
                continue;
            if (kind == TAG_RETURN_TARGET)
                at.node = decode_return(decoder);
            else
                at = decode_next(decoder, predictor, at, true);
            value = at.node->symbol;
        }
        if (end - words < value_words)
            return false;
        *words++ = (uint32_t)value;
        if (value_words > 1)
            *words++ = (uint32_t)(value >> 32);
    }
    return true;
}

static bool open_streams(struct decoder *decoder, struct reader *in, size_t word_count)
{
    size_t room = word_count * BYTES_PER_WORD + STREAM_COUNT * BYTES_PER_STREAM;
    for (unsigned i = 0; i < STREAM_COUNT; i++) {
        size_t size = reader_below(in, room + 1);
        size_t stored = reader_below(in, size + 1);
        const uint8_t *bytes = reader_take(in, stored);
        if (in->failed)
            return false;
        room -= size;
        if (stored < size) {
            if (!container_unpack(bytes, stored, size, &decoder->unpacked[i]))
                return false;
            bytes = decoder->unpacked[i].data;
        }
        decoder->streams[i] = (struct reader){.next = bytes, .end = bytes + size};
        if (i < RUN_STREAMS)
            decoder->runs[i] = (uint32_t)reader_number(&decoder->streams[i]);
    }
    return true;
}

struct record_counts decode_counts(struct reader *in)
{
    struct record_counts counts;
    counts.witnesses = reader_number(in);
    counts.targets = reader_number(in);
    counts.values = reader_number(in);
    return counts;
}

struct decoder *decoder_create(unsigned value_words)
{
    struct decoder *decoder = NEW(struct decoder);
    decoder->predictor = predictor_create(value_words);
    decoder->value_words = value_words;
    return decoder;
}

void decoder_destroy(struct decoder *decoder)
{
    if (!decoder)
        return;
    predictor_destroy(decoder->predictor);
    free(decoder);
}

bool decoder_read_log(struct decoder *decoder, struct reader *in, uint32_t *words, size_t count)
{
    decoder->failed = false;
    bool good = open_streams(decoder, in, count) &&
                (decoder->value_words == 1 ? decode_records(decoder, 1, words, count)
                                           : decode_records(decoder, 2, words, count)) &&
                !decoder->failed;
    for (unsigned i = 0; i < STREAM_COUNT; i++) {
        const struct reader *stream = &decoder->streams[i];
        good = good && !stream->failed && stream->next == stream->end &&
               (i >= RUN_STREAMS || !decoder->runs[i]);
        buffer_clear(&decoder->unpacked[i]);
    }
    predictor_reset(decoder->predictor);
    return good;
}
