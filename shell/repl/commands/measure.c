/* The commands that profile and trace. */
#include <inttypes.h>

#include "profiler/report/report.h"
#include "shell/repl/command.h"
#include "shell/repl/drive.h"
#include "shell/repl/words.h"
#include "sim/base/text.h"

/* The rest of the line, which needs no quotes for its spaces. The caller frees it. */
static char *take_path(struct repl *repl, char *args)
{
    if (!*args) {
        (void)REPL_FAIL(repl, args, "expected a file's name");
        return NULL;
    }
    char *rest = args, *path = words_take_quoted(&rest, &repl->error);
    if (path && !*rest)
        return path;
    free(path);
    const char *home = words_home_at(args);
    return home ? alloc_printf("%s%s", home, args + 1) : alloc_string(args);
}

static void print_done(const struct repl *repl, const char *what, const char *path)
{
    fputs(what, stdout);
    text_print(stdout, path);
    printf(" at event %" PRIu64 ".\n", machine_now(repl_machine(repl)));
}

static bool run_top(struct repl *repl, char *args)
{
    uint64_t rows = REPORT_DEFAULT_ROWS;
    if (!command_take_last_count(repl, args, &rows))
        return false;
    struct selection selection = drive_selection(repl);
    struct profile *profile = session_take_profile(repl->session, &repl->error);
    drive_reselect(repl, selection);
    if (!profile)
        return false;
    report_top(profile, rows, stdout);
    profile_destroy(profile);
    return true;
}

static bool run_reset(struct repl *repl, char *args)
{
    (void)args;
    session_reset_profile(repl->session);
    print_done(repl, "The profile starts anew", "");
    return true;
}

static bool run_save(struct repl *repl, char *args)
{
    char *path = take_path(repl, args);
    struct selection selection = drive_selection(repl);
    bool saved = path && session_save_profile(repl->session, path, &repl->error);
    drive_reselect(repl, selection);
    if (saved)
        print_done(repl, "Saved the profile to ", path);
    free(path);
    return saved;
}

bool command_save(struct repl *repl, char *args)
{
    char *path = take_path(repl, args);
    struct selection selection = drive_selection(repl);
    bool saved = path && session_save(repl->session, path, &repl->error);
    drive_reselect(repl, selection);
    if (saved)
        print_done(repl, "Saved the state to ", path);
    free(path);
    return saved;
}

static void forget_early_trace(struct repl *repl)
{
    free(repl->early_trace);
    repl->early_trace = NULL;
}

static bool run_trace_start(struct repl *repl, char *args)
{
    if (repl->ended)
        return REPL_FAIL(repl, NULL, "the run has ended; `starti` begins it again");
    char *path = take_path(repl, args);
    bool started = path && session_start_trace(repl->session, path, &repl->error);
    if (started) {
        print_done(repl, "Started tracing to ", path);
        forget_early_trace(repl);
        if (machine_now(repl_machine(repl)) == repl_first_event(repl))
            repl->early_trace = alloc_string(path);
    }
    free(path);
    return started;
}

static bool run_trace_stop(struct repl *repl, char *args)
{
    (void)args;
    forget_early_trace(repl);
    if (!session_stop_trace(repl->session, &repl->error))
        return false;
    print_done(repl, "Completed the trace", "");
    return true;
}

static const struct command profile_actions[] = {
    {"top", NULL, "[N]", "show the N procedures that ran the most instructions",
     "The shell always profiles, from the start of the run or the last `profile reset`.",
     .run = run_top, .examples = "profile top 5"},
    {"reset", .summary = "forget the profile so far, and count from here", .run = run_reset,
     .examples = "profile reset"},
    {"save", NULL, "FILE", "write the profile, for `qsim report` and `qsim list`", NULL, run_save,
     .names = NAMES_FILES, .examples = "profile save out.qprof"},
    {0},
};

static const struct command trace_actions[] = {
    {"start", NULL, "FILE", "record a trace from here on",
     "`trace stop`, the next `run` or `quit` completes it. A trace that is started before\n"
     "anything has run records the next `run`.",
     run_trace_start, .names = NAMES_FILES, .examples = "trace start out.trc"},
    {"stop", .summary = "complete the trace, for `qsim dump` and `qsim replay`",
     .run = run_trace_stop, .examples = "trace stop"},
    {0},
};

const struct command measure_commands[] = {
    {"profile", .subcommands = profile_actions},
    {"trace", .subcommands = trace_actions},
    {0},
};
