#include "profiler/misses.h"

#include "profiler/profile/parts.h"

enum { MOST_CACHES = 1024 }; /* since each is found by a linear search */

struct profile_cache *misses_add_cache(struct profile *profile, const char *name, const char *shape)
{
    ARRAY_PUSH(profile->caches,
               (struct profile_cache){.name = alloc_string(name), .shape = alloc_string(shape)});
    return &profile->caches.items[profile->caches.count - 1];
}

static int compare_misses(const void *left, const void *right)
{
    const struct profile_miss *a = left, *b = right;
    return COMPARE(a->insn, b->insn);
}

void misses_complete(struct profile_cache *cache)
{
    ARRAY_SORT(cache->by_insn, compare_misses);
    struct profile_miss *items = cache->by_insn.items;
    size_t kept = 0;
    ARRAY_EACH (miss, cache->by_insn) {
        if (kept && items[kept - 1].insn == miss->insn)
            items[kept - 1].count += miss->count;
        else
            items[kept++] = *miss;
    }
    cache->by_insn.count = kept;
}

uint64_t misses_of(const struct profile_cache *cache, const struct profile_insn *first,
                   size_t count)
{
    const struct profile_miss *items = cache->by_insn.items;
    size_t low = 0;
    for (size_t high = cache->by_insn.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (items[middle].insn < first)
            low = middle + 1;
        else
            high = middle;
    }
    uint64_t sum = 0;
    for (; low < cache->by_insn.count && items[low].insn < first + count; low++)
        sum += items[low].count;
    return sum;
}

static void put(const struct profile *profile, struct buffer *out)
{
    ARRAY_EACH (cache, profile->caches) {
        buffer_put_string(out, cache->name);
        buffer_put_string(out, cache->shape);
        buffer_put_number(out, cache->accesses);
        buffer_put_number(out, cache->misses);
        buffer_put_number(out, cache->by_insn.count);
        uint64_t last = 0;
        ARRAY_EACH (miss, cache->by_insn) {
            buffer_put_rising(out, &last, (uint64_t)(miss->insn - profile->insns.items));
            buffer_put_number(out, miss->count);
        }
    }
}

static void take_cache(struct profile *profile, struct reader *in)
{
    struct profile_cache cache = {.name = reader_string(in)};
    cache.shape = reader_string(in);
    cache.accesses = reader_number(in);
    cache.misses = reader_number(in);
    uint64_t last = 0, least = 0;
    for (size_t left = reader_count(in); left && !in->failed; left--) {
        uint64_t index = reader_rising(in, &last), count = reader_number(in);
        in->failed |= index < least || index >= profile->insns.count;
        if (!in->failed)
            ARRAY_PUSH(cache.by_insn, (struct profile_miss){&profile->insns.items[index], count});
        least = index + 1;
    }
    ARRAY_PUSH(profile->caches, cache);
}

static void take(struct profile *profile, struct reader *in)
{
    while (in->next < in->end && !in->failed) {
        take_cache(profile, in);
        in->failed |= profile->caches.count > MOST_CACHES;
    }
}

static struct profile_cache *cache_like(struct profile *profile, const struct profile_cache *other)
{
    ARRAY_EACH (cache, profile->caches)
        if (strcmp(cache->name, other->name) == 0 && strcmp(cache->shape, other->shape) == 0)
            return cache;
    return misses_add_cache(profile, other->name, other->shape);
}

static void merge(const struct profile_merge *merge)
{
    for (size_t i = 0; i < merge->count; i++) {
        ARRAY_EACH (cache, merge->sources[i]->caches) {
            struct profile_cache *sum = cache_like(merge->sum, cache);
            sum->accesses += cache->accesses;
            sum->misses += cache->misses;
            ARRAY_EACH (miss, cache->by_insn)
                ARRAY_PUSH(sum->by_insn, (struct profile_miss){
                                             profile_merge_insn(merge, miss->insn), miss->count});
        }
    }
    ARRAY_EACH (cache, merge->sum->caches)
        misses_complete(cache);
}

static void clear(struct profile *profile)
{
    ARRAY_EACH (cache, profile->caches) {
        free(cache->name);
        free(cache->shape);
        ARRAY_CLEAR(cache->by_insn);
    }
    ARRAY_CLEAR(profile->caches);
}

const struct profile_part profile_misses_part = {
    CHUNK_TYPE('P', 'M', 'I', 'S'), "cache misses", put, take, merge, clear};
