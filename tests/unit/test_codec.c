/* The compression of record logs, on logs that no MIPS32 guest of a test's size would make. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#include "traces/codec/codec.h"
#include "traces/codec/predictor.h"

struct log {
    unsigned value_words;
    ARRAY(uint32_t) words;
};

static uint64_t roll(uint64_t *seed)
{
    *seed = mix(*seed + 1);
    return *seed ^ *seed >> 29;
}

static void add(struct log *log, uint32_t site, enum tag_kind kind, uint64_t value)
{
    ARRAY_PUSH(log->words, site << TAG_KIND_BITS | kind);
    for (unsigned i = 0; tag_has_value(kind) && i < log->value_words; i++, value >>= 32)
        ARRAY_PUSH(log->words, (uint32_t)value);
}

static struct buffer encode(const struct log *log)
{
    struct buffer packed = {0};
    struct encoder *encoder = encoder_create(log->value_words);
    encoder_put(encoder, log->words.items, log->words.count);
    encoder_finish(encoder, &packed);
    encoder_destroy(encoder);
    return packed;
}

/* Whether the bytes decode to the log. */
static bool decodes(const struct buffer *packed, const struct log *log)
{
    uint32_t *words = alloc_zeroed(log->words.count, sizeof *words);
    struct reader in = reader_of(packed);
    decode_counts(&in);
    struct decoder *decoder = decoder_create(log->value_words);
    bool same = decoder_read_log(decoder, &in, words, log->words.count) &&
                memcmp(words, log->words.items, log->words.count * sizeof *words) == 0;
    decoder_destroy(decoder);
    free(words);
    return same;
}

/* Returns the compressed size, and clears the log. */
static size_t round_trip(struct log *log)
{
    struct buffer packed = encode(log);
    size_t size = packed.size;
    assert_true(decodes(&packed, log));
    buffer_clear(&packed);
    ARRAY_CLEAR(log->words);
    return size;
}

/* Values of every size, some of them repeats and near misses. */
static struct log random_log(unsigned value_words, size_t records, uint32_t sites, uint64_t seed)
{
    struct log log = {.value_words = value_words};
    uint64_t values[8] = {0};
    for (uint32_t site = 0; records--;) {
        site = (roll(&seed) % 4 ? site + 1 : (uint32_t)roll(&seed)) % sites;
        uint64_t *value = &values[roll(&seed) % COUNT_OF(values)];
        uint64_t change = roll(&seed);
        if (roll(&seed) % 2)
            *value += change >> roll(&seed) % 64;
        add(&log, site, site % 2 ? TAG_REGISTER : site / 2 % TAG_KINDS, *value);
    }
    return log;
}

static void random_logs_come_back(void **state)
{
    (void)state;
    for (unsigned value_words = 1; value_words <= 2; value_words++) {
        for (uint32_t sites = 2; sites < 5000; sites *= 3) {
            struct log log = random_log(value_words, 30000, sites, sites);
            round_trip(&log);
        }
    }
}

static void more_sites_than_the_predictor_holds_come_back(void **state)
{
    (void)state;
    struct log log = random_log(1, 2 * NODE_LIMIT, 1 << 28, 1);
    round_trip(&log);
}

static void regular_logs_take_almost_nothing(void **state)
{
    (void)state;
    for (unsigned value_words = 1; value_words <= 2; value_words++) {
        struct log log = {.value_words = value_words};
        for (uint64_t i = 0; i < 100000; i++) {
            add(&log, 1, TAG_REGISTER, 0x7f0000001000 + 24 * i);
            add(&log, 2 + i % 3, TAG_CALL, 0);
            add(&log, 5, TAG_REGISTER, mix(i % 50) >> 32); /* a ring of pointers */
            add(&log, 6, TAG_RETURN_TARGET, 0x400100 + 8 * (i % 3));
        }
        assert_in_range(round_trip(&log), 1, 2000);
    }
}

static void a_copy_of_a_random_value_is_free(void **state)
{
    (void)state;
    enum { COUNT = 20000 };
    struct log log = {.value_words = 1};
    for (uint64_t i = 0, seed = 1; i < COUNT; i++) {
        uint64_t value = roll(&seed);
        add(&log, 1, TAG_REGISTER, value);
        add(&log, 2, TAG_REGISTER, 7);
        add(&log, 3, TAG_REGISTER, value);
    }
    assert_in_range(round_trip(&log), 4 * COUNT, 6 * COUNT);
}

static void damage_stays_inside_the_decoder(void **state)
{
    (void)state;
    struct log log = random_log(1, 300, 20, 7);
    struct buffer packed = encode(&log);
    size_t noticed = 0;
    for (uint64_t i = 0, seed = 1; i < 1000; i++) {
        uint8_t *byte = &packed.data[roll(&seed) % packed.size], good = *byte;
        *byte ^= (uint8_t)(1 + roll(&seed) % UINT8_MAX);
        noticed += !decodes(&packed, &log);
        *byte = good;
    }
    assert_in_range(noticed, 900, 1000);
    buffer_clear(&packed);
    ARRAY_CLEAR(log.words);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_logs_come_back),
        cmocka_unit_test(more_sites_than_the_predictor_holds_come_back),
        cmocka_unit_test(regular_logs_take_almost_nothing),
        cmocka_unit_test(a_copy_of_a_random_value_is_free),
        cmocka_unit_test(damage_stays_inside_the_decoder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
