#include "shell/option_table.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "profiler/report/report.h"
#include "profiler/rewrite/rewrite.h"
#include "shell/cache.h"
#include "shell/diff_command.h"
#include "shell/message.h"
#include "shell/number.h"
#include "shell/value_options.h"
#include "sim/board/board.h"
#include "traces/dump.h"

/* The values that options allow. */

static const char *content_choice(size_t index)
{
    static const char *const names[] = {
        [CONTENT_ALL] = "all", [CONTENT_ADDRESSES] = "addresses", [CONTENT_INPUTS] = "inputs"};
    return index < COUNT_OF(names) ? names[index] : NULL;
}

static const char *counters_choice(size_t index)
{
    static const char *const names[] = {[COUNTERS_QUICK] = "quick", [COUNTERS_SLOW] = "slow"};
    return index < COUNT_OF(names) ? names[index] : NULL;
}

static const char *machine_choice(size_t index)
{
    static const char *const names[] = {"malta", MACHINE_BIG_ENDIAN};
    return index < COUNT_OF(names) ? names[index] : NULL;
}

static const char *rewrite_counters_choice(size_t index)
{
    return index == COUNTERS_CALLS ? "calls" : counters_choice(index);
}

static const char *threads_choice(size_t index)
{
    static const char *const names[] = {[REWRITE_THREADS_AUTO] = "auto",
                                        [REWRITE_THREADS_YES] = "yes",
                                        [REWRITE_THREADS_NO] = "no"};
    return index < COUNT_OF(names) ? names[index] : NULL;
}

static const char *event_choice(size_t index)
{
    return index < EVENT_KINDS ? event_name((enum event_kind)index) : NULL;
}

static const char *graph_choice(size_t index)
{
    static const char *const names[] = {[GRAPH_OF_CALLS] = "calls", [GRAPH_OF_DATA] = "data"};
    return index < COUNT_OF(names) ? names[index] : NULL;
}

static const char *diff_choice(size_t index)
{
    static const char *const names[] = {[DIFF_AS_TEXT] = "text", [DIFF_AS_JSON] = "json"};
    return index < COUNT_OF(names) ? names[index] : NULL;
}

static const char *dump_choice(size_t index)
{
    return dump_format_at(index) ? dump_format_at(index)->name : NULL;
}

static const char *report_choice(size_t index)
{
    size_t count;
    const struct report_format *formats = report_formats(&count);
    return index < count ? formats[index].name : NULL;
}

char *option_list_choices(const struct option_row *row)
{
    char *list = alloc_string(row->choice(0));
    for (size_t i = 1; row->choice(i); i++) {
        char *longer =
            alloc_printf("%s%s%s", list, row->choice(i + 1) ? ", " : " or ", row->choice(i));
        free(list);
        list = longer;
    }
    return list;
}

static bool find_choice(const struct option_row *row, const char *text, unsigned *index,
                        struct error *error)
{
    struct suggestion suggestion = {.typed = text};
    for (*index = 0; row->choice(*index); ++*index) {
        if (strcmp(row->choice(*index), text) == 0)
            return true;
        text_suggest(&suggestion, row->choice(*index));
    }
    char *list = option_list_choices(row);
    error_set(error, "'%s' is not one of %s", text, list);
    free(list);
    return message_add_advice(error, suggestion.best, "choose one of those");
}

/* Storing a value. All of these have the shape of option_row.set. */

#define SETTER(name)                                                                          \
    static bool name(struct options *options, const struct option_row *row, const char *text, \
                     struct error *error)

static void *field_of(struct options *options, const struct option_row *row)
{
    return (char *)options + row->field;
}

SETTER(set_flag)
{
    (void)text, (void)error;
    *(bool *)field_of(options, row) = true;
    return true;
}

SETTER(set_text)
{
    (void)error;
    *(const char **)field_of(options, row) = text;
    return true;
}

SETTER(set_name)
{
    if (!text[0])
        return error_set(error, "the %s is empty; give its name", row->value);
    return set_text(options, row, text, error);
}

SETTER(set_folder)
{
    struct stat status;
    int failure = stat(text, &status) != 0 ? errno : S_ISDIR(status.st_mode) ? 0 : ENOTDIR;
    if (failure)
        return error_set(error, "cannot use '%s': %s; name a folder", text, strerror(failure));
    return set_text(options, row, text, error);
}

SETTER(set_count)
{
    return number_parse_count(text, field_of(options, row), error);
}

