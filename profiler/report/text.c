/* The reports that are meant for a person. */
#include "sim/base/text.h"
#include "profiler/report/flow.h"
#include "profiler/report/formats.h"
#include "profiler/report/misses.h"
#include "profiler/report/table.h"
#include "profiler/report/threads.h"
#include "profiler/report/totals.h"
#include "profiler/report/values.h"

enum { ROWS_PER_NEIGHBOUR = 4 }; /* a call graph of 20 procedures shows 5 callers of each */

static uint64_t total_of(const struct profile *profile)
{
    return profile->events.of[EVENT_INSTRUCTIONS];
}

static void add_cost(struct table *table, const struct profile *profile, uint64_t cost)
{
    table_count(table, cost);
    table_percent(table, cost, total_of(profile));
}

static void print_events(const struct profile *profile, FILE *out)
{
    static const struct column columns[] = {{.left = false}, {.left = true}};
    struct table table = TABLE_OF(columns);
    for (enum event_kind kind = 0; kind < EVENT_KINDS; kind++) {
        if (!profile_knows_event(profile, kind))
            continue;
        table_count(&table, profile->events.of[kind]);
        table_text(&table, "%s%s", event_name(kind), kind == EVENT_CYCLES ? " (estimated)" : "");
    }
    table_end(&table, out);
}

static void print_images(const struct profile *profile, FILE *out)
{
    static const struct column columns[] = {{.left = false}, {.left = false}, {.left = true}};
    struct table table = TABLE_OF(columns);
    ranking images = totals_rank_images(profile);
    ARRAY_EACH (ranked, images) {
        const struct profile_image *image = ranked->item;
        add_cost(&table, profile, image->self);
        table_text(&table, "%s", image->name);
    }
    ARRAY_CLEAR(images);
    table_end(&table, out);
}

void report_top(const struct profile *profile, size_t rows, FILE *out)
{
    static const struct column columns[] = {
        {"self", false}, {"%", false},     {"sum %", false},    {"inclusive", false},
        {"%", false},    {"calls", false}, {"procedure", true}, {"image", true},
    };
    if (!profile->procedures.count) {
        fputs("Nothing has run.\n", out);
        return;
    }
    enum { SELF_COLUMNS = 0x07, INCLUSIVE_COLUMNS = 0x18 };
    struct table table = TABLE_OF(columns);
    table.hidden = (profile->lacks & LACKS_INSTRUCTIONS ? SELF_COLUMNS : 0) |
                   (profile->lacks & LACKS_INCLUSIVE ? INCLUSIVE_COLUMNS : 0);
    ranking procedures = totals_rank_procedures(profile, false);
    uint64_t sum = 0;
    for (size_t i = 0; i < MIN(rows, procedures.count); i++) {
        const struct profile_procedure *procedure = procedures.items[i].item;
        if (profile_knows_self(profile, procedure)) {
            add_cost(&table, profile, procedure->self);
            table_percent(&table, sum += procedure->self, total_of(profile));
        } else {
            table_blanks(&table, (size_t)__builtin_popcount(SELF_COLUMNS));
        }
        add_cost(&table, profile, procedure->inclusive);
        table_count(&table, procedure->calls);
        table_text(&table, "%s", procedure->name);
        table_text(&table, "%s", procedure->image->name);
    }
    ARRAY_CLEAR(procedures);
    table_end(&table, out);
}

static void print_lines(const struct profile *profile, size_t rows, FILE *out)
{
    static const struct column columns[] = {
        {"self", false}, {"%", false}, {"line", true}, {"procedure", true}};
    line_totals lines = totals_all_lines(profile);
    if (!lines.count)
        return;
    ranking hottest = {0};
    ARRAY_EACH (line, lines)
        ARRAY_PUSH(hottest, (struct ranked){line, line->count});
    totals_sort(&hottest);

    table_title("Source lines", rows, lines.count, "lines", out);
    struct table table = TABLE_OF(columns);
    for (size_t i = 0; i < MIN(rows, hottest.count); i++) {
        const struct line_total *line = hottest.items[i].item;
        add_cost(&table, profile, line->count);
        table_text(&table, "%s:%u", text_base_name(line->file), line->line);
        table_text(&table, "%s", line->procedure->name);
    }
    table_end(&table, out);
    ARRAY_CLEAR(hottest);
    ARRAY_CLEAR(lines);
}

