/* Reads the costs in a JSON report. Only `events` and `procedures` have to be there, and a count
 * that was not measured is null. */
#include <jansson.h>
#include <limits.h>

#include "profiler/diff/costs.h"
#include "sim/base/text.h"

struct parser {
    struct costs *costs;
    const json_t *root;
    const char *bad_key; /* the first whose value is of the wrong type */
};

#define EACH_ROW(row, parser, key)                                                      \
    for (size_t index_ = 0, count_ = row_count(parser, key); index_ < count_; index_++) \
        for (const json_t *(row) = row_at(parser, key, index_); (row); (row) = NULL)

/* NULL if it is absent, null or of another type. */
static const json_t *field(struct parser *parser, const json_t *row, const char *key,
                           json_type type)
{
    const json_t *value = json_object_get(row, key);
    if (!value || json_is_null(value))
        return NULL;
    if (json_typeof(value) == type && json_integer_value(value) >= 0)
        return value;
    parser->bad_key = parser->bad_key ? parser->bad_key : key;
    return NULL;
}

static size_t row_count(struct parser *parser, const char *key)
{
    return json_array_size(field(parser, parser->root, key, JSON_ARRAY));
}

static const json_t *row_at(struct parser *parser, const char *key, size_t index)
{
    const json_t *row = json_array_get(json_object_get(parser->root, key), index);
    if (!json_is_object(row) && !parser->bad_key)
        parser->bad_key = key;
    return row;
}

static uint64_t count_of(struct parser *parser, const json_t *row, const char *key)
{
    return (uint64_t)json_integer_value(field(parser, row, key, JSON_INTEGER));
}

static const char *text_of(struct parser *parser, const json_t *row, const char *key)
{
    const json_t *value = field(parser, row, key, JSON_STRING);
    return value ? json_string_value(value) : "";
}

static const char *copy_of(struct parser *parser, const json_t *row, const char *key)
{
    return costs_keep(parser->costs, text_of(parser, row, key));
}

/* The keys under which a row names a procedure. */
struct naming {
    const char *name, *image, *address;
};
static const struct naming itself = {"name", "image", "address"},
                           caller = {"caller", "caller_image", "caller_address"},
                           callee = {"callee", "callee_image", "callee_address"};

static struct costs_procedure name_procedure(struct parser *parser, const json_t *row,
                                             const struct naming *keys)
{
    return (struct costs_procedure){.name = text_of(parser, row, keys->name),
                                    .image = text_of(parser, row, keys->image),
                                    .address =
                                        strtoull(text_of(parser, row, keys->address), NULL, 0)};
}

static int compare_procedures(const void *left, const void *right)
{
    const struct costs_procedure *a = left, *b = right;
    int order =
        a->address != b->address ? COMPARE(a->address, b->address) : strcmp(a->name, b->name);
    return order ? order : strcmp(a->image, b->image);
}

/* Merged builds may have procedures that nothing in the JSON tells apart. */
static void absorb_procedure(void *kept, void *repeat)
{
    struct costs_procedure *a = kept, *b = repeat;
    a->calls += b->calls;
    a->cost += b->cost;
    a->self += b->self;
    a->inclusive += b->inclusive;
}

/* COSTS_NONE if the row names none, which spoils the file. */
static size_t find_procedure(struct parser *parser, const json_t *row, const struct naming *keys)
{
    const struct costs *costs = parser->costs;
    struct costs_procedure key = name_procedure(parser, row, keys);
    const struct costs_procedure *found =
        costs->procedures.count ? bsearch(&key, costs->procedures.items, costs->procedures.count,
                                          sizeof key, compare_procedures)
                                : NULL;
    if (found)
        return (size_t)(found - costs->procedures.items);
    parser->bad_key = parser->bad_key ? parser->bad_key : keys->name;
    return COSTS_NONE;
}

static void read_procedures(struct parser *parser)
{
    struct costs *costs = parser->costs;
    bool in_instructions = costs->event == EVENT_INSTRUCTIONS;
    EACH_ROW (row, parser, "procedures") {
        struct costs_procedure procedure = name_procedure(parser, row, &itself);
        procedure.name = costs_keep(costs, procedure.name);
        procedure.image = costs_keep(costs, procedure.image);
        procedure.calls = count_of(parser, row, "calls");
        procedure.self = count_of(parser, row, "self");
        procedure.inclusive = count_of(parser, row, "inclusive");
        procedure.cost = in_instructions ? procedure.self : 0;
        if (!field(parser, row, "inclusive", JSON_INTEGER))
            costs->lacks |= LACKS_INCLUSIVE;
        ARRAY_PUSH(costs->procedures, procedure);
    }
    ARRAY_COMBINE(costs->procedures, compare_procedures, absorb_procedure);
    costs->by_procedure = !(costs->lacks & LACKS_INSTRUCTIONS) &&
                          (in_instructions || row_count(parser, "procedure_events"));
    EACH_ROW (row, parser, "procedure_events") {
        size_t index = find_procedure(parser, row, &itself);
        if (index != COSTS_NONE && !in_instructions)
            costs->procedures.items[index].cost += count_of(parser, row, event_name(costs->event));
    }
}

