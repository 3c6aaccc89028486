#include "shell/subcommands.h"

#include <string.h>
#include <unistd.h>

#include "shell/batch.h"
#include "shell/cache.h"
#include "shell/completion.h"
#include "shell/diff_command.h"
#include "shell/help.h"
#include "shell/message.h"
#include "shell/option_table.h"
#include "shell/progress.h"
#include "shell/readers.h"
#include "shell/repl/repl.h"
#include "shell/rewrite_command.h"

static int run(const struct options *options)
{
    return options->serves_gdb ? repl_main(options) : batch_main(options);
}

/* With no commands to run, whoever asks for a result wants the whole run's. */
static int shell_or_batch(const struct options *options)
{
    bool unattended = options_want_results(options) && options->scripts.count == 0;
    return unattended ? run(options) : repl_main(options);
}

static const struct subcommand rows[] = {
    {NULL, "qsim PROG", SCOPE_SHELL, "program", "qsim [OPTION...] PROG [ARG...]",
     "open the shell on a MIPS or Alpha Linux program, stopped at event 0",
     "With --profile, --trace, --stats or --count, and no -ex or -x, it is\n"
     "'qsim run'. qsim's options end at PROG.\n"
     "At the prompt, 'help' lists the shell's commands.",
     "qsim ./prog\n"
     "qsim --profile out.qprof ./prog input.txt\n"
     "qsim -ex 'break at-event 1M' -ex run -ex backtrace --batch ./prog",
     shell_or_batch},
    {"run", "qsim run", SCOPE_RUN, "program", "qsim run [OPTION...] PROG [ARG...]",
     "run a program to its end",
     "The guest owns stdin, stdout and the exit status. qsim's own statuses are\n"
     "124 (--max-events), 125 (an error), 126 (PROG cannot run) and\n"
     "127 (PROG not found).",
     "qsim run --count ./prog input.txt\n"
     "qsim run --trace out.trc --trace-from main --trace-count 1M ./prog",
     run},
    {"replay", "qsim replay", SCOPE_REPLAY, "trace", "qsim replay [OPTION...] TRACE",
     "open the shell on a recorded run",
     "It needs neither the program nor its input, and changes nothing on the host.\n"
     "With --profile, --trace, --stats or --count, and no -ex or -x, it runs\n"
     "to the end.",
     "qsim replay out.trc\n"
     "qsim replay --profile out.qprof out.trc",
     shell_or_batch},
    {"dump", "qsim dump", SCOPE_DUMP, "trace", "qsim dump TRACE [OPTION...]",
     "write a trace's instructions and addresses",
     "--from seeks, without decoding what comes before.",
     "qsim dump out.trc --from 1M --count 20\n"
     "qsim dump out.trc --format din -o out.din\n"
     "qsim dump out.trc --format chrome --shortest 1000 -o out.json",
     readers_dump},
    {"cache", "qsim cache", SCOPE_CACHE, "trace", "qsim cache TRACE [OPTION...]",
     "simulate caches, TLBs and branch predictors on a trace",
     "WAYS may be 'full', and a shape may end in :lru (the default), :fifo or\n"
     ":random. Repeat an option to try several configurations in one pass.\n"
     "With no shape at all, it takes\n"
     "--l1i 32K:8:64 --l1d 32K:8:64 --l2 1M:16:64.",
     "qsim cache out.trc --l1d 8K:2:32 --l1d 16K:2:32:fifo --kinds --lines\n"
     "qsim cache out.trc --dtlb 64:full:4K --predictor gshare:4K --profile out.qprof",
     cache_main},
    {"verify", "qsim verify", SCOPE_VERIFY, "trace", "qsim verify TRACE [OPTION...]",
     "check a trace's checksums, and its addresses against a re-execution",
     "The exit status is 1 if a check fails.", "qsim verify out.trc", readers_verify},
    {"info", "qsim info", SCOPE_INFO, "profile or trace", "qsim info FILE",
     "say what a profile, trace or saved state holds, and where its bytes go", NULL,
     "qsim info out.trc", readers_info},
    {"report", "qsim report", SCOPE_REPORT, "profile or trace", "qsim report FILE... [OPTION...]",
     "show a flat profile, a call graph and the instruction mix",
     "FILE is a profile or a trace. Several are added up.",
     "qsim report out.qprof\n"
     "qsim report out.trc --format json -o out.json\n"
     "qsim report out.qprof --format html -o out.html\n"
     "qsim report out.qprof --format callgrind -o callgrind.out\n"
     "qsim report out.qprof out.trc --format profile -o both.qprof",
     readers_report},
    {"list", "qsim list", SCOPE_LIST, "profile or trace", "qsim list FILE [OPTION...] [PROCEDURE]",
     "show a procedure's source and assembly, with counts",
     "FILE is a profile or a trace. With no PROCEDURE, the hottest one is listed.",
     "qsim list out.qprof main\n"
     "qsim list out.qprof --allprocs --source\n"
     "qsim list out.trc -asm -vprof -vcutoff 5 -p main",
     readers_list},
    {"diff", "qsim diff", SCOPE_DIFF, "profile", "qsim diff OLD NEW [OPTION...]",
     "compare two runs by procedure and line, and gate on a regression",
     "Each is a profile, a trace, a .counts file or a JSON report, and the builds\n"
     "may differ. The exit status is 1 if the gate fails, and 2 for bad usage or\n"
     "input.",
     "qsim diff out.qprof both.qprof\n"
     "qsim diff out.json out.qprof --function main --fail-above 2",
     diff_command_main},
    {"rewrite", "qsim rewrite", SCOPE_REWRITE, "program", "qsim rewrite PROG [OPTION...] -o OUT",
     "write a program that profiles itself, without qsim",
     "OUT writes OUT.counts, or the file that QSIM_COUNTS names.\n"
     "That serves as a profile.",
     "qsim rewrite prog -o prog.counted\n"
     "qsim rewrite prog --counters calls -o prog.calls",
     rewrite_command_main},
    {"help", "qsim help", SCOPE_HELP, NULL, "qsim help [COMMAND]",
     "show a command's options and examples", NULL, "qsim help dump", help_main},
};

