/* Parses a command line by the option table. */
#include "shell/options.h"

#include <inttypes.h>
#include <string.h>

#include "profiler/report/report.h"
#include "shell/message.h"
#include "shell/option_table.h"
#include "shell/stored.h"
#include "shell/subcommands.h"

enum { USUAL_HISTORY_MEMORY = 1 << 30 };

struct parser {
    struct options *options;
    enum scope scope;
    const char *const *next;
    const struct option_row *rows;
    size_t row_count;
    bool given[OPTION_ROWS_MAX];
    struct error *error;
};

static bool refuse_option(const struct parser *parser, const char *word)
{
    const char *value;
    const struct option_row *elsewhere = option_find(word, SCOPE_ALL, &value);
    const struct subcommand *command = subcommand_of(parser->scope);
    if (elsewhere)
        return error_set(parser->error, "%s is an option of '%s', not of '%s'; see '%s'",
                         elsewhere->name, subcommand_of(elsewhere->scopes)->title, command->title,
                         subcommand_help_line(command).text);

    char *typed = alloc_printf("%.*s", (int)strcspn(word, "="), word);
    char *otherwise = alloc_printf("see '%s'", subcommand_help_line(command).text);
    error_set(parser->error, "unknown option '%s'", typed);
    error_add_advice(parser->error, option_suggest(typed, parser->scope), otherwise);
    free(otherwise);
    free(typed);
    return false;
}

/* `origin` is the option's or the variable's name. */
static bool store(struct parser *parser, const struct option_row *row, const char *origin,
                  const char *value)
{
    struct error cause;
    parser->given[row - parser->rows] = true;
    return row->set(parser->options, row, value, &cause) ||
           error_set(parser->error, "%s: %s", origin, cause.message);
}

/* In "--profile --count", the file's name was forgotten. */
static bool lacks_value(const struct parser *parser)
{
    const char *word = *parser->next, *value;
    return !word || strcmp(word, "--") == 0 ||
           (option_is_one(word) && option_find(word, parser->scope, &value));
}

static bool take_option(struct parser *parser, const char *word)
{
    const char *value;
    const struct option_row *row = option_find(word, parser->scope, &value);
    if (!row)
        return refuse_option(parser, word);
    const char *name = option_name_as_typed(row, word);
    if (!row->value && value)
        return error_set(parser->error, "%s takes no value here; leave out '%s'", name, value);
    if (row->is_value && !value && *parser->next && row->is_value(*parser->next))
        value = *parser->next++;
    if (row->value && !row->is_value && !value) {
        if (lacks_value(parser))
            return error_set(parser->error, "%s needs a value: %s %s", name, name, row->value);
        value = *parser->next++;
    }
    return store(parser, row, name, value);
}

static bool take_operand(struct parser *parser, const char *word)
{
    struct options *options = parser->options;
    const struct subcommand *command = subcommand_of(parser->scope);
    if (!options->file)
        options->file = word;
    else if (parser->scope == SCOPE_REPORT ||
             (parser->scope == SCOPE_DIFF && !options->more_files.count) ||
             (parser->scope == SCOPE_LIST && stored_is_own_file(word)))
        ARRAY_PUSH(options->more_files, word);
    else if (parser->scope == SCOPE_LIST && !options->procedure)
        options->procedure = word;
    else
        return error_set(parser->error, "'%s' is one argument too many; the form is: %s", word,
                         command->usage);
    return true;
}

static bool take_words(struct parser *parser)
{
    struct options *options = parser->options;
    while (*parser->next && !(options->file && parser->scope & SCOPE_PROGRAM)) {
        const char *word = *parser->next++;
        if (options->after_dashes || !option_is_one(word)) {
            if (!take_operand(parser, word))
                return false;
        } else if (strcmp(word, "--") == 0) {
            options->after_dashes = true;
        } else if (!take_option(parser, word)) {
            return false;
        }
    }
    options->args = parser->next;
    return true;
}

static bool take_variables(struct parser *parser)
{
    for (size_t i = 0; i < parser->row_count; i++) {
        const struct option_row *row = &parser->rows[i];
        if (!row->variable || parser->given[i] || !(row->scopes & parser->scope))
            continue;
        const char *value = getenv(row->variable);
        if (value && *value && !store(parser, row, row->variable, value))
            return false;
    }
    return true;
}

