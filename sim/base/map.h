/* A hash map from a pair of 64-bit numbers to a value that is not 0. It is empty when zeroed. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* 2^64 over the golden ratio: multiplying by it spreads keys over the high bits. */
#define MAP_GOLDEN UINT64_C(0x9e3779b97f4a7c15)

struct map_slot {
    uint64_t key[2];
    union {
        uint64_t number;
        void *pointer;
    };
};

struct map {
    struct map_slot *slots;
    size_t count, capacity;
};

/* `slot` points at each entry in turn. The map must not change meanwhile. */
#define MAP_EACH(slot, map)                                         \
    for (const struct map_slot *(slot) = (map).slots;               \
         (slot) && (slot) < (map).slots + (map).capacity; (slot)++) \
        if ((slot)->number)

/* 0 and NULL mean that the key is absent. Putting either removes the key. */
uint64_t map_get_number(const struct map *map, uint64_t key0, uint64_t key1);
void *map_get(const struct map *map, uint64_t key0, uint64_t key1);
void map_put_number(struct map *map, uint64_t key0, uint64_t key1, uint64_t number);
void map_add_number(struct map *map, uint64_t key0, uint64_t key1, uint64_t more);
void map_put(struct map *map, uint64_t key0, uint64_t key1, void *pointer);

void map_clear(struct map *map);
/* The same, after passing every value to free(). */
void map_clear_and_free(struct map *map);
