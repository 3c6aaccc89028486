/* An image as bytes in a trace; docs/profile-format.md gives them. Procedures are written out, not
 * found again, so a trace keeps its meaning when the ways of finding them change. Like fields are
 * kept together, and addresses are differences, which is what compresses best. */
#include <string.h>

#include "sim/image/internal.h"

enum procedure_naming { NAMED_BY_ADDRESS, NAMED_BY_SYMBOL, NAMED_OUTRIGHT, NAMINGS };
enum row_flag { ROW_STATEMENT = 1, ROW_NO_LINE = 2, ROW_NEW_FILE = 4, ROW_FLAGS = 8 };

static void put_symbols(const struct image *image, struct buffer *buffer)
{
    buffer_put_number(buffer, image->symbols.count);
    ARRAY_EACH (symbol, image->symbols)
        buffer_put_string(buffer, symbol->linkage_name);
    guest_addr last = 0;
    ARRAY_EACH (symbol, image->symbols) {
        buffer_put_rising(buffer, &last, symbol->address);
        buffer_put_number(buffer, symbol->size);
    }
    ARRAY_EACH (symbol, image->symbols)
        buffer_put_number(buffer, symbol->is_code);
}

static void take_symbols(struct image *image, struct reader *reader)
{
    for (size_t left = reader_count(reader); left && !reader->failed; left--)
        ARRAY_PUSH(image->symbols, (struct symbol){.linkage_name = reader_string(reader)});
    guest_addr last = 0;
    ARRAY_EACH (symbol, image->symbols) {
        symbol->address = reader_rising(reader, &last);
        symbol->size = reader_number(reader);
    }
    ARRAY_EACH (symbol, image->symbols)
        symbol->is_code = reader_below(reader, 2);
}

static enum procedure_naming naming_of(const struct procedure *procedure)
{
    const struct symbol *symbol = image_symbol_starting(procedure->image, procedure->start);
    if (symbol && strcmp(symbol->linkage_name, procedure->linkage_name) == 0)
        return NAMED_BY_SYMBOL;
    char *by_address = image_name_for_address(procedure->start);
    bool same = strcmp(by_address, procedure->linkage_name) == 0;
    free(by_address);
    return same ? NAMED_BY_ADDRESS : NAMED_OUTRIGHT;
}

/* The symbols have most of the starts already, so only the others need an address. */
static void put_procedures(const struct image *image, struct buffer *buffer)
{
    buffer_put_number(buffer, image->procedures.count);
    guest_addr last = 0;
    size_t next_symbol = 0;
    ARRAY_EACH (procedure, image->procedures) {
        enum procedure_naming naming = naming_of(procedure);
        buffer_put_number(buffer, naming);
        if (naming == NAMED_BY_SYMBOL) {
            const struct symbol *symbol = image_symbol_starting(image, procedure->start);
            buffer_put_number(buffer, (size_t)(symbol - image->symbols.items) - next_symbol);
            next_symbol = (size_t)(symbol - image->symbols.items) + 1;
            last = procedure->start;
        } else {
            buffer_put_rising(buffer, &last, procedure->start);
        }
        if (naming == NAMED_OUTRIGHT)
            buffer_put_string(buffer, procedure->linkage_name);
    }
}

static void take_procedures(struct image *image, struct reader *reader)
{
    guest_addr start = 0;
    size_t next_symbol = 0;
    for (size_t left = reader_count(reader); left && !reader->failed; left--) {
        guest_addr last = start;
        enum procedure_naming naming = reader_below(reader, NAMINGS);
        char *name = NULL;
        if (naming == NAMED_BY_SYMBOL) {
            next_symbol += reader_below(reader, image->symbols.count - next_symbol);
            if (reader->failed)
                return;
            const struct symbol *symbol = &image->symbols.items[next_symbol++];
            start = symbol->address;
            name = alloc_string(symbol->linkage_name);
        } else {
            reader_rising(reader, &start);
            name = naming == NAMED_OUTRIGHT ? reader_string(reader) : NULL;
        }
        reader->failed |=
            image->procedures.count ? start <= last || start == IMAGE_END : start != 0;
        image_add_procedure(image, start, name);
        free(name);
    }
    reader->failed |= !image->procedures.count;
}