static bool check_needs(const struct parser *parser)
{
    for (size_t i = 0; i < parser->row_count; i++) {
        const struct option_row *row = &parser->rows[i];
        if (!parser->given[i] || !row->needs)
            continue;
        const struct option_row *needed =
            option_find(row->needs, parser->scope, &(const char *){NULL});
        if (!parser->given[needed - parser->rows])
            return error_set(parser->error, "%s does nothing alone; add %s %s", row->name,
                             needed->name, needed->value);
    }
    return true;
}

/* It comes before the variables, which are no mistake to have set. */
static bool take_restore(struct options *options, struct error *error)
{
    if (!options->restore)
        return true;
    if (options->file)
        return error_set(error, "--restore: the state has its own program; leave out '%s'",
                         options->file);
    const char *settled = options->sysroot       ? "--sysroot"
                          : options->env.count   ? "--env"
                          : options->inherit_env ? "--inherit-env"
                          : options->cpus        ? "--cpus"
                          : options->argv0       ? "--argv0"
                          : options->hermetic    ? "--hermetic"
                          : options->machine     ? "--machine"
                                                 : NULL;
    options->file = options->restore;
    options->after_dashes = true;
    return !settled ||
           error_set(error, "--restore: the state has its own world; leave out %s", settled);
}

static bool check_board(const struct options *options, struct error *error)
{
    if (options->args && options->args[0])
        return error_set(error,
                         "a board takes no arguments after PROG, such as '%s'; options go "
                         "before PROG, and a kernel's own in --append",
                         options->args[0]);
    if (options->cpus > 1)
        return error_set(error, "the board has one processor; leave out --cpus");
    const char *unused = options->sysroot       ? "--sysroot"
                         : options->env.count   ? "--env"
                         : options->inherit_env ? "--inherit-env"
                         : options->argv0       ? "--argv0"
                         : options->strace      ? "--strace"
                                                : NULL;
    return !unused ||
           error_set(error, "%s is for a Linux program, not a board; leave it out", unused);
}

static bool check_conflicts(const struct options *options, struct error *error)
{
    if (options->weights && options->counters == COUNTERS_SLOW)
        return error_set(error, "--weights chooses which edges to count, and --counters slow "
                                "counts them all; leave one out");
    if (options->machine && !check_board(options, error))
        return false;
    if (options->trace_count == 0)
        return error_set(error, "--trace-count 0 would trace nothing; give 1 or more");
    if (options->trace_from && options->trace_from >= options->max_events)
        return error_set(error,
                         "--max-events stops the run before --trace-from %" PRIu64
                         " starts the trace; --trace-count N limits the trace alone",
                         options->trace_from);
    if (options->procedure && options->all_procedures)
        return error_set(error, "--allprocs lists every procedure; leave out it or '%s'",
                         options->procedure);
    return true;
}

bool options_parse(struct options *options, enum scope scope, const char *const *argv,
                   struct error *error)
{
    *options = (struct options){.replay = scope == SCOPE_REPLAY,
                                .trace_count = EVENT_NEVER,
                                .max_events = EVENT_NEVER,
                                .history_memory = USUAL_HISTORY_MEMORY,
                                .window = {0, EVENT_NEVER, WINDOW_ANY, WINDOW_ANY, NULL},
                                .values.most_shown = UINT64_MAX,
                                .rows = REPORT_DEFAULT_ROWS};
    struct parser parser = {.options = options, .scope = scope, .next = argv, .error = error};
    parser.rows = option_rows(&parser.row_count);
    if (!take_words(&parser))
        return false;
    return options->help || options->version ||
           (take_restore(options, error) && take_variables(&parser) && check_needs(&parser) &&
            check_conflicts(options, error));
}

void options_clear(struct options *options)
{
    ARRAY_CLEAR(options->scripts);
    ARRAY_CLEAR(options->env);
    ARRAY_CLEAR(options->symbols);
    spec_clear(&options->model);
    ARRAY_CLEAR(options->more_files);
}

bool options_want_results(const struct options *options)
{
    return options->trace || options->profile || options->stats || options->print_count;
}
