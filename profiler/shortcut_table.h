/* The table of sim/shortcuts.h. It is a cache, and is emptied when it is full. */
#pragma once

#include "sim/shortcuts.h"

/* Where what a shortcut has counted belongs. */
struct shortcut_account {
    uint64_t *crossings;
    struct contexts *tree; /* NULL if it is from anywhere */
    uint32_t left, called; /* contexts; 0 is called by a return */
};

struct shortcut_table {
    struct shortcut *shortcuts; /* NULL if there is no table */
    struct shortcut_account *accounts;
    uint32_t *buckets;
    size_t count; /* not of the first */
    void *memory;
};

void shortcut_table_init(struct shortcut_table *table);
void shortcut_table_clear(struct shortcut_table *table);

/* If there is one with that site, target and `from`, it only takes the `frame_target`. */
void shortcut_table_add(struct shortcut_table *table, const struct shortcut *shortcut,
                        struct shortcut_account account);
/* Settles the accounts, and forgets the shortcuts. */
void shortcut_table_empty(struct shortcut_table *table);
