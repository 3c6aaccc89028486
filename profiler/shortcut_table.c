#include "profiler/shortcut_table.h"

#include "profiler/contexts.h"

enum { MOST_SHORTCUTS = 1 << SHORTCUT_BUCKET_BITS };
static_assert(sizeof(struct shortcut) == SHORTCUT_BYTES, "a shortcut is one line");

/* Pages that are not reached cost nothing. */
void shortcut_table_init(struct shortcut_table *table)
{
    char *memory = alloc_zeroed(MOST_SHORTCUTS + 2, sizeof(struct shortcut));
    *table = (struct shortcut_table){
        .shortcuts = (struct shortcut *)(memory + -(uintptr_t)memory % SHORTCUT_BYTES),
        .accounts = alloc_resize(NULL, MOST_SHORTCUTS + 1, sizeof *table->accounts),
        .buckets = alloc_zeroed(1 << SHORTCUT_BUCKET_BITS, sizeof *table->buckets),
        .memory = memory,
    };
}

void shortcut_table_clear(struct shortcut_table *table)
{
    free(table->memory);
    free(table->accounts);
    free(table->buckets);
}

void shortcut_table_empty(struct shortcut_table *table)
{
    for (; table->count; table->count--) {
        struct shortcut *shortcut = &table->shortcuts[table->count];
        const struct shortcut_account *account = &table->accounts[table->count];
        *account->crossings += shortcut->count;
        if (account->tree)
            account->tree->all.items[account->left].self += shortcut->time;
        if (account->tree && account->called)
            account->tree->all.items[account->called].calls += shortcut->count;
        table->buckets[shortcut_bucket(shortcut)] = 0;
        shortcut->site = NULL; /* a guess may still lead here */
    }
}

/* A new one goes last in its bucket, since the older have had longer to prove busy. */
void shortcut_table_add(struct shortcut_table *table, const struct shortcut *shortcut,
                        struct shortcut_account account)
{
    if (table->count == MOST_SHORTCUTS)
        shortcut_table_empty(table);
    uint32_t *link = &table->buckets[shortcut_bucket(shortcut)];
    while (*link) {
        struct shortcut *known = &table->shortcuts[*link / SHORTCUT_BYTES];
        if (known->site == shortcut->site && known->target == shortcut->target &&
            known->from == shortcut->from) {
            known->frame_target = shortcut->frame_target;
            return;
        }
        link = &known->other;
    }
    *link = (uint32_t)++table->count * SHORTCUT_BYTES;
    table->shortcuts[table->count] = *shortcut;
    table->accounts[table->count] = account;
}
