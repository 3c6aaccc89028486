#include "shell/rewrite_command.h"

#include <sys/stat.h>

#include "profiler/rewrite/counts.h"
#include "profiler/rewrite/rewrite.h"
#include "shell/message.h"
#include "shell/output.h"
#include "shell/stored.h"
#include "sim/base/text.h"

/* Whoever may read the file may run it. */
static bool write_program(const void *context, FILE *out, struct error *error)
{
    enum { READ_TO_RUN = 2 };
    (void)error;
    const struct buffer *file = context;
    struct stat status;
    if (out != stdout && fstat(fileno(out), &status) == 0 && S_ISREG(status.st_mode))
        fchmod(fileno(out),
               status.st_mode | (status.st_mode & (S_IRUSR | S_IRGRP | S_IROTH)) >> READ_TO_RUN);
    fwrite(file->data, 1, file->size, out);
    return true;
}

static bool check_options(const struct options *options, struct error *error)
{
    if (!options->output)
        return error_set(error,
                         "no output is named, and the original is never changed; add "
                         "-o %s.counted",
                         text_base_name(options->file));
    if (options->weights && options->counters == COUNTERS_CALLS)
        return error_set(error, "--weights chooses which edges to count, and --counters calls "
                                "has no choice; leave one out");
    return output_check_program(options, error);
}

static bool rewrite(const struct options *options, const struct profile *weights,
                    struct error *error)
{
    static const enum mechanism mechanisms[] = {[COUNTERS_QUICK] = MECHANISM_QUICK,
                                                [COUNTERS_SLOW] = MECHANISM_SLOW,
                                                [COUNTERS_CALLS] = MECHANISM_CALLS};
    struct rewrite_options wanted = {.program = options->file,
                                     .output = options->output,
                                     .mechanism = mechanisms[options->counters],
                                     .threads = options->threads,
                                     .weights = weights,
                                     .meter = options->meter};
    struct rewritten result;
    bool done = rewrite_program(&wanted, &result, error) &&
                output_write(options->output, write_program, &result.file, error);
    if (done && result.concurrency)
        message_print("%s uses %s, so its counters are safe for threads and fork; if it starts "
                      "neither, --threads no is faster",
                      options->file, result.concurrency);
    for (size_t i = 0; done && i < result.cautions.count; i++)
        message_print("warning: %s: %s", options->file, result.cautions.items[i]);
    rewritten_clear(&result);
    return done;
}

int rewrite_command_main(const struct options *options)
{
    struct error error;
    struct profile *weights = NULL;
    bool done = check_options(options, &error) &&
                (!options->weights ||
                 (weights = stored_read_profile(options->weights, options->meter, &error))) &&
                rewrite(options, weights, &error);
    profile_destroy(weights);
    return done ? STATUS_OK : (int)message_fail(&error, true);
}

struct profile *rewrite_command_read_counts(const char *path, const struct options *options,
                                            struct error *error)
{
    if (options->only || options->process) {
        error_set(error,
                  "%s holds counts, which cannot be limited to a %s; profile the original "
                  "with 'qsim --profile'",
                  path, options->only ? "function" : "process");
        return NULL;
    }
    struct counts *counts = counts_create(path, options->image, error);
    if (!counts)
        return NULL;
    if (counts->strangers)
        message_print("warning: %s also holds the counts of other programs, which are left out; "
                      "--image chooses whose to read",
                      path);
    if (counts->counters[COUNTER_LOST])
        message_print("warning: some counts in %s are too low, as %s indirect transfers or signals "
                      "found its table of targets full",
                      path, text_count(counts->counters[COUNTER_LOST]).text);
    if (counts->has_changed)
        message_print("warning: the counts in %s fail their checksum: the file is damaged, unless "
                      "a process went on counting after the last one that ended in good order",
                      path);
    bool is_conserved;
    struct profile *profile = profile_create_from_counts(counts, &is_conserved);
    if (counts_are_in_doubt(counts))
        message_print("warning: a process that counted in %s is still running, or ended before it "
                      "could note where its threads were; the counts along each one's last path "
                      "may be off by one",
                      path);
    else if (!is_conserved)
        message_print("warning: the counts in %s do not add up: a thread was stopped in the middle "
                      "of a procedure, and those along its path may be off by one",
                      path);
    counts_destroy(counts);
    return profile;
}