SETTER(set_size)
{
    return number_parse_size(text, field_of(options, row), error);
}

SETTER(set_gdb)
{
    (void)row;
    options->serves_gdb = true;
    return (number_parse_count(text, &options->gdb_port, error) &&
            options->gdb_port <= UINT16_MAX) ||
           error_set(error, "'%s' is no port; give a number up to 65535", text);
}

SETTER(set_cpus)
{
    if (!set_count(options, row, text, error))
        return false;
    return (options->cpus >= 1 && options->cpus <= MACHINE_MAX_PROCESSORS) ||
           error_set(error, "a guest cannot have %s processors; give a number from 1 to %d", text,
                     MACHINE_MAX_PROCESSORS);
}

SETTER(set_choice_index)
{
    return find_choice(row, text, field_of(options, row), error);
}

SETTER(set_choice_name)
{
    unsigned index;
    return find_choice(row, text, &index, error) && set_text(options, row, text, error);
}

/* No function's name starts with a digit or a sign. */
SETTER(set_trace_from)
{
    options->trace_function = NULL;
    if (isdigit((unsigned char)text[0]) || strchr("+-", text[0]))
        return number_parse_count(text, &options->trace_from, error);
    options->trace_from = 0;
    return set_text(options, row, text, error);
}

SETTER(set_memory)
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

SETTER(set_rows)
{
    options->has_rows = true;
    options->rows = REPORT_ALL_ROWS;
    return strcmp(text, "all") == 0 || set_count(options, row, text, error);
}

SETTER(set_fail_above)
{
    (void)row;
    return diff_command_set_limit(options, text, error);
}

SETTER(set_from)
{
    options->has_from = true;
    return set_count(options, row, text, error);
}

SETTER(set_positive)
{
    return set_count(options, row, text, error) &&
           (*(uint64_t *)field_of(options, row) || error_set(error, "give 1 or more"));
}

/* The row's `field` is the unit's role. */
SETTER(add_unit)
{
    return cache_add_unit(options, (enum unit_role)row->field, text, error);
}

SETTER(add_variable)
{
    (void)row;
    if (text[0] == '=' || !strchr(text, '='))
        return error_set(error, "'%s' is not of the form NAME=VALUE, as in LANG=C", text);
    ARRAY_PUSH(options->env, text);
    return true;
}

SETTER(add_symbols)
{
    (void)row;
    (void)error;
    ARRAY_PUSH(options->symbols, text);
    return true;
}

SETTER(add_command)
{
    (void)row, (void)error;
    ARRAY_PUSH(options->scripts, (struct script){.text = text});
    return true;
}

SETTER(add_command_file)
{
    (void)row, (void)error;
    ARRAY_PUSH(options->scripts, (struct script){.is_file = true, .text = text});
    return true;
}

#define INTO(setter, member) .set = (setter), .field = offsetof(struct options, member)

enum {
    SCOPE_COMMANDS = SCOPE_SHELL | SCOPE_REPLAY,
    SCOPE_STREAM = SCOPE_DUMP | SCOPE_CACHE,
    SCOPE_PRESENT = SCOPE_STREAM | SCOPE_REPORT | SCOPE_LIST | SCOPE_DIFF,
};