static void read_calls(struct parser *parser)
{
    struct costs *costs = parser->costs;
    costs->has_arcs =
        field(parser, parser->root, "arcs", JSON_ARRAY) && !(costs->lacks & LACKS_DETAIL);
    EACH_ROW (row, parser, "arcs")
        ARRAY_PUSH(costs->arcs, (struct costs_arc){find_procedure(parser, row, &caller),
                                                   find_procedure(parser, row, &callee),
                                                   count_of(parser, row, "inclusive")});
    EACH_ROW (row, parser, "contexts") {
        bool is_root = !field(parser, row, "parent", JSON_INTEGER);
        size_t parent = is_root ? COSTS_NONE : count_of(parser, row, "parent");
        if (!is_root && parent >= costs->contexts.count)
            parser->bad_key = "parent";
        ARRAY_PUSH(costs->contexts,
                   (struct costs_context){parent, find_procedure(parser, row, &itself),
                                          count_of(parser, row, "self"),
                                          count_of(parser, row, "inclusive")});
    }
}

static void read_lines(struct parser *parser)
{
    struct costs *costs = parser->costs;
    costs->by_line = costs->event == EVENT_INSTRUCTIONS && costs->by_procedure &&
                     field(parser, parser->root, "lines", JSON_ARRAY) &&
                     !(costs->lacks & LACKS_DETAIL);
    EACH_ROW (row, parser, "lines") {
        uint64_t line = count_of(parser, row, "line");
        ARRAY_PUSH(costs->lines,
                   (struct costs_line){copy_of(parser, row, "procedure"),
                                       copy_of(parser, row, "image"), copy_of(parser, row, "file"),
                                       (unsigned)MIN(line, UINT_MAX),
                                       count_of(parser, row, "count")});
    }
}

static void read_run(struct parser *parser)
{
    struct costs *costs = parser->costs;
    costs->command = copy_of(parser, parser->root, "command");
    EACH_ROW (row, parser, "settings")
        costs_add_setting(costs, text_of(parser, row, "name"), text_of(parser, row, "value"));
    if (row_count(parser, "images"))
        costs_add_setting(costs, "isa", text_of(parser, row_at(parser, "images", 0), "isa"));

    size_t count;
    const struct profile_lack_row *lacks = profile_lack_rows(&count);
    for (size_t i = 0; i < row_count(parser, "lacks"); i++) {
        const char *key =
            json_string_value(json_array_get(json_object_get(parser->root, "lacks"), i));
        for (size_t j = 0; key && j < count; j++)
            costs->lacks |= strcmp(key, lacks[j].key) == 0 ? lacks[j].lack : 0;
    }
}

static bool choose(struct costs *costs, const char *function, struct error *error)
{
    bool found = false;
    struct suggestion suggestion = {.typed = function};
    ARRAY_EACH (procedure, costs->procedures) {
        found |= procedure->chosen = symbol_name_matches(procedure->name, function);
        text_suggest(&suggestion, procedure->name);
    }
    if (!found && suggestion.best)
        return error_set(error, "no procedure named %s ran; did you mean %s?", function,
                         suggestion.best);
    return found || error_set(error,
                              "no procedure named %s ran, though it may have been inlined; "
                              "`procedures` has those that did",
                              function);
}

static bool read_report(struct parser *parser, const char *function, struct error *error)
{
    static const char cure[] = "`qsim report --format json` writes one";
    struct costs *costs = parser->costs;
    const json_t *events = field(parser, parser->root, "events", JSON_OBJECT);
    if (!events || !field(parser, parser->root, "procedures", JSON_ARRAY))
        return error_set(error, "it is no report, as it lacks `events` or `procedures`; %s", cure);
    read_run(parser);
    read_procedures(parser);
    read_calls(parser);
    read_lines(parser);
    costs->total = count_of(parser, events, event_name(costs->event));
    if (parser->bad_key)
        return error_set(error, "it is no report, as a value of `%s` is wrong; %s", parser->bad_key,
                         cure);
    if (!field(parser, events, event_name(costs->event), JSON_INTEGER))
        return error_set(error, "it has no count of %s; --event chooses another kind",
                         event_name(costs->event));
    return !function || choose(costs, function, error);
}

/* Jansson would take a lack of memory for a fault of the file. */
static void *allocate(size_t size)
{
    return alloc_resize(NULL, size, 1);
}

struct costs *costs_create_from_json(FILE *in, enum event_kind event, const char *function,
                                     struct error *error)
{
    json_error_t failure;
    json_set_alloc_funcs(allocate, free);
    json_t *root = json_loadf(in, 0, &failure);
    if (!root) {
        error_set(error,
                  "it is not valid JSON, at line %d: %s; `qsim report --format json` writes "
                  "a report",
                  failure.line, failure.text);
        return NULL;
    }
    struct parser parser = {.costs = NEW(struct costs), .root = root};
    parser.costs->event = event;
    bool read = read_report(&parser, function, error);
    json_decref(root);
    if (read)
        return parser.costs;
    costs_destroy(parser.costs);
    return NULL;
}
