#include "shell/diff_command.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <unistd.h>

#include "profiler/diff/diff.h"
#include "shell/message.h"
#include "shell/number.h"
#include "shell/output.h"
#include "shell/stored.h"
#include "sim/base/outfile.h"

enum { MOST_PERCENT = 1000000000 };

bool diff_command_set_limit(struct options *options, const char *text, struct error *error)
{
    double percent;
    if (!number_parse_percent(text, MOST_PERCENT, &percent))
        return error_set(error, "'%s' is not a percentage; give 0 or more, such as 2.5", text);
    options->fail_above = (uint64_t)llround(percent * DIFF_LIMIT_UNIT);
    options->has_fail_above = true;
    return true;
}

/* NULL unless the file is to be read as JSON. A profile or trace cannot come from a pipe. */
static FILE *open_json(const char *path)
{
    FILE *in = fopen(strcmp(path, "-") == 0 ? "/dev/stdin" : path, "re");
    if (!in)
        return NULL;
    int first = fgetc(in);
    if (first == '{' || first == '[' || isspace(first)) {
        ungetc(first, in);
        return in;
    }
    fclose(in);
    return NULL;
}

static struct costs *read_costs(const struct options *options, const char *path, const char *image,
                                struct error *error)
{
    struct costs *costs = NULL;
    struct error cause;
    /* A gate must not pass on what a killed run left in the file's place. */
    if (strcmp(path, "-") != 0 && access(path, F_OK) != 0) {
        const char *cause_text = strerror(errno);
        char *unfinished = outfile_find_unfinished(path);
        error_set(error, "cannot open %s: %s; %s%s", path, cause_text,
                  unfinished ? "its run has not finished, and what it wrote is in "
                             : "check the name",
                  unfinished ? unfinished : "");
        free(unfinished);
        return NULL;
    }
    FILE *json = open_json(path);
    if (json) {
        if (options->only || options->process)
            error_set(&cause, "a report cannot be limited by --only or --process; name a trace");
        else
            costs = costs_create_from_json(json, options->event, options->function, &cause);
        fclose(json);
    } else {
        struct options one = {.file = path,
                              .only = options->only,
                              .process = options->process,
                              .image = image,
                              .meter = options->meter};
        struct profile *profile = stored_read_profiles(&one, error);
        if (!profile)
            return NULL;
        costs = costs_create_from_profile(profile, options->event, options->function, &cause);
        profile_destroy(profile);
    }
    if (!costs)
        error_set(error, "%s: %s", path, cause.message);
    return costs;
}

struct comparison {
    const struct options *options;
    struct costs *costs[SIDES];
    struct diff_verdict verdict;
    struct diff *diff;
};

static bool read_side(struct comparison *comparison, enum side side, struct error *error)
{
    const struct options *options = comparison->options;
    const char *path = comparison->verdict.path[side];
    const char *image = side == OLD && options->old_image ? options->old_image : options->image;
    const struct costs *costs = comparison->costs[side] = read_costs(options, path, image, error);
    if (!costs)
        return false;
    struct function_cost *gated = &comparison->verdict.gated[side];
    gated->cost = costs->total;
    struct error cause;
    return !options->function || costs_of_function(costs, gated, &cause) ||
           error_set(error, "%s: %s", path, cause.message);
}

static void warn_of_settings(const struct comparison *comparison)
{
    const char *const *path = comparison->verdict.path;
    ARRAY_EACH (setting, comparison->diff->settings) {
        char *values[SIDES];
        for (enum side side = OLD; side < SIDES; side++) {
            const char *value = setting->value[side];
            values[side] = value && value[0] ? alloc_printf("'%s'", value)
                                             : alloc_string(value ? "not given" : "not recorded");
        }
        message_print("warning: the runs' settings differ: %s is %s in %s, and %s in %s",
                      setting->name, values[OLD], path[OLD], values[NEW], path[NEW]);
        free(values[OLD]);
        free(values[NEW]);
    }
}

static void warn_of_gaps(const struct comparison *comparison, enum side side)
{
    const struct costs *costs = comparison->costs[side];
    const char *path = comparison->verdict.path[side], *event = event_name(costs->event);
    if (!costs->total && comparison->costs[!side]->total)
        message_print("warning: %s has no %s at all", path, event);
    if (costs->lacks & ~comparison->costs[!side]->lacks & LACKS_LIBRARIES)
        message_print("warning: only %s lacks what ran in libraries, so the totals differ by that",
                      path);
    if (!costs->by_procedure || !costs->by_line)
        message_print("note: %s does not have %s by %s", path, event,
                      costs->by_procedure ? "line" : "procedure or by line");
    if (comparison->verdict.gated[side].is_estimate)
        message_print("warning: in %s, the inclusive %s of %s are an estimate; the total of a "
                      "profile made with --only is exact",
                      path, event, comparison->options->function);
}

static bool exceeds(uint64_t old, uint64_t new, uint64_t limit)
{
    return new > old &&
           (unsigned __int128)(new - old) * 100 * DIFF_LIMIT_UNIT > (unsigned __int128)old *limit;
}

static void report_failure(const struct comparison *comparison)
{
    const struct options *options = comparison->options;
    uint64_t old = comparison->verdict.gated[OLD].cost, new = comparison->verdict.gated[NEW].cost;
    message_error("regression: the %s of %s rose from %s to %s (%s), which is more than %.10g%%",
                  event_name(options->event), options->function ? options->function : "the run",
                  text_count(old).text, text_count(new).text, diff_percent(old, new).text,
                  (double)options->fail_above / DIFF_LIMIT_UNIT);
}

static bool write_diff(const void *context, FILE *out, struct error *error)
{
    (void)error;
    const struct comparison *comparison = context;
    if (comparison->options->format == DIFF_AS_JSON)
        diff_write_json(comparison->diff, &comparison->verdict, out);
    else
        diff_write_text(comparison->diff, &comparison->verdict, comparison->options->rows, out);
    return true;
}

static bool compare(struct comparison *comparison, struct error *error)
{
    const struct options *options = comparison->options;
    struct diff_verdict *verdict = &comparison->verdict;
    if (!options->more_files.count)
        return error_set(error, "only one file is named; the form is: qsim diff OLD NEW");
    verdict->path[OLD] = options->file;
    verdict->path[NEW] = options->more_files.items[0];
    if (!output_check_options(options, error) || !read_side(comparison, OLD, error) ||
        !read_side(comparison, NEW, error))
        return false;
    verdict->failed =
        options->has_fail_above &&
        exceeds(verdict->gated[OLD].cost, verdict->gated[NEW].cost, options->fail_above);
    comparison->diff = diff_create(comparison->costs);
    warn_of_settings(comparison);
    warn_of_gaps(comparison, OLD);
    warn_of_gaps(comparison, NEW);
    bool written =
        output_write(options->output ? options->output : "-", write_diff, comparison, error);
    diff_destroy(comparison->diff);
    return written;
}

/* Status 1 means a regression and nothing else, so a damaged file is bad input. */
int diff_command_main(const struct options *options)
{
    struct comparison comparison = {options, .verdict.function = options->function};
    struct error error;
    bool compared = compare(&comparison, &error);
    if (!compared)
        message_error("%s", error.message);
    else if (comparison.verdict.failed)
        report_failure(&comparison);
    costs_destroy(comparison.costs[OLD]);
    costs_destroy(comparison.costs[NEW]);
    return !compared                   ? STATUS_BAD_INPUT
           : comparison.verdict.failed ? STATUS_CHECK_FAILED
                                       : STATUS_OK;
}
