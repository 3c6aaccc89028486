/* Open addressing with linear probing, at most half full. */
#include "sim/base/map.h"

#include "sim/base/alloc.h"

static size_t home_of(const struct map *map, uint64_t key0, uint64_t key1)
{
    uint64_t hash = (key0 * MAP_GOLDEN ^ key1) * MAP_GOLDEN;
    return (hash ^ hash >> 32) & (map->capacity - 1);
}

static struct map_slot *find(const struct map *map, uint64_t key0, uint64_t key1)
{
    for (size_t i = home_of(map, key0, key1);; i = (i + 1) & (map->capacity - 1)) {
        struct map_slot *slot = &map->slots[i];
        if (!slot->number || (slot->key[0] == key0 && slot->key[1] == key1))
            return slot;
    }
}

static void grow(struct map *map)
{
    struct map old = *map;
    map->capacity = MAX(16, 2 * old.capacity);
    map->slots = alloc_zeroed(map->capacity, sizeof *map->slots);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].number)
            *find(map, old.slots[i].key[0], old.slots[i].key[1]) = old.slots[i];
    free(old.slots);
}

/* Entries after the hole may have probed past it, so they are placed again. */
static void remove_slot(struct map *map, struct map_slot *hole)
{
    size_t mask = map->capacity - 1;
    hole->number = 0;
    map->count--;
    for (size_t i = (size_t)(hole - map->slots + 1) & mask; map->slots[i].number;
         i = (i + 1) & mask) {
        struct map_slot moved = map->slots[i];
        map->slots[i].number = 0;
        *find(map, moved.key[0], moved.key[1]) = moved;
    }
}

uint64_t map_get_number(const struct map *map, uint64_t key0, uint64_t key1)
{
    return map->count ? find(map, key0, key1)->number : 0;
}

void *map_get(const struct map *map, uint64_t key0, uint64_t key1)
{
    return map->count ? find(map, key0, key1)->pointer : NULL;
}

static struct map_slot *find_with_room(struct map *map, uint64_t key0, uint64_t key1)
{
    if (2 * map->count >= map->capacity)
        grow(map);
    return find(map, key0, key1);
}

static void fill(struct map *map, struct map_slot *slot, uint64_t key0, uint64_t key1,
                 uint64_t number)
{
    if (number) {
        map->count += !slot->number;
        *slot = (struct map_slot){.key = {key0, key1}, .number = number};
    } else if (slot->number) {
        remove_slot(map, slot);
    }
}

void map_put_number(struct map *map, uint64_t key0, uint64_t key1, uint64_t number)
{
    fill(map, find_with_room(map, key0, key1), key0, key1, number);
}

void map_add_number(struct map *map, uint64_t key0, uint64_t key1, uint64_t more)
{
    struct map_slot *slot = find_with_room(map, key0, key1);
    fill(map, slot, key0, key1, slot->number + more);
}

void map_put(struct map *map, uint64_t key0, uint64_t key1, void *pointer)
{
    map_put_number(map, key0, key1, (uintptr_t)pointer);
}

void map_clear(struct map *map)
{
    free(map->slots);
    *map = (struct map){0};
}

void map_clear_and_free(struct map *map)
{
    for (size_t i = 0; i < map->capacity; i++)
        free(map->slots[i].pointer);
    map_clear(map);
}
