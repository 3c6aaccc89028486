#include "profiler/report/list_misses.h"

#include "profiler/misses.h"
#include "profiler/report/misses.h"
#include "sim/base/text.h"

struct miss_column {
    const struct profile_cache *cache;
    char *name; /* harmless */
    int width;
    line_totals lines;
};

struct miss_columns {
    FILE *out;
    ARRAY(struct miss_column) all;
};

struct miss_columns *miss_columns_create(const struct profile *profile, FILE *out)
{
    struct miss_columns *columns = NEW(struct miss_columns);
    columns->out = out;
    ARRAY_EACH (cache, profile->caches)
        ARRAY_PUSH(columns->all, (struct miss_column){cache, .name = text_harmless(cache->name)});
    return columns;
}

void miss_columns_destroy(struct miss_columns *columns)
{
    ARRAY_EACH (column, columns->all) {
        free(column->name);
        ARRAY_CLEAR(column->lines);
    }
    ARRAY_CLEAR(columns->all);
    free(columns);
}

static void print_cell(const struct miss_columns *columns, const struct miss_column *column,
                       const char *text)
{
    fprintf(columns->out, "%*s  ", column->width, text);
}

/* Most rows have none, and a dot lets the others stand out. */
static void print_misses(const struct miss_columns *columns, const struct miss_column *column,
                         uint64_t count)
{
    print_cell(columns, column, count ? text_count(count).text : ".");
}

void miss_columns_begin(struct miss_columns *columns, const struct profile_procedure *procedure,
                        int indent)
{
    if (!columns->all.count)
        return;
    ARRAY_EACH (column, columns->all) {
        struct count_text total =
            text_count(misses_of(column->cache, procedure->insns.items, procedure->insns.count));
        fprintf(columns->out, "%s %s %s", column == columns->all.items ? "misses:" : ",",
                column->name, total.text);
        column->width = (int)MAX(strlen(column->name), strlen(total.text));
        ARRAY_CLEAR(column->lines);
        column->lines = misses_lines(column->cache, procedure);
    }
    fprintf(columns->out, "\n%*s", indent, "");
    ARRAY_EACH (column, columns->all)
        fprintf(columns->out, "  %*s", column->width, column->name);
    fputc('\n', columns->out);
}

void miss_columns_blank(const struct miss_columns *columns)
{
    ARRAY_EACH (column, columns->all)
        print_cell(columns, column, "");
}

void miss_columns_insn(const struct miss_columns *columns, const struct profile_insn *insn)
{
    ARRAY_EACH (column, columns->all)
        print_misses(columns, column, misses_of(column->cache, insn, 1));
}

void miss_columns_line(const struct miss_columns *columns, const char *file, unsigned line)
{
    struct profile_insn key = {.file = file, .line = line};
    ARRAY_EACH (column, columns->all)
        print_misses(columns, column, totals_find_line(&column->lines, &key)->count);
}