/* In the order that help shows them. */
static const struct option_row rows[] = {
    {"--profile", NULL, "FILE", "write a profile", SCOPE_SESSION, INTO(set_name, profile)},
    {"--only", NULL, "FUNCTION", "profile only the time inside it",
     SCOPE_SESSION | SCOPE_REPORT | SCOPE_LIST | SCOPE_DIFF, INTO(set_name, only)},
    {"--process", NULL, "ID|PROGRAM", "profile only that process, or those that run that program",
     SCOPE_SESSION | SCOPE_REPORT | SCOPE_LIST | SCOPE_DIFF, INTO(set_name, process)},
    {"--counters", NULL, "KIND", "count a few edges, or every one", SCOPE_SESSION,
     INTO(set_choice_index, counters), .choice = counters_choice},
    {"--counters", NULL, "KIND", "count a few edges, every one, or only calls", SCOPE_REWRITE,
     INTO(set_choice_index, counters), .choice = rewrite_counters_choice},
    {"--weights", NULL, "PROFILE", "place counters by an earlier profile or trace",
     SCOPE_SESSION | SCOPE_REWRITE, INTO(set_name, weights)},
    {"--threads", NULL, "WHETHER", "make counters safe for threads and fork", SCOPE_REWRITE,
     INTO(set_choice_index, threads), .choice = threads_choice},
    {"--values", NULL, "[PERIOD]",
     "also profile the values of every execution, or of one in PERIOD", SCOPE_SESSION,
     .set = value_options_set_period, .is_value = value_options_is_period},
    {"--flow", NULL, NULL, "also profile how data flows between functions and processors",
     SCOPE_SESSION, INTO(set_flag, flow)},
    {"--trace", NULL, "FILE", "write a trace", SCOPE_SESSION, INTO(set_name, trace)},
    {"--trace-content", NULL, "WHAT", "the streams that it holds", SCOPE_SESSION,
     INTO(set_choice_index, trace_content), .choice = content_choice, .needs = "--trace"},
    {"--trace-from", NULL, "N|FUNCTION", "start it at event N, or on first reaching FUNCTION",
     SCOPE_SESSION, INTO(set_trace_from, trace_function), .needs = "--trace"},
    {"--trace-count", NULL, "N", "end it after N instructions", SCOPE_SESSION,
     INTO(set_count, trace_count), .needs = "--trace"},
    {"--count", NULL, NULL, "print the instruction count, by image, on stderr", SCOPE_SESSION,
     INTO(set_flag, print_count)},
    {"--stats", NULL, "FILE", "write the event counts and the probes' work as JSON", SCOPE_SESSION,
     INTO(set_name, stats)},
    {"--max-events", NULL, "N", "stop after N instructions, with all files complete", SCOPE_SESSION,
     INTO(set_count, max_events)},
    {"--engine", NULL, "NAME", "what runs the code", SCOPE_SESSION | SCOPE_VERIFY,
     INTO(set_choice_name, engine), .choice = machine_engine_choice, .variable = "QSIM_ENGINE"},

    {"--sysroot", "-L", "DIR", "where the guest's loader and libraries are", SCOPE_PROGRAM,
     INTO(set_folder, sysroot), .variable = "QSIM_SYSROOT"},
    {"--env", NULL, "NAME=VALUE", "add to the guest's environment, which starts empty",
     SCOPE_PROGRAM, .set = add_variable},
    {"--inherit-env", NULL, NULL, "start it as a copy of qsim's own", SCOPE_PROGRAM,
     INTO(set_flag, inherit_env)},
    {"--seed", NULL, "N", "the seed of random bytes, threads' turns and sampling", SCOPE_SESSION,
     INTO(set_count, seed)},
    {"--cpus", NULL, "N", "how many processors the guest has; 1 to 64", SCOPE_PROGRAM,
     INTO(set_cpus, cpus)},
    {"--argv0", NULL, "NAME", "the guest's argv[0]", SCOPE_PROGRAM, INTO(set_text, argv0)},
    {"--restore", NULL, "FILE", "start from a state that `save` wrote, in place of PROG",
     SCOPE_PROGRAM, INTO(set_name, restore)},
    {"--stdin", NULL, "FILE", "the guest's standard input", SCOPE_PROGRAM,
     INTO(set_name, stdin_path)},
    {"--hermetic", NULL, NULL, "hide what makes counts differ between machines", SCOPE_PROGRAM,
     INTO(set_flag, hermetic)},
    {"--strace", NULL, NULL, "print each system call and signal on stderr", SCOPE_PROGRAM,
     INTO(set_flag, strace)},

    {"--machine", NULL, "BOARD", "PROG is a kernel or firmware for this board", SCOPE_PROGRAM,
     INTO(set_choice_name, machine), .choice = machine_choice},
    {"--initrd", NULL, "FILE", "the kernel's initial RAM disk", SCOPE_PROGRAM,
     INTO(set_name, initrd), .needs = "--machine"},
    {"--append", NULL, "TEXT", "the kernel's command line", SCOPE_PROGRAM, INTO(set_text, append),
     .needs = "--machine"},
    {"--symbols", NULL, "FILE", "a System.map, kallsyms or ELF file; may be repeated",
     SCOPE_PROGRAM, .set = add_symbols, .needs = "--machine"},
    {"--memory", NULL, "SIZE", "the board's RAM; 256M by default", SCOPE_PROGRAM, .set = set_memory,
     .needs = "--machine"},

    {"-ex", NULL, "COMMAND", "run a shell command; may be repeated", SCOPE_COMMANDS,
     .set = add_command},
    {"-x", NULL, "FILE", "run the shell commands in a file", SCOPE_COMMANDS,
     .set = add_command_file},
    {"--batch", NULL, NULL, "exit after those, with status 1 if one failed", SCOPE_COMMANDS,
     INTO(set_flag, batch)},
    {"--gdb", NULL, "PORT", "serve gdb on the loopback address; 0 is any free port", SCOPE_SESSION,
     .set = set_gdb},
    {"--history-memory", NULL, "SIZE", "the most that checkpoints may take; 1G by default",
     SCOPE_COMMANDS, INTO(set_size, history_memory)},

    {"--format", NULL, "FORMAT", "the form of the output", SCOPE_DUMP,
     INTO(set_choice_index, format), .choice = dump_choice},
    {"--interval", NULL, "N", "for simpoint: instructions in each vector; default 100M", SCOPE_DUMP,
     INTO(set_positive, interval)},
    {"--shortest", NULL, "N", "for chrome: leave out calls that last under N events", SCOPE_DUMP,
     INTO(set_count, shortest)},
    {"--physical", NULL, NULL, "for a board: physical addresses in place of virtual ones",
     SCOPE_DUMP, INTO(set_flag, physical)},
    {"--l1i", NULL, "SIZE:WAYS:LINE", "a first-level instruction cache", SCOPE_CACHE,
     .set = add_unit, .field = UNIT_L1I},
    {"--l1d", NULL, "SIZE:WAYS:LINE", "a first-level data cache", SCOPE_CACHE, .set = add_unit,
     .field = UNIT_L1D},
    {"--l2", NULL, "SIZE:WAYS:LINE", "a second level, behind both", SCOPE_CACHE, .set = add_unit,
     .field = UNIT_L2},
    {"--itlb", NULL, "ENTRIES:WAYS:PAGE", "a TLB for instructions", SCOPE_CACHE, .set = add_unit,
     .field = UNIT_ITLB},
    {"--dtlb", NULL, "ENTRIES:WAYS:PAGE", "a TLB for data", SCOPE_CACHE, .set = add_unit,
     .field = UNIT_DTLB},
    {"--predictor", NULL, "KIND:COUNTERS", "a bimodal or gshare branch predictor", SCOPE_CACHE,
     .set = add_unit, .field = UNIT_PREDICTOR},
    {"--seed", NULL, "N", "the seed of random replacement", SCOPE_CACHE, INTO(set_count, seed)},
    {"--kinds", NULL, NULL, "tell compulsory, capacity and conflict misses apart", SCOPE_CACHE,
     INTO(set_flag, model.kinds)},
    {"--curve", NULL, NULL, "show the miss ratio at every size", SCOPE_CACHE,
     INTO(set_flag, model.curves)},
    {"--procedures", NULL, NULL, "show misses by procedure", SCOPE_CACHE,
     INTO(set_flag, by_procedure)},
    {"--lines", NULL, NULL, "show misses by source line", SCOPE_CACHE, INTO(set_flag, by_line)},
    {"--profile", NULL, "FILE", "write a profile that holds the misses", SCOPE_CACHE,
     INTO(set_name, profile)},
    {"--format", NULL, "FORMAT", "the form of the output", SCOPE_CACHE,
     INTO(set_choice_index, format), .choice = cache_format_choice},
    {"--warmup", NULL, "N", "first fill the caches for N instructions, uncounted", SCOPE_CACHE,
     INTO(set_count, warmup)},
    {"--from", NULL, "N", "start at event N of the whole run", SCOPE_STREAM,
     INTO(set_from, window.from)},
    {"--count", NULL, "N", "take at most N instructions", SCOPE_STREAM,
     INTO(set_count, window.count)},
    {"--thread", NULL, "ID", "of those, only this thread's", SCOPE_STREAM,
     INTO(set_count, window.thread)},
    {"--process", NULL, "ID|PROGRAM", "of those, only this process's or program's", SCOPE_STREAM,
     INTO(set_name, window.process)},
    {"--cpu", NULL, "NUMBER", "of those, only this processor's", SCOPE_STREAM,
     INTO(set_count, window.processor)},
    {"--format", NULL, "FORMAT", "the form of the output", SCOPE_REPORT,
     INTO(set_choice_index, format), .choice = report_choice},
    {"--event", NULL, "KIND", "for callgrind, pprof, folded and gmon: the cost", SCOPE_REPORT,
     INTO(set_choice_index, event), .choice = event_choice},
    {"--object", NULL, "IMAGE", "for gmon: this library, and not the program", SCOPE_REPORT,
     INTO(set_name, object)},
    {"--graph", NULL, "WHAT", "for dot: the graph", SCOPE_REPORT, INTO(set_choice_index, graph),
     .choice = graph_choice},
    {"--function", NULL, "FUNCTION", "for dot: draw its control flow", SCOPE_REPORT,
     INTO(set_name, function)},
    {"--function", NULL, "FUNCTION", "also compare its inclusive cost, and gate on that",
     SCOPE_DIFF, INTO(set_name, function)},
    {"--event", NULL, "KIND", "the cost", SCOPE_DIFF, INTO(set_choice_index, event),
     .choice = event_choice},
    {"--fail-above", NULL, "PERCENT", "exit with status 1 if the cost rose by more", SCOPE_DIFF,
     .set = set_fail_above},
    {"--format", NULL, "FORMAT", "the form of the output", SCOPE_DIFF,
     INTO(set_choice_index, format), .choice = diff_choice},
    {"--rows", NULL, "N|all", "the most rows in each table of the text report",
     SCOPE_REPORT | SCOPE_CACHE | SCOPE_DIFF, INTO(set_rows, rows)},
    {"--procedure", "-p", "PROCEDURE", "the same as naming it after FILE", SCOPE_LIST,
     INTO(set_name, procedure)},
    {"--allprocs", NULL, NULL, "list every procedure that ran, hottest first", SCOPE_LIST,
     INTO(set_flag, all_procedures)},
    {"--source", NULL, NULL, "show the source alone", SCOPE_LIST, INTO(set_flag, source)},
    {"--asm", NULL, NULL, "show the assembly alone", SCOPE_LIST, INTO(set_flag, assembly)},
    {"--cycles", NULL, NULL, "show estimated cycles in the place of counts", SCOPE_LIST,
     INTO(set_flag, cycles)},
    {"--vprof", NULL, NULL, "show cycles, and each instruction's values", SCOPE_LIST,
     INTO(value_options_set_flag, values.results)},
    {"--vconcise", NULL, NULL, "take them from the concise sample", SCOPE_LIST,
     INTO(value_options_set_flag, values.concise)},
    {"--vcutoff", NULL, "PERCENT", "hide values at or below this share", SCOPE_LIST,
     .set = value_options_set_cutoff},
    {"--vshow", NULL, "N", "show N values in full, and the rest as dots", SCOPE_LIST,
     INTO(value_options_set_count, values.most_shown)},
    {"--vtotcut", NULL, "N", "hide the values of instructions with N samples or fewer", SCOPE_LIST,
     INTO(value_options_set_count, values.total_cutoff)},
    {"--vregaddr", NULL, NULL, "show the instructions whose values reach each register used",
     SCOPE_LIST, INTO(value_options_set_flag, values.register_addresses)},
    {"--vregvals", NULL, NULL, "show the probable values of each register used", SCOPE_LIST,
     INTO(value_options_set_flag, values.register_values)},
    {"--vcontext", NULL, "[@xADDRESS]",
     "show each value with its return address, or keep only this one", SCOPE_LIST,
     .set = value_options_set_context, .is_value = value_options_is_context},
    {"--vcontext_ra", NULL, "[@xADDRESS]", "the same, always from the register ra", SCOPE_LIST,
     .set = value_options_set_context_ra, .is_value = value_options_is_context},
    {"--vcontext_sp0", NULL, "[@xADDRESS]", "the same, always from the top of the stack",
     SCOPE_LIST, .set = value_options_set_context_stack, .is_value = value_options_is_context},
    {"--image", NULL, "FILE", "for a .counts file: the rewritten program that made it",
     SCOPE_REPORT | SCOPE_LIST | SCOPE_INFO | SCOPE_DIFF, INTO(set_name, image)},
    {"--old-image", NULL, "FILE", "the same for OLD, if that is another", SCOPE_DIFF,
     INTO(set_name, old_image)},
    {"--output", "-o", "OUT", "where the rewritten program goes", SCOPE_REWRITE,
     INTO(set_name, output)},
    {"--output", "-o", "OUT", "write to this file instead of stdout", SCOPE_PRESENT,
     INTO(set_name, output)},

    {"--help", "-h", NULL, "show this help", SCOPE_ALL, INTO(set_flag, help)},
    {"--version", "-V", NULL, "show qsim's version", SCOPE_ALL, INTO(set_flag, version)},
};

static_assert(COUNT_OF(rows) <= OPTION_ROWS_MAX, "the parser keeps a flag for each row");

const struct option_row *option_rows(size_t *count)
{
    *count = COUNT_OF(rows);
    return rows;
}
