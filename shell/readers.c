#include "shell/readers.h"

#include <unistd.h>

#include "profiler/report/report.h"
#include "profiler/rewrite/counts.h"
#include "shell/message.h"
#include "shell/output.h"
#include "shell/stored.h"
#include "traces/dump.h"
#include "traces/info.h"
#include "traces/verify.h"

/* The writers below all take the options as their context. */
static int present(const struct options *options, output_writer write)
{
    struct error error;
    struct options complete = *options;
    complete.output = options->output ? options->output : "-";
    if (output_check_options(&complete, &error) &&
        output_write(complete.output, write, options, &error))
        return STATUS_OK;
    return message_fail(&error, true);
}

static bool write_dump(const void *context, FILE *out, struct error *error)
{
    const struct options *options = context;
    struct stored *stored = stored_create_trace(options->file, error);
    struct dump_options dump = {dump_format_at(options->format), options->window, options->interval,
                                options->shortest, options->physical};
    if (stored)
        stored->trace->meter = options->meter;
    bool written = stored && dump_trace(stored->trace, &dump, out, error);
    stored_destroy(stored);
    return written;
}

int readers_dump(const struct options *options)
{
    return present(options, write_dump);
}

static bool write_verdict(const void *context, FILE *out, struct error *error)
{
    const struct options *options = context;
    struct machine_options machine_options = {
        .engine = options->engine, .notice = message_notice, .meter = options->meter};
    struct verdict verdict;
    if (!verify_trace(options->file, &machine_options, &verdict, error))
        return false;
    char *description = verdict_describe(&verdict);
    text_print(out, options->file);
    fprintf(out, ": ok: %s\n", description);
    free(description);
    return true;
}

int readers_verify(const struct options *options)
{
    struct error error;
    if (output_write("-", write_verdict, options, &error))
        return STATUS_OK;
    message_error("%s", error.message);
    return error.kind == ERROR_DAMAGED ? STATUS_CHECK_FAILED : STATUS_BAD_INPUT;
}

static bool write_profile_info(const struct container *container, FILE *out, struct error *error)
{
    struct profile *profile = profile_create_from_container(container, error);
    if (!profile)
        return false;
    fprintf(out, "%-*sprofile\n", REPORT_LABEL_WIDTH, "kind");
    report_summary(profile, out);
    fprintf(out, "%-*s%s bytes\n", REPORT_LABEL_WIDTH, "size",
            text_count(container->file_size).text);
    profile_destroy(profile);
    return true;
}

static bool write_counts_info(const struct options *options, FILE *out, struct error *error)
{
    struct profile *profile = stored_read_profiles(options, error);
    if (!profile)
        return false;
    fprintf(out, "%-*scounts of a rewritten program\n", REPORT_LABEL_WIDTH, "kind");
    report_summary(profile, out);
    profile_destroy(profile);
    return true;
}

static bool write_info(const void *context, FILE *out, struct error *error)
{
    const struct options *options = context;
    if (counts_is_file(options->file))
        return write_counts_info(options, out, error);
    struct stored *stored = stored_create_any(options->file, error);
    if (!stored)
        return false;
    bool written =
        container_check(stored->container, options->meter, error) &&
        (stored->container->kind == CONTAINER_STATE ? info_write_state(stored->trace, out, error)
         : stored->trace                            ? info_write_trace(stored->trace, out, error)
                         : write_profile_info(stored->container, out, error));
    stored_destroy(stored);
    return written;
}

int readers_info(const struct options *options)
{
    return present(options, write_info);
}

static const struct report_format *format_of(const struct options *options)
{
    return &report_formats(&(size_t){0})[options->format];
}

/* Only the text and the JSON can do with a profile that was narrowed to a process. */
static struct profile *read_profiles(const struct options *options, bool needs_detail,
                                     struct error *error)
{
    struct profile *profile = stored_read_profiles(options, error);
    if (!profile)
        return NULL;
    if (needs_detail && profile->lacks & LACKS_DETAIL)
        error_set(error,
                  "of one process among others, a profile has only the costs by procedure; give "
                  "--process to the run, or name a trace");
    else if (!options->output || output_check_sources(options->output, profile, error))
        return profile;
    profile_destroy(profile);
    return NULL;
}

static bool check_format(const struct options *options, FILE *out, struct error *error)
{
    const struct report_format *format = format_of(options);
    const struct {
        bool given;
        enum report_trait trait;
        const char *option, *formats;
    } rows[] = {
        {options->event != EVENT_INSTRUCTIONS, REPORT_TAKES_EVENT, "--event",
         "callgrind, pprof, folded or gmon"},
        {options->function != NULL, REPORT_TAKES_GRAPH, "--function", "dot"},
        {options->graph != GRAPH_OF_CALLS, REPORT_TAKES_GRAPH, "--graph", "dot"},
        {options->object != NULL, REPORT_TAKES_OBJECT, "--object", "gmon"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (rows[i].given && !(format->traits & rows[i].trait))
            return error_set(error, "%s does nothing for the format %s; it goes with --format %s",
                             rows[i].option, format->name, rows[i].formats);
    return !(format->traits & REPORT_IS_BINARY && isatty(fileno(out))) ||
           error_set(error,
                     "the format %s is binary, so it is not written to a terminal; add -o FILE",
                     format->name);
}

static bool write_report(const void *context, FILE *out, struct error *error)
{
    const struct options *options = context;
    const struct report_format *format = format_of(options);
    bool is_plain = format == report_find_format("text") || format == report_find_format("json");
    struct profile *profile =
        check_format(options, out, error) ? read_profiles(options, !is_plain, error) : NULL;
    if (!profile)
        return false;
    char *lacks = is_plain ? NULL : profile_describe_lacks(profile);
    if (lacks)
        message_print("note: this profile lacks %s", lacks);
    free(lacks);
    struct report_options report = {.rows = options->rows,
                                    .has_rows = options->has_rows,
                                    .event = options->event,
                                    .function = options->function,
                                    .data_flow = options->graph == GRAPH_OF_DATA,
                                    .object = options->object,
                                    .notice = message_notice};
    bool possible = !format->check || format->check(profile, &report, error);
    if (possible)
        format->write(profile, &report, out);
    profile_destroy(profile);
    return possible;
}

static int write_profile_itself(const struct options *options)
{
    struct error error;
    struct profile *profile =
        output_check_options(options, &error) ? read_profiles(options, true, &error) : NULL;
    bool written =
        profile && output_write_profile(options->output ? options->output : "-", profile, &error);
    profile_destroy(profile);
    return written ? STATUS_OK : message_fail(&error, true);
}

int readers_report(const struct options *options)
{
    return format_of(options)->write ? present(options, write_report)
                                     : write_profile_itself(options);
}

static bool write_list(const void *context, FILE *out, struct error *error)
{
    const struct options *options = context;
    struct profile *profile = read_profiles(options, true, error);
    if (!profile)
        return false;
    struct list_options list = {.procedure = options->procedure,
                                .all_procedures = options->all_procedures,
                                .source = options->source,
                                .assembly = options->assembly,
                                .cycles = options->cycles,
                                .values = options->values};
    bool written = report_list(profile, &list, out, error);
    profile_destroy(profile);
    return written;
}

int readers_list(const struct options *options)
{
    return present(options, write_list);
}
