#include "shell/option_setters.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "shell/cache.h"
#include "shell/diff_command.h"
#include "shell/number.h"
#include "shell/option_choices.h"
#include "sim/board/board.h"

static void *field_of(struct options *options, const struct option_row *row)
{
    return (char *)options + row->field;
}

OPTION_SETTER(option_set_flag)
{
    (void)text, (void)error;
    *(bool *)field_of(options, row) = true;
    return true;
}

OPTION_SETTER(option_set_text)
{
    (void)error;
    *(const char **)field_of(options, row) = text;
    return true;
}

OPTION_SETTER(option_set_name)
{
    if (!text[0])
        return error_set(error, "the %s is empty; give its name", row->value);
    return option_set_text(options, row, text, error);
}

OPTION_SETTER(option_set_folder)
{
    struct stat status;
    int failure = stat(text, &status) != 0 ? errno : S_ISDIR(status.st_mode) ? 0 : ENOTDIR;
    if (failure)
        return error_set(error, "cannot use '%s': %s; name a folder", text, strerror(failure));
    return option_set_text(options, row, text, error);
}

OPTION_SETTER(option_set_count)
{
    return number_parse_count(text, field_of(options, row), error);
}

OPTION_SETTER(option_set_size)
{
    return number_parse_size(text, field_of(options, row), error);
}

OPTION_SETTER(option_set_gdb)
{
    (void)row;
    options->serves_gdb = true;
    return (number_parse_count(text, &options->gdb_port, error) &&
            options->gdb_port <= UINT16_MAX) ||
           error_set(error, "'%s' is no port; give a number up to 65535", text);
}

OPTION_SETTER(option_set_cpus)
{
    if (!option_set_count(options, row, text, error))
        return false;
    return (options->cpus >= 1 && options->cpus <= MACHINE_MAX_PROCESSORS) ||
           error_set(error, "a guest cannot have %s processors; give a number from 1 to %d", text,
                     MACHINE_MAX_PROCESSORS);
}

OPTION_SETTER(option_set_choice_index)
{
    return option_choice_find(row, text, field_of(options, row), error);
}

OPTION_SETTER(option_set_choice_name)
{
    unsigned index;
    return option_choice_find(row, text, &index, error) &&
           option_set_text(options, row, text, error);
}

/* No function's name starts with a digit or a sign. */
OPTION_SETTER(option_set_trace_from)
{
    options->trace_function = NULL;
    if (isdigit((unsigned char)text[0]) || strchr("+-", text[0]))
        return number_parse_count(text, &options->trace_from, error);
    options->trace_from = 0;
    return option_set_text(options, row, text, error);
}

OPTION_SETTER(option_set_memory)
{
    (void)row;
    if (!number_parse_size(text, &options->memory, error))
        return false;
    if (options->memory < BOARD_LEAST_MEMORY || options->memory > BOARD_MOST_MEMORY ||
        options->memory % BOARD_LEAST_MEMORY)
        return error_set(error, "the board cannot have '%s'; give whole megabytes from 1M to 1G",
                         text);
    return true;
}

OPTION_SETTER(option_set_rows)
{
    options->has_rows = true;
    options->rows = REPORT_ALL_ROWS;
    return strcmp(text, "all") == 0 || option_set_count(options, row, text, error);
}

OPTION_SETTER(option_set_fail_above)
{
    (void)row;
    return diff_command_set_limit(options, text, error);
}

OPTION_SETTER(option_set_from)
{
    options->has_from = true;
    return option_set_count(options, row, text, error);
}

OPTION_SETTER(option_set_positive)
{
    return option_set_count(options, row, text, error) &&
           (*(uint64_t *)field_of(options, row) || error_set(error, "give 1 or more"));
}

/* The row's `field` is the unit's role. */
OPTION_SETTER(option_add_unit)
{
    return cache_add_unit(options, (enum unit_role)row->field, text, error);
}

OPTION_SETTER(option_add_variable)
{
    (void)row;
    if (text[0] == '=' || !strchr(text, '='))
        return error_set(error, "'%s' is not of the form NAME=VALUE, as in LANG=C", text);
    ARRAY_PUSH(options->env, text);
    return true;
}

OPTION_SETTER(option_add_symbols)
{
    (void)row;
    (void)error;
    ARRAY_PUSH(options->symbols, text);
    return true;
}

OPTION_SETTER(option_add_command)
{
    (void)row, (void)error;
    ARRAY_PUSH(options->scripts, (struct script){.text = text});
    return true;
}

OPTION_SETTER(option_add_command_file)
{
    (void)row, (void)error;
    ARRAY_PUSH(options->scripts, (struct script){.is_file = true, .text = text});
    return true;
}
