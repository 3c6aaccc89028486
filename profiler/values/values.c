/* A profile's values: looking them up, their chunk, and merging. */
#include "profiler/values/values.h"

#include "profiler/profile/parts.h"
#include "sim/base/random.h"
#include "sim/base/search.h"

int values_compare(const void *left, const void *right)
{
    const struct profile_values *a = left, *b = right;
    return COMPARE(a->insn, b->insn);
}

const struct profile_values *values_of_insn(const struct profile *profile,
                                            const struct profile_insn *insn)
{
    if (!profile->values.count)
        return NULL;
    return bsearch(&(struct profile_values){.insn = insn}, profile->values.items,
                   profile->values.count, sizeof(struct profile_values), values_compare);
}

static unsigned register_of(const struct profile_insn *insn)
{
    struct insn decoded = profile_decode(insn);
    struct insn_operands operands = insn_operands(insn->procedure->image->isa, &decoded);
    return values_place(&operands).reg;
}

const char *values_register_name(const struct profile_values *values)
{
    return values->insn->procedure->image->isa->registers[register_of(values->insn)].name;
}

uint64_t values_whole(const struct profile_values *values, enum value_view view)
{
    if (view != VIEW_CONCISE)
        return values->total;
    uint64_t size = 0;
    ARRAY_EACH (value, values->samples[view].values)
        size += value->count;
    return size;
}

/* Contexts. */

static const uint64_t CONTEXT_ADDRESS_MASK = ((uint64_t)1 << CONTEXT_ADDRESS_BITS) - 1;

uint64_t values_context_of(const struct profile *profile, struct profile_place place)
{
    uint64_t number = place.image ? (uint64_t)(place.image - profile->images.items) + 1 : 0;
    if (!number || number >> (64 - CONTEXT_ADDRESS_BITS) || place.address > CONTEXT_ADDRESS_MASK)
        return 0;
    return number << CONTEXT_ADDRESS_BITS | place.address;
}

struct profile_sample values_keep_sample(const struct profile *profile, const struct sample *sample)
{
    size_t count = sample->entries.count;
    struct profile_sample kept = {
        sample->rises, {alloc_zeroed(count, sizeof(struct profile_value)), count, count}};
    for (size_t i = 0; i < count; i++) {
        const struct sample_entry *entry = &sample->entries.items[i];
        size_t number = entry->key.context >> CONTEXT_ADDRESS_BITS;
        kept.values.items[i] =
            (struct profile_value){entry->key.value,
                                   entry->count,
                                   {number ? &profile->images.items[number - 1] : NULL,
                                    entry->key.context & CONTEXT_ADDRESS_MASK}};
    }
    return kept;
}

/* The chunk. */

static bool has_contexts(enum value_view view)
{
    return view >= VIEW_BY_RA;
}

static void put_sample(const struct profile *profile, const struct profile_sample *sample,
                       enum value_view view, struct buffer *out)
{
    buffer_put_number(out, sample->rises);
    buffer_put_number(out, sample->values.count);
    ARRAY_EACH (value, sample->values) {
        buffer_put_signed(out, (int64_t)value->value);
        buffer_put_number(out, value->count);
        const struct profile_image *image = value->context.image;
        if (has_contexts(view))
            buffer_put_number(out, image ? (uint64_t)(image - profile->images.items) + 1 : 0);
        if (image)
            buffer_put_number(out, value->context.address);
    }
}

static void put(const struct profile *profile, struct buffer *out)
{
    if (!profile->value_period)
        return;
    buffer_put_number(out, profile->value_period);
    buffer_put_number(out, profile->values.count);
    uint64_t last = 0;
    ARRAY_EACH (values, profile->values) {
        buffer_put_rising(out, &last, (uint64_t)(values->insn - profile->insns.items));
        buffer_put_number(out, values->total);
        for (enum value_view view = 0; view < VALUE_VIEWS; view++)
            put_sample(profile, &values->samples[view], view, out);
    }
}