static void put_lines(const struct image *image, struct buffer *buffer)
{
    buffer_put_number(buffer, image->files.count);
    ARRAY_EACH (file, image->files)
        buffer_put_string(buffer, *file);
    buffer_put_number(buffer, image->rows.count);
    struct line_row last = {0};
    ARRAY_EACH (row, image->rows)
        buffer_put_rising(buffer, &last.address, row->address);
    ARRAY_EACH (row, image->rows) {
        if (!row->line) {
            buffer_put_number(buffer, ROW_NO_LINE);
            continue;
        }
        bool new_file = row->file != last.file;
        buffer_put_number(buffer,
                          (row->is_statement ? ROW_STATEMENT : 0) | (new_file ? ROW_NEW_FILE : 0));
        if (new_file)
            buffer_put_number(buffer, row->file);
        buffer_put_signed(buffer, (int64_t)row->line - last.line);
        last = *row;
    }
}

static void take_lines(struct image *image, struct reader *reader)
{
    for (size_t left = reader_count(reader); left && !reader->failed; left--)
        ARRAY_PUSH(image->files, reader_string(reader));
    struct line_row last = {0};
    for (size_t left = reader_count(reader); left && !reader->failed; left--)
        ARRAY_PUSH(image->rows, (struct line_row){.address = reader_rising(reader, &last.address)});
    ARRAY_EACH (row, image->rows) {
        uint64_t flags = reader_below(reader, ROW_FLAGS);
        if (flags & ROW_NO_LINE)
            continue;
        row->is_statement = flags & ROW_STATEMENT;
        row->file = flags & ROW_NEW_FILE ? (uint32_t)reader_number(reader) : last.file;
        row->line = last.line + (uint32_t)reader_signed(reader);
        reader->failed |= row->file >= image->files.count;
        last = *row;
    }
    image->has_lines = true;
}

static void put_code(const struct image *image, struct buffer *buffer)
{
    buffer_put_number(buffer, image->code.count);
    guest_addr last = 0;
    ARRAY_EACH (range, image->code) {
        buffer_put_rising(buffer, &last, range->start);
        buffer_put_rising(buffer, &last, range->end);
    }
    ARRAY_EACH (range, image->code)
        buffer_put(buffer, range->bytes, range->end - range->start);
}

static void take_code(struct image *image, struct reader *reader)
{
    guest_addr last = 0;
    size_t total = 0;
    for (size_t left = reader_count(reader); left && !reader->failed; left--) {
        struct code_range range = {.start = reader_rising(reader, &last)};
        range.end = reader_rising(reader, &last);
        total += range.end - range.start;
        ARRAY_PUSH(image->code, range);
    }
    const uint8_t *bytes = reader_take(reader, total);
    if (!bytes)
        return;
    buffer_put(&image->bytes, bytes, total);
    total = 0;
    ARRAY_EACH (range, image->code) {
        range->bytes = image->bytes.data ? image->bytes.data + total : NULL;
        total += range->end - range->start;
    }
}

void image_encode(struct image *image, bool with_code, struct buffer *buffer)
{
    image_need_procedures(image);
    image_need_lines(image);
    buffer_put_string(buffer, image->isa->name);
    buffer_put_string(buffer, image->path);
    put_symbols(image, buffer);
    put_procedures(image, buffer);
    put_lines(image, buffer);
    if (with_code)
        put_code(image, buffer);
    else
        buffer_put_number(buffer, 0);
}

struct image *image_create_from_bytes(struct reader *reader)
{
    char *isa_name = reader_string(reader), *path = reader_string(reader);
    struct image *image = image_create_empty(isa_find(isa_name), path);
    free(isa_name);
    free(path);
    take_symbols(image, reader);
    take_procedures(image, reader);
    image_demangle_all(image);
    take_lines(image, reader);
    take_code(image, reader);
    if (image->isa && !reader->failed)
        return image;
    image_destroy(image);
    return NULL;
}