const struct subcommand *subcommand_rows(size_t *count)
{
    *count = COUNT_OF(rows);
    return rows;
}

const struct subcommand *subcommand_find(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (rows[i].name && strcmp(rows[i].name, name) == 0)
            return &rows[i];
    return NULL;
}

const struct subcommand *subcommand_of(unsigned scopes)
{
    assert(scopes & SCOPE_ALL);
    const struct subcommand *command = rows;
    while (!(command->scope & scopes))
        command++;
    return command;
}

const char *subcommand_suggest(const char *typed)
{
    struct suggestion suggestion = {.typed = typed};
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (rows[i].name)
            text_suggest(&suggestion, rows[i].name);
    return suggestion.best;
}

struct help_line subcommand_help_line(const struct subcommand *command)
{
    struct help_line line;
    snprintf(line.text, sizeof line.text, "%s --help", command->name ? command->title : "qsim");
    return line;
}

/* What plain `qsim` takes as PROG may have been meant as a command or an option. */
static bool check_is_program(const char *word, struct error *error)
{
    if (subcommand_find(word))
        return error_set(error,
                         "a command comes before its options, as in 'qsim %s OPTION...'; for a "
                         "program of that name, write ./%s",
                         word, word);
    char *dashed = alloc_printf("--%s", word);
    const struct option_row *option = option_find(dashed, SCOPE_SHELL, &(const char *){NULL});
    bool is_option = option && strcmp(option->name, dashed) == 0;
    free(dashed);
    const char *meant = is_option ? option->name : subcommand_suggest(word);
    if (!meant || strchr(word, '/') || access(word, F_OK) == 0)
        return true;
    error_set_kind(error, ERROR_NOT_FOUND, "'%s' is neither a command nor a file", word);
    return error_add_advice(error, meant, NULL);
}

static bool check_operand(const struct subcommand *command, const struct options *options,
                          struct error *error)
{
    if (!options->file && (options->profile || options->trace))
        return error_set(error,
                         "no %s is named, as '%s' is the file that %s writes; the form is: %s",
                         command->operand, options->profile ? options->profile : options->trace,
                         options->profile ? "--profile" : "--trace", command->usage);
    if (!options->file)
        return !command->operand ||
               error_set(error, "no %s is named; the form is: %s; see '%s'", command->operand,
                         command->usage, subcommand_help_line(command).text);
    return command->name || options->after_dashes || check_is_program(options->file, error);
}

static void hint_at_late_options(const struct options *options)
{
    static const char *const likely_ours[] = {"--trace", "--profile"};
    for (const char *const *arg = options->args; *arg; arg++) {
        for (size_t i = 0; i < COUNT_OF(likely_ours); i++) {
            size_t length = strlen(likely_ours[i]);
            if (strcspn(*arg, "=") != length || strncmp(*arg, likely_ours[i], length) != 0)
                continue;
            message_print("hint: %s goes to the guest, as it comes after %s; put it before the "
                          "program if it is for qsim, or else put -- there",
                          likely_ours[i], options->file);
            return;
        }
    }
}

static int run_command(const struct subcommand *command, const char *const *argv,
                       struct options *options)
{
    struct error error;
    bool reads_file = !(command->scope & SCOPE_PROGRAM);
    if (!options_parse(options, command->scope, argv, &error))
        return message_fail(&error, reads_file);
    if (options->help)
        return help_show(command);
    if (options->version)
        return help_show_version();
    if (!check_operand(command, options, &error))
        return message_fail(&error, reads_file);
    if (!options->after_dashes)
        hint_at_late_options(options);
    /* Under gdb, the user looks elsewhere. */
    if (options->progress == PROGRESS_AUTO && !options->serves_gdb)
        options->meter = progress_create();
    int status = command->main(options);
    progress_destroy(options->meter);
    return status;
}

int subcommand_dispatch(const char *const *argv)
{
    if (argv[0] && strcmp(argv[0], COMPLETION_OPTION) == 0)
        return completion_main(argv + 1);
    const struct subcommand *named = argv[0] ? subcommand_find(argv[0]) : NULL;
    struct options options;
    int status = run_command(named ? named : rows, named ? argv + 1 : argv, &options);
    options_clear(&options);
    return status;
}