static void take_sample(const struct profile *profile, struct profile_values *values,
                        enum value_view view, struct reader *in)
{
    struct profile_sample *sample = &values->samples[view];
    sample->rises = (unsigned)reader_below(in, SAMPLE_MOST_RISES + 1);
    size_t count = reader_below(in, SAMPLE_MOST + 1);
    sample->values.items = alloc_zeroed(count, sizeof(struct profile_value));
    sample->values.count = sample->values.capacity = count;
    uint64_t left = values->total, most = left;
    ARRAY_EACH (value, sample->values) {
        value->value = (uint64_t)reader_signed(in);
        value->count = reader_number(in);
        in->failed |= !value->count || value->count > MIN(left, most);
        left -= most = value->count;
        size_t image = has_contexts(view) ? reader_below(in, profile->images.count + 1) : 0;
        if (image)
            value->context =
                (struct profile_place){&profile->images.items[image - 1], reader_number(in)};
    }
}

static void take(struct profile *profile, struct reader *in)
{
    profile->value_period = reader_number(in);
    in->failed |= !profile->value_period;
    uint64_t last = 0;
    for (size_t count = reader_count(in), i = 0; i < count && !in->failed; i++) {
        uint64_t earlier = last, index = reader_rising(in, &last);
        if (index >= profile->insns.count || (i && index == earlier)) {
            in->failed = true;
            return;
        }
        struct profile_values values = {.insn = &profile->insns.items[index],
                                        .total = reader_number(in)};
        in->failed |= !values.total || values.total > values.insn->count ||
                      register_of(values.insn) == UOP_NONE;
        for (enum value_view view = 0; view < VALUE_VIEWS; view++)
            take_sample(profile, &values, view, in);
        ARRAY_PUSH(profile->values, values);
    }
}

static void clear_samples(struct profile_values *values)
{
    for (enum value_view view = 0; view < VALUE_VIEWS; view++)
        ARRAY_CLEAR(values->samples[view].values);
}

static void clear(struct profile *profile)
{
    ARRAY_EACH (values, profile->values)
        clear_samples(values);
    ARRAY_CLEAR(profile->values);
}

/* Merging. */

struct share {
    const struct profile_insn *insn; /* the sum's */
    size_t source;
    const struct profile_values *values;
};

static int compare_shares(const void *left, const void *right)
{
    const struct share *a = left, *b = right;
    return a->insn != b->insn ? COMPARE(a->insn, b->insn) : COMPARE(a->source, b->source);
}

static struct profile_sample merge_samples(const struct profile_merge *merge,
                                           const struct share *shares, size_t count,
                                           enum value_view view)
{
    uint64_t random = random_split(shares->insn->address, view);
    struct sample sum = sample_begin(view == VIEW_CONCISE, BY_NO_CONTEXT, random_next(&random));
    for (size_t i = 0; i < count; i++) {
        const struct profile_sample *kept = &shares[i].values->samples[view];
        struct sample sample = sample_begin(sum.is_concise, BY_NO_CONTEXT, random_next(&random));
        sample_restore(&sample, kept->rises);
        ARRAY_EACH (value, kept->values) {
            struct sample_key key = {value->value, 0};
            if (value->context.image)
                key.context =
                    values_context_of(merge->sum, profile_merge_place(merge, value->context));
            ARRAY_PUSH(sample.entries, (struct sample_entry){key, value->count, value->count});
        }
        sample_merge(&sum, &sample);
        sample_clear(&sample);
    }
    struct profile_sample merged = values_keep_sample(merge->sum, &sum);
    sample_clear(&sum);
    return merged;
}

static void merge(const struct profile_merge *merge)
{
    struct profile *sum = merge->sum;
    ARRAY(struct share) shares = {0};
    for (size_t i = 0; i < merge->count; i++) {
        sum->value_period = MAX(sum->value_period, merge->sources[i]->value_period);
        ARRAY_EACH (values, merge->sources[i]->values)
            ARRAY_PUSH(shares, (struct share){profile_merge_insn(merge, values->insn), i, values});
    }
    ARRAY_SORT(shares, compare_shares);
    for (size_t first = 0, end = 0; first < shares.count; first = end) {
        struct profile_values values = {.insn = shares.items[first].insn};
        for (; end < shares.count && shares.items[end].insn == values.insn; end++)
            values.total += shares.items[end].values->total;
        for (enum value_view view = 0; view < VALUE_VIEWS; view++)
            values.samples[view] = merge_samples(merge, &shares.items[first], end - first, view);
        ARRAY_PUSH(sum->values, values);
    }
    ARRAY_CLEAR(shares);
}

const struct profile_part profile_values_part = {
    CHUNK_TYPE('P', 'V', 'A', 'L'), "values", put, take, merge, clear};
