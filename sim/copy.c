#include "sim/copy.h"

#include <string.h>

#include "sim/base/search.h"

enum { TABLE_PAGES = 256, TABLE_BYTES = TABLE_PAGES * COPY_PAGE };

struct page {
    size_t references;
    uint8_t bytes[COPY_PAGE];
};

struct copy_table {
    size_t references;
    struct page *pages[TABLE_PAGES]; /* NULL for zeros */
};

static const uint8_t zeros[COPY_PAGE];

static void release_page(const struct page_copy *copy, struct page *page)
{
    if (!page || --page->references)
        return;
    *copy->bytes_held -= sizeof *page;
    free(page);
}

static void release_table(const struct page_copy *copy, struct copy_table *table)
{
    if (--table->references)
        return;
    for (size_t i = 0; i < TABLE_PAGES; i++)
        release_page(copy, table->pages[i]);
    *copy->bytes_held -= sizeof *table;
    free(table);
}

void copy_clear(struct page_copy *copy)
{
    ARRAY_EACH (entry, copy->tables)
        release_table(copy, entry->table);
    ARRAY_CLEAR(copy->tables);
}

void copy_assign(struct page_copy *to, const struct page_copy *from)
{
    struct page_copy old = *to;
    *to = (struct page_copy){.bytes_held = from->bytes_held};
    ARRAY_EACH (entry, from->tables) {
        entry->table->references++;
        ARRAY_PUSH(to->tables, *entry);
    }
    copy_clear(&old);
}

static struct copy_entry *entry_for(const struct page_copy *copy, uint64_t address)
{
    size_t earlier = COUNT_UP_TO(copy->tables, start, address);
    struct copy_entry *entry = earlier ? &copy->tables.items[earlier - 1] : NULL;
    return entry && address - entry->start < TABLE_BYTES ? entry : NULL;
}

static struct page *page_in(const struct copy_entry *entry, uint64_t address)
{
    return entry ? entry->table->pages[address / COPY_PAGE % TABLE_PAGES] : NULL;
}

const uint8_t *copy_page(const struct page_copy *copy, uint64_t address)
{
    const struct page *page = page_in(entry_for(copy, address), address);
    return page ? page->bytes : zeros;
}

static struct copy_entry *add_entry(struct page_copy *copy, uint64_t address)
{
    size_t index = COUNT_UP_TO(copy->tables, start, address);
    ARRAY_PUSH(copy->tables, (struct copy_entry){0});
    struct copy_entry *entry = copy->tables.items + index;
    memmove(entry + 1, entry, (copy->tables.count - 1 - index) * sizeof *entry);
    *entry = (struct copy_entry){address / TABLE_BYTES * TABLE_BYTES, NEW(struct copy_table)};
    entry->table->references = 1;
    *copy->bytes_held += sizeof(struct copy_table);
    return entry;
}

/* Gives the copy a table of its own first, and then the page. */
static void replace_page(struct page_copy *copy, uint64_t address, struct page *page)
{
    struct copy_entry *entry = entry_for(copy, address);
    if (!entry)
        entry = add_entry(copy, address);
    if (entry->table->references > 1) {
        entry->table->references--;
        entry->table = alloc_copy(entry->table, sizeof *entry->table);
        entry->table->references = 1;
        *copy->bytes_held += sizeof *entry->table;
        for (size_t i = 0; i < TABLE_PAGES; i++)
            if (entry->table->pages[i])
                entry->table->pages[i]->references++;
    }
    struct page **place = &entry->table->pages[address / COPY_PAGE % TABLE_PAGES];
    release_page(copy, *place);
    *place = page;
}

bool copy_put_page(struct page_copy *copy, uint64_t address, const uint8_t *bytes)
{
    if (memcmp(copy_page(copy, address), bytes, COPY_PAGE) == 0)
        return false;
    struct page *page = alloc_resize(NULL, 1, sizeof *page);
    page->references = 1;
    memcpy(page->bytes, bytes, COPY_PAGE);
    *copy->bytes_held += sizeof *page;
    replace_page(copy, address, page);
    return true;
}

void copy_zero(struct page_copy *copy, uint64_t start, uint64_t size)
{
    for (uint64_t at = start; at < start + size; at += COPY_PAGE) {
        const struct copy_entry *entry = entry_for(copy, at);
        if (!entry)
            at |= TABLE_BYTES - COPY_PAGE;
        else if (page_in(entry, at))
            replace_page(copy, at, NULL);
    }
}

void copy_compare(const struct page_copy *a, const struct page_copy *b,
                  void (*visit)(void *context, uint64_t address), void *context)
{
    const struct page_copy *copies[] = {a, b};
    for (size_t i = 0; i < COUNT_OF(copies); i++) {
        ARRAY_EACH (entry, copies[i]->tables) {
            const struct copy_entry *other = entry_for(copies[!i], entry->start);
            if (other && (i > 0 || other->table == entry->table))
                continue;
            for (uint64_t at = entry->start; at < entry->start + TABLE_BYTES; at += COPY_PAGE)
                if (page_in(entry, at) != page_in(other, at))
                    visit(context, at);
        }
    }
}
