/* Lossless compression of a record log. It needs to know nothing of the code or the plan. */
#pragma once

#include "sim/base/bytes.h"

/* Stored in each trace. Any change to what predictor.h predicts makes a new version, and readers
 * keep the old ones. */
enum { PREDICTOR_VERSION = 1 };

struct record_counts {
    uint64_t witnesses, targets, values;
};

struct encoder;

/* A value takes `value_words` words of the log. */
struct encoder *encoder_create(unsigned value_words);
void encoder_destroy(struct encoder *encoder);
/* Takes whole records. */
void encoder_put(struct encoder *encoder, const uint32_t *words, size_t count);
/* Appends its record counts and the compressed log, and starts a new one that owes nothing to it.
 */
void encoder_finish(struct encoder *encoder, struct buffer *out);

struct decoder;

struct decoder *decoder_create(unsigned value_words);
void decoder_destroy(struct decoder *decoder);
/* Read the two in turn. */
struct record_counts decode_counts(struct reader *in);
/* Gives back a log of `count` words. False if the bytes are malformed. */
bool decoder_read_log(struct decoder *decoder, struct reader *in, uint32_t *words, size_t count);