/* The arcs into and out of one procedure. */
struct neighbours {
    ranking callers, callees;
};

static void add_arcs(struct table *table, const struct profile *profile, ranking *arcs,
                     bool callers, size_t rows)
{
    const char *word = callers ? "from" : "to  ";
    totals_sort(arcs);
    /* One more arc takes no more room than saying that there is one. */
    size_t shown = arcs->count <= rows + 1 ? arcs->count : rows;
    for (size_t i = 0; i < shown; i++) {
        const struct profile_arc *arc = arcs->items[i].item;
        add_cost(table, profile, arc->inclusive);
        table_count(table, arc->calls);
        const struct profile_procedure *other = callers ? arc->caller : arc->callee;
        if (arc->caller->image == arc->callee->image)
            table_text(table, "    %s %s", word, other->name);
        else
            table_text(table, "    %s %s (%s)", word, other->name, other->image->name);
    }
    if (shown < arcs->count) {
        table_blanks(table, table->column_count - 1);
        table_text(table, "    %s %s more", word, text_count(arcs->count - shown).text);
    }
}

static void print_call_graph(const struct profile *profile, size_t rows, FILE *out)
{
    static const struct column columns[] = {
        {"inclusive", false}, {"%", false}, {"calls", false}, {"procedure", true}};
    enum { COST_COLUMNS = 0x03 };
    const bool has_costs = !(profile->lacks & LACKS_INCLUSIVE);
    const struct profile_procedure *first = profile->procedures.items;
    struct neighbours *neighbours = alloc_zeroed(profile->procedures.count, sizeof *neighbours);
    ARRAY_EACH (arc, profile->arcs) {
        struct ranked ranked = {arc, has_costs ? arc->inclusive : arc->calls};
        ARRAY_PUSH(neighbours[arc->callee - first].callers, ranked);
        ARRAY_PUSH(neighbours[arc->caller - first].callees, ranked);
    }

    ranking procedures = totals_rank_procedures(profile, true);
    table_title("Call graph", rows, procedures.count, "procedures", out);
    struct table table = TABLE_OF(columns);
    table.hidden = has_costs ? 0 : COST_COLUMNS;
    size_t arc_rows = MAX(rows, REPORT_DEFAULT_ROWS) / ROWS_PER_NEIGHBOUR;
    for (size_t i = 0; i < MIN(rows, procedures.count); i++) {
        const struct profile_procedure *procedure = procedures.items[i].item;
        table_blanks(&table, i ? table.column_count : 0);
        add_cost(&table, profile, procedure->inclusive);
        table_count(&table, procedure->calls);
        table_text(&table, "%s (%s)", procedure->name, procedure->image->name);
        add_arcs(&table, profile, &neighbours[procedure - first].callers, true, arc_rows);
        if (has_costs) {
            add_cost(&table, profile, procedure->self);
            table_blanks(&table, 1);
            table_text(&table, "    self");
        }
        add_arcs(&table, profile, &neighbours[procedure - first].callees, false, arc_rows);
    }
    table_end(&table, out);

    ARRAY_CLEAR(procedures);
    for (size_t i = 0; i < profile->procedures.count; i++) {
        ARRAY_CLEAR(neighbours[i].callers);
        ARRAY_CLEAR(neighbours[i].callees);
    }
    free(neighbours);
}

