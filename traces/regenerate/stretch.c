#include "traces/regenerate/stretch.h"

#include <string.h>

#include "sim/journal.h"

bool stretch_read_head(struct stretch *stretch, const struct trace *trace, struct error *error)
{
    if (!container_read(trace->container, stretch->chunk, &stretch->payload, error))
        return false;
    struct reader in = reader_of(&stretch->payload);
    enum { OWNER_NUMBERS = 3 }; /* the marks say more */
    for (int i = 0; i < OWNER_NUMBERS; i++)
        reader_number(&in);
    stretch->first = stretch->chunk->key;
    stretch->end = stretch->first + reader_below(&in, STRETCH_MAX_INSNS + 1);
    stretch->word_count = reader_below(&in, STRETCH_MAX_WORDS + 1);
    size_t mark_bytes = reader_size(&in);
    stretch->marks = (struct reader){.next = in.next, .end = in.next + mark_bytes};
    reader_take(&in, mark_bytes);
    stretch->counts = decode_counts(&in);
    stretch->packed_log = in;
    return (!in.failed && stretch->first >= trace->first.of[EVENT_INSTRUCTIONS] &&
            stretch->first < JOURNAL_EVENT_LIMIT) ||
           container_malformed(trace->container, stretch->chunk, error);
}

bool stretch_read(struct stretch *stretch, const struct trace *trace, struct error *error)
{
    if (!stretch_read_head(stretch, trace, error))
        return false;
    /* Pages that are not reached cost nothing, whereas growing would leave holes in the heap. */
    if (!stretch->words)
        stretch->words = alloc_resize(NULL, STRETCH_MAX_WORDS + LOG_SLACK, sizeof(uint32_t));
    memset(stretch->words + stretch->word_count, 0, LOG_SLACK * sizeof(uint32_t));
    if (!stretch->decoder)
        stretch->decoder = decoder_create(log_value_words(trace->isa));
    return decoder_read_log(stretch->decoder, &stretch->packed_log, stretch->words,
                            stretch->word_count) ||
           container_malformed(trace->container, stretch->chunk, error);
}

void stretch_clear(struct stretch *stretch)
{
    buffer_clear(&stretch->payload);
    decoder_destroy(stretch->decoder);
    free(stretch->words);
    *stretch = (struct stretch){0};
}
