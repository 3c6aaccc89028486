#include "shell/manual.h"

#include <ctype.h>
#include <stdarg.h>
#include <string.h>

#include "shell/option_choices.h"
#include "shell/repl/command.h"
#include "shell/subcommands.h"

struct term {
    const char *name, *meaning;
};

static const char description[] =
    "qsim runs MIPS and Alpha Linux programs, and whole MIPS systems, and says\n"
    "exactly what they did: how often every instruction ran, every address\n"
    "touched, and which values flowed where.\n"
    "It stops at any event count, repeats a run exactly, and goes backward as\n"
    "well as forward.";

static const struct term variables[] = {
    {"NO_COLOR", "If it is not empty, a terminal gets no colour."},
    {"TERM", "If it is dumb or not set, a terminal gets neither colour nor progress."},
    {"QSIM_COUNTS", "The file that a rewritten program writes its counts to."},
    {0},
};

static const struct term statuses[] = {
    {"0 to 255", "A run ends with the guest's own status, or else with one of the next five."},
    {"124", "--max-events was reached."},
    {"125", "Bad usage, an error of qsim's own, or a deadlocked guest."},
    {"126", "PROG cannot be run."},
    {"127", "PROG was not found."},
    {"128 + N", "Signal N killed the guest, or stopped qsim."},
    {"0, 1, 2", "A command that reads a file succeeded, found that a check failed, or had\n"
                "bad usage or input."},
    {0},
};

/* Lines of text. roff would make typographer's marks of these, which no shell understands. */
PRINTF_LIKE(2, 3) static void put(FILE *out, const char *format, ...)
{
    static const char *const escapes[UINT8_MAX + 1] = {
        ['\\'] = "\\e", ['-'] = "\\-", ['\''] = "\\(aq", ['`'] = "\\(ga", ['"'] = "\\(dq"};
    char *text;
    va_list args;
    va_start(args, format);
    int length = vasprintf(&text, format, args);
    va_end(args);
    assert(length >= 0);
    for (const char *c = text; *c; c++) {
        if (*c == '.' && (c == text || c[-1] == '\n'))
            fputs("\\&", out);
        if (escapes[(uint8_t)*c])
            fputs(escapes[(uint8_t)*c], out);
        else
            fputc(*c, out);
    }
    fputc('\n', out);
    free(text);
}

/* roff fills lines anyway, and its linters want short ones. */
static void put_sentence(FILE *out, const char *text)
{
    enum { LONGEST = 60 };
    char *copy = alloc_printf("%c%s.", toupper((uint8_t)text[0]), text + 1);
    char *space = strlen(copy) > LONGEST ? strchr(copy + LONGEST, ' ') : NULL;
    if (space)
        *space = '\n';
    put(out, "%s", copy);
    free(copy);
}

static void put_term(FILE *out, const char *name)
{
    fputs(".TP\n.B\n", out);
    put(out, "%s", name);
}

static void put_terms(FILE *out, const struct term *terms)
{
    for (; terms->name; terms++) {
        put_term(out, terms->name);
        put(out, "%s", terms->meaning);
    }
}

static void put_unfilled(FILE *out, const char *lines)
{
    fputs(".EX\n", out);
    put(out, "%s", lines);
    fputs(".EE\n", out);
}

static void put_option(FILE *out, const struct option_row *row)
{
    char *form = option_form(row);
    put_term(out, form);
    free(form);
    put_sentence(out, row->help);
    if (!row->choice)
        return;
    char *choices = option_choice_list(row);
    put(out, "%s is\n%s;\nthe default is %s.", row->value, choices, row->choice(0));
    free(choices);
}

/* An option is explained under the first command that takes it, and only named under the rest. */
static void put_options(FILE *out, const struct subcommand *command)
{
    size_t count;
    const struct option_row *rows = option_rows(&count), *previous = NULL;
    for (const struct option_row *row = rows; row < rows + count; row++)
        if (subcommand_of(row->scopes) == command)
            put_option(out, row);
    for (const struct option_row *row = rows; row < rows + count; row++) {
        if (!(row->scopes & command->scope) || subcommand_of(row->scopes) == command)
            continue;
        if (previous)
            put(out, "%s,", previous->name);
        else
            fputs(".PP\nAs above:\n", out);
        previous = row;
    }
    if (previous)
        put(out, "%s.", previous->name);
}

static void put_subcommand(FILE *out, const struct subcommand *command)
{
    fputs(".SS ", out);
    put(out, "%s", command->usage);
    put_sentence(out, command->summary);
    if (command->details)
        put(out, "%s", command->details);
    put_options(out, command);
    fputs(".PP\nFor example:\n.PP\n.RS 4\n", out);
    put_unfilled(out, command->examples);
    fputs(".RE\n", out);
}

static void put_shell_commands(FILE *out, const struct command *parent,
                               const struct command *commands)
{
    for (const struct command *command = commands; command->name; command++) {
        if (command->subcommands) {
            put_shell_commands(out, command, command->subcommands);
            continue;
        }
        char *form = command_form(parent, command);
        put_term(out, form);
        free(form);
        put_sentence(out, command->summary);
        if (command->usage)
            put_unfilled(out, command->examples);
    }
}

static void put_shell(FILE *out)
{
    fputs(".SH THE SHELL\n", out);
    put(out, "It has gdb's words and abbreviations wherever gdb has them.\n"
             "At its prompt, 'help COMMAND' says more of each.");
    size_t count;
    for (const struct command_group *group = command_groups(&count); count--; group++) {
        if (group->title)
            fprintf(out, ".SS %s\n", group->title);
        put_shell_commands(out, NULL, group->commands);
    }
}

static void put_environment(FILE *out)
{
    fputs(".SH ENVIRONMENT\n", out);
    size_t count;
    for (const struct option_row *row = option_rows(&count); count--; row++) {
        if (!row->variable)
            continue;
        put_term(out, row->variable);
        put(out, "The default of %s.", row->name);
    }
    put_terms(out, variables);
}

void manual_write(const char *version, const char *date, FILE *out)
{
    size_t count;
    const struct subcommand *commands = subcommand_rows(&count);
    fprintf(out, ".TH QSIM 1 %s \"qsim %s\"\n.nr HY 0\n.nh\n.ad l\n", date, version);
    fputs(".SH NAME\nqsim \\- exact MIPS and Alpha simulator, profiler and tracer\n", out);
    fputs(".SH SYNOPSIS\n.nf\n", out);
    for (size_t i = 0; i < count; i++)
        put(out, "%s", commands[i].usage);
    fputs(".fi\n.SH DESCRIPTION\n", out);
    put(out, "%s", description);
    fputs(".PP\n", out);
    put(out, "%s", OPTION_NOTES);
    fputs(".SH COMMANDS\n", out);
    for (size_t i = 0; i < count; i++)
        put_subcommand(out, &commands[i]);
    put_shell(out);
    put_environment(out);
    fputs(".SH EXIT STATUS\n", out);
    put_terms(out, statuses);
    fputs(".SH SEE ALSO\n.BR gdb (1),\n.BR gprof (1)\n.PP\n", out);
    put(out, "The whole manual is README.md and the folder docs in qsim's source.");
}