static void print_mix(const struct profile *profile, bool by_mnemonic, size_t rows, FILE *out)
{
    static const struct column columns[] = {
        {"count", false}, {"%", false}, {"class", true}, {"mnemonic", true}};
    mix_totals mix = totals_mix(profile, by_mnemonic);
    table_title(by_mnemonic ? "Instruction mix by mnemonic" : "Instruction mix", rows, mix.count,
                "mnemonics", out);
    struct table table = table_begin(columns, COUNT_OF(columns) - !by_mnemonic);
    for (size_t i = 0; i < MIN(rows, mix.count); i++) {
        add_cost(&table, profile, mix.items[i].count);
        table_text(&table, "%s", isa_class_name(mix.items[i].class));
        if (by_mnemonic)
            table_text(&table, "%s", mix.items[i].mnemonic);
    }
    table_end(&table, out);
    ARRAY_CLEAR(mix);
}

static void print_focus(const struct profile *profile, FILE *out)
{
    static const struct {
        const char *setting, *words;
    } limits[] = {{"process", ", only in process "}, {"only", ", only inside "}};
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        const char *value = profile_setting(profile, limits[i].setting);
        if (value && *value) {
            fputs(limits[i].words, out);
            text_print(out, value);
        }
    }
}

void report_lacks(const struct profile *profile, FILE *out)
{
    char *lacks = profile_describe_lacks(profile);
    if (lacks)
        fprintf(out, "This profile lacks %s.\n", lacks);
    free(lacks);
}

void report_write_text(const struct profile *profile, const struct report_options *options,
                       FILE *out)
{
    fputs("Profile of ", out);
    text_print(out, profile->command);
    print_focus(profile, out);
    fputc('\n', out);
    report_lacks(profile, out);
    fputs("\nEvents\n", out);
    print_events(profile, out);
    if (!profile->procedures.count)
        return;
    if (!(profile->lacks & LACKS_INSTRUCTIONS)) {
        fputs("\nImages\n", out);
        print_images(profile, out);
    }
    threads_print(profile, options->rows, out);
    table_title("Flat profile", options->rows, profile->procedures.count, "procedures", out);
    report_top(profile, options->rows, out);
    if (profile->lacks & LACKS_DETAIL)
        return;
    print_lines(profile, options->rows, out);
    print_call_graph(profile, options->rows, out);
    if (profile->lacks & LACKS_INSTRUCTIONS)
        return;
    print_mix(profile, false, REPORT_ALL_ROWS, out);
    print_mix(profile, true, options->rows, out);
    values_print_candidates(profile, options->rows, out);
    flow_print(profile, options->rows, out);
    misses_print_totals(profile, out);
    misses_print_procedures(profile, options->rows, out);
    misses_print_lines(profile, options->rows, out);
}

void report_summary(const struct profile *profile, FILE *out)
{
    fprintf(out, "%-*s", REPORT_LABEL_WIDTH, "command");
    text_print(out, profile->command);
    fputc('\n', out);
    for (enum event_kind kind = 0; kind < EVENT_KINDS; kind++)
        if (profile_knows_event(profile, kind))
            fprintf(out, "%-*s%s\n", REPORT_LABEL_WIDTH, event_name(kind),
                    text_count(profile->events.of[kind]).text);
    fprintf(out, "%-*s%s\n", REPORT_LABEL_WIDTH, "procedures",
            text_count(profile->procedures.count).text);
    fprintf(out, "%-*s%s\n", REPORT_LABEL_WIDTH, "source files",
            text_count(profile->files.count).text);
    char *lacks = profile_describe_lacks(profile);
    if (lacks)
        fprintf(out, "%-*s%s\n", REPORT_LABEL_WIDTH, "lacks", lacks);
    free(lacks);
    ARRAY_EACH (setting, profile->settings) {
        if (!*setting->value)
            continue;
        char *name = text_harmless(setting->name), *value = text_harmless(setting->value);
        fprintf(out, "%-*s %s\n", REPORT_LABEL_WIDTH - 1, name, value);
        free(name);
        free(value);
    }
    ARRAY_EACH (image, profile->images) {
        fprintf(out, "%-*s", REPORT_LABEL_WIDTH, "image");
        text_print(out, image->path);
        fprintf(out, " (%s)\n", image->isa->name);
    }
}

void report_count(const struct profile *profile, FILE *out)
{
    fprintf(out, "%s instructions\n", text_count(total_of(profile)).text);
    print_images(profile, out);
}
