#include "profiler/report/table.h"

#include <stdarg.h>
#include <string.h>

#include "sim/base/text.h"

enum {
    GUTTER = 2,
    MAX_WIDTH = 40, /* a longer cell pushes only its own row out of line */
};

struct table table_begin(const struct column *columns, size_t count)
{
    assert(count <= TABLE_MAX_COLUMNS);
    struct table table = {.columns = columns, .column_count = count};
    for (size_t i = 0; columns->heading && i < count; i++)
        table_text(&table, "%s", columns[i].heading);
    return table;
}

static PRINTF_LIKE(1, 0) char *format_harmlessly(const char *format, va_list args)
{
    char *text = NULL;
    if (vasprintf(&text, format, args) < 0)
        alloc_fail();
    char *harmless = text_harmless(text);
    free(text);
    return harmless;
}

void table_text(struct table *table, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = format_harmlessly(format, args);
    va_end(args);
    ARRAY_PUSH(table->cells, (struct table_cell){.text = text});
}

void table_append(struct table *table, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *more = format_harmlessly(format, args);
    va_end(args);
    char **cell = &table->cells.items[table->cells.count - 1].text, *start = *cell;
    *cell = alloc_printf("%s%s", start, more);
    free(start);
    free(more);
}

void table_colour(struct table *table, enum colour colour)
{
    table->cells.items[table->cells.count - 1].colour = colour;
}

void table_count(struct table *table, uint64_t count)
{
    table_text(table, "%s", text_count(count).text);
}

double percent_of(uint64_t part, uint64_t whole)
{
    return whole ? 100 * (double)part / (double)whole : 0;
}

void table_percent(struct table *table, uint64_t part, uint64_t whole)
{
    table_text(table, "%.1f%%", percent_of(part, whole));
}

void table_blanks(struct table *table, size_t count)
{
    while (count--)
        ARRAY_PUSH(table->cells, (struct table_cell){.text = alloc_string("")});
}

/* In characters of UTF-8. */
static int width_of(const char *text)
{
    int width = 0;
    for (; *text; text++)
        width += (*text & 0xc0) != 0x80;
    return width;
}

/* Spaces wait for the text after them, so that no line ends in any. */
static void print_row(const struct table *table, const struct table_cell *cells, const int *widths,
                      FILE *out)
{
    int spaces = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        if (table->hidden >> i & 1)
            continue;
        int padding = MAX(widths[i] - width_of(cells[i].text), 0);
        spaces += GUTTER + (table->columns[i].left ? 0 : padding);
        if (cells[i].text[0]) {
            struct paint paint = colour_for(out, cells[i].colour);
            fprintf(out, "%*s%s%s%s", spaces, "", paint.on, cells[i].text, paint.off);
            spaces = 0;
        }
        spaces += table->columns[i].left ? padding : 0;
    }
    fputc('\n', out);
}

void table_end(struct table *table, FILE *out)
{
    assert(table->column_count && table->cells.count % table->column_count == 0);
    int widths[TABLE_MAX_COLUMNS] = {0};
    for (size_t i = 0; i < table->cells.count; i++) {
        int width = width_of(table->cells.items[i].text),
            *widest = &widths[i % table->column_count];
        if (width <= MAX_WIDTH)
            *widest = MAX(*widest, width);
    }
    for (size_t i = 0; i < table->cells.count; i += table->column_count)
        print_row(table, &table->cells.items[i], widths, out);
    ARRAY_EACH (cell, table->cells)
        free(cell->text);
    ARRAY_CLEAR(table->cells);
}

void table_title(const char *title, size_t rows, size_t count, const char *things, FILE *out)
{
    fprintf(out, "\n%s", title);
    if (rows < count)
        fprintf(out, ": the first %s of %s %s", text_count(rows).text, text_count(count).text,
                things);
    fputc('\n', out);
}
