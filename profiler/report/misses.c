#include "profiler/report/misses.h"

#include "profiler/misses.h"
#include "profiler/report/table.h"
#include "sim/base/text.h"

enum { PER_INSTRUCTIONS = 1000 };

/* The procedures that have any, most first. */
static ranking rank_procedures(const struct profile_cache *cache)
{
    ranking list = {0};
    ARRAY_EACH (miss, cache->by_insn) {
        if (!list.count || list.items[list.count - 1].item != miss->insn->procedure)
            ARRAY_PUSH(list, (struct ranked){miss->insn->procedure, 0});
        list.items[list.count - 1].cost += miss->count;
    }
    totals_sort(&list);
    return list;
}

line_totals misses_lines(const struct profile_cache *cache,
                         const struct profile_procedure *procedure)
{
    line_totals lines = totals_lines(procedure);
    ARRAY_EACH (line, lines)
        line->count = 0;
    ARRAY_EACH (insn, procedure->insns)
        if (insn->file)
            totals_find_line(&lines, insn)->count += misses_of(cache, insn, 1);
    return lines;
}

/* The lines that have misses, most first. They are kept in `all`. */
static ranking rank_lines(const struct profile_cache *cache, line_totals *all)
{
    ranking procedures = rank_procedures(cache), list = {0};
    ARRAY_EACH (ranked, procedures) {
        line_totals lines = misses_lines(cache, ranked->item);
        ARRAY_EACH (line, lines)
            if (line->count)
                ARRAY_PUSH(*all, *line);
        ARRAY_CLEAR(lines);
    }
    ARRAY_CLEAR(procedures);
    ARRAY_EACH (line, *all)
        ARRAY_PUSH(list, (struct ranked){line, line->count});
    totals_sort(&list);
    return list;
}

/* Text. */

static void add_rate(struct table *table, uint64_t misses, uint64_t instructions)
{
    table_text(table, "%.2f",
               instructions ? (double)misses * PER_INSTRUCTIONS / (double)instructions : 0);
}

void misses_print_table(const struct profile_cache *caches, size_t count, uint64_t instructions,
                        FILE *out)
{
    static const struct column columns[] = {
        {"unit", true},    {"shape", true},  {"accesses", false},
        {"misses", false}, {"ratio", false}, {"per 1,000 instructions", false},
    };
    struct table table = TABLE_OF(columns);
    for (const struct profile_cache *cache = caches; cache < caches + count; cache++) {
        table_text(&table, "%s", cache->name);
        table_text(&table, "%s", cache->shape);
        table_count(&table, cache->accesses);
        table_count(&table, cache->misses);
        table_text(&table, "%.3f%%", percent_of(cache->misses, cache->accesses));
        add_rate(&table, cache->misses, instructions);
    }
    table_end(&table, out);
}

void misses_print_totals(const struct profile *profile, FILE *out)
{
    if (!profile->caches.count)
        return;
    fputs("\nCaches\n", out);
    misses_print_table(profile->caches.items, profile->caches.count,
                       profile->events.of[EVENT_INSTRUCTIONS], out);
}

static void print_title(const struct profile_cache *cache, const char *thing, size_t rows,
                        size_t count, FILE *out)
{
    fputs("\nMisses of ", out);
    text_print(out, cache->name);
    fprintf(out, " by %s", thing);
    if (rows < count)
        fprintf(out, ": the first %s of %s", text_count(rows).text, text_count(count).text);
    fputs(count ? "\n" : ": none\n", out);
}

static void print_procedures(const struct profile_cache *cache, const ranking *list, size_t rows,
                             FILE *out)
{
    static const struct column columns[] = {{"misses", false},
                                            {"%", false},
                                            {"per 1,000 instructions", false},
                                            {"procedure", true},
                                            {"image", true}};
    struct table table = TABLE_OF(columns);
    for (const struct ranked *row = list->items; row < list->items + MIN(rows, list->count);
         row++) {
        const struct profile_procedure *procedure = row->item;
        table_count(&table, row->cost);
        table_percent(&table, row->cost, cache->misses);
        add_rate(&table, row->cost, procedure->self);
        table_text(&table, "%s", procedure->name);
        table_text(&table, "%s", procedure->image->name);
    }
    table_end(&table, out);
}

