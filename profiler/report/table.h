/* Aligned columns of text. Cells are made harmless here, so they may hold users' text. */
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "sim/base/alloc.h"
#include "sim/base/colour.h"

enum { TABLE_MAX_COLUMNS = 8 };

struct column {
    const char *heading; /* the table has a row of them if the first is not NULL */
    bool left;           /* aligned as text, and not as numbers are */
};

struct table_cell {
    char *text;
    enum colour colour;
};

struct table {
    const struct column *columns;
    size_t column_count;
    unsigned hidden;                /* by bit, the columns that are left out */
    ARRAY(struct table_cell) cells; /* row by row */
};

#define TABLE_OF(column_array) table_begin(column_array, COUNT_OF(column_array))
struct table table_begin(const struct column *columns, size_t count);

/* Each adds the next cell. */
PRINTF_LIKE(2, 3) void table_text(struct table *table, const char *format, ...);
void table_count(struct table *table, uint64_t count);
void table_percent(struct table *table, uint64_t part, uint64_t whole);
void table_blanks(struct table *table, size_t count);
/* Adds to the latest cell. */
PRINTF_LIKE(2, 3) void table_append(struct table *table, const char *format, ...);
/* Has the latest cell shown in this colour on a terminal. */
void table_colour(struct table *table, enum colour colour);

/* Prints the table and frees its cells. */
void table_end(struct table *table, FILE *out);

/* Says so if only the first `rows` of `count` are to be shown. */
void table_title(const char *title, size_t rows, size_t count, const char *things, FILE *out);

/* 0 if the whole is. */
double percent_of(uint64_t part, uint64_t whole);