void misses_print_procedures(const struct profile *profile, size_t rows, FILE *out)
{
    ARRAY_EACH (cache, profile->caches) {
        ranking list = rank_procedures(cache);
        print_title(cache, "procedure", rows, list.count, out);
        if (list.count)
            print_procedures(cache, &list, rows, out);
        ARRAY_CLEAR(list);
    }
}

static void print_lines(const struct profile_cache *cache, const ranking *list, size_t rows,
                        FILE *out)
{
    static const struct column columns[] = {
        {"misses", false}, {"%", false}, {"line", true}, {"procedure", true}};
    struct table table = TABLE_OF(columns);
    for (size_t i = 0; i < MIN(rows, list->count); i++) {
        const struct line_total *line = list->items[i].item;
        table_count(&table, line->count);
        table_percent(&table, line->count, cache->misses);
        table_text(&table, "%s:%u", text_base_name(line->file), line->line);
        table_text(&table, "%s", line->procedure->name);
    }
    table_end(&table, out);
}

void misses_print_lines(const struct profile *profile, size_t rows, FILE *out)
{
    ARRAY_EACH (cache, profile->caches) {
        line_totals lines = {0};
        ranking list = rank_lines(cache, &lines);
        print_title(cache, "source line", rows, list.count, out);
        if (list.count)
            print_lines(cache, &list, rows, out);
        ARRAY_CLEAR(list);
        ARRAY_CLEAR(lines);
    }
}

/* JSON. */

static void begin_row(struct json *json, const struct profile_cache *cache)
{
    json_begin_row(json);
    json_put_text(json, "cache", cache->name);
}

void misses_put_procedures(struct json *json, const struct profile *profile)
{
    json_begin_array(json, "procedure_misses");
    ARRAY_EACH (cache, profile->caches) {
        ranking list = rank_procedures(cache);
        ARRAY_EACH (ranked, list) {
            const struct profile_procedure *procedure = ranked->item;
            begin_row(json, cache);
            json_put_text(json, "name", procedure->name);
            json_put_text(json, "image", procedure->image->name);
            json_put_count(json, "misses", ranked->cost);
        }
        ARRAY_CLEAR(list);
    }
    json_end_array(json);
}

void misses_put_lines(struct json *json, const struct profile *profile)
{
    json_begin_array(json, "line_misses");
    ARRAY_EACH (cache, profile->caches) {
        line_totals lines = {0};
        ranking list = rank_lines(cache, &lines);
        ARRAY_EACH (ranked, list) {
            const struct line_total *line = ranked->item;
            begin_row(json, cache);
            json_put_text(json, "file", line->file);
            json_put_count(json, "line", line->line);
            json_put_text(json, "procedure", line->procedure->name);
            json_put_count(json, "misses", line->count);
        }
        ARRAY_CLEAR(list);
        ARRAY_CLEAR(lines);
    }
    json_end_array(json);
}

static void put_insns(struct json *json, const struct profile *profile)
{
    json_begin_array(json, "instruction_misses");
    ARRAY_EACH (cache, profile->caches) {
        ARRAY_EACH (miss, cache->by_insn) {
            begin_row(json, cache);
            json_put_text(json, "image", miss->insn->procedure->image->name);
            json_put_address(json, "address", miss->insn->address);
            json_put_count(json, "misses", miss->count);
        }
    }
    json_end_array(json);
}

void misses_put_all(struct json *json, const struct profile *profile)
{
    if (!profile->caches.count)
        return;
    json_begin_array(json, "caches");
    ARRAY_EACH (cache, profile->caches) {
        json_begin_row(json);
        json_put_text(json, "name", cache->name);
        json_put_text(json, "shape", cache->shape);
        json_put_count(json, "accesses", cache->accesses);
        json_put_count(json, "misses", cache->misses);
    }
    json_end_array(json);
    misses_put_procedures(json, profile);
    misses_put_lines(json, profile);
    put_insns(json, profile);
}
