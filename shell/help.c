#include "shell/help.h"

#include <string.h>

#include "shell/manual.h"
#include "shell/message.h"
#include "shell/option_choices.h"
#include "shell/output.h"

#define QSIM_VERSION "0.1.0"
#define QSIM_RELEASED "2026-12-25"

enum { COMMAND_WIDTH = 8, OPTION_WIDTH = 25 };

static void print_option(const struct option_row *row, FILE *out)
{
    char *form = option_form(row);
    fprintf(out, "  %-*s %s\n", OPTION_WIDTH, form, row->help);
    free(form);
    if (row->choice) {
        char *choices = option_choice_list(row);
        fprintf(out, "  %*s   %s; default %s\n", OPTION_WIDTH, "", choices, row->choice(0));
        free(choices);
    }
    if (row->variable)
        fprintf(out, "  %*s   also from $%s\n", OPTION_WIDTH, "", row->variable);
}

static void print_options(const struct subcommand *command, FILE *out)
{
    size_t count;
    const struct option_row *rows = option_rows(&count);
    bool takes_count = false;
    fputs("\nOptions:\n", out);
    for (size_t i = 0; i < count; i++) {
        if (!(rows[i].scopes & command->scope))
            continue;
        print_option(&rows[i], out);
        takes_count |= rows[i].value && strcmp(rows[i].value, "N") == 0;
    }
    if (takes_count)
        fputs("\n" OPTION_NOTES "\n", out);
}

static void print_commands(FILE *out)
{
    size_t count;
    const struct subcommand *rows = subcommand_rows(&count);
    fputs("\nCommands, each with its own --help:\n", out);
    for (size_t i = 0; i < count; i++)
        if (rows[i].name)
            fprintf(out, "  %-*s %s\n", COMMAND_WIDTH, rows[i].name, rows[i].summary);
}

static void print_examples(const char *lines, FILE *out)
{
    fputs(strchr(lines, '\n') ? "\nExamples:\n" : "\nExample:\n", out);
    while (*lines) {
        size_t length = strcspn(lines, "\n");
        fprintf(out, "  %.*s\n", (int)length, lines);
        lines += length + (lines[length] == '\n');
    }
}

static bool write_help(const void *context, FILE *out, struct error *error)
{
    (void)error;
    const struct subcommand *command = context;
    fprintf(out, "Usage: %s\n", command->usage);
    if (!command->name)
        fputs("       qsim COMMAND [OPTION...] FILE\n", out);
    fprintf(out, "\n%s: %s.\n", command->title, command->summary);
    if (command->details)
        fprintf(out, "%s\n", command->details);
    if (!command->name)
        print_commands(out);
    print_options(command, out);
    print_examples(command->examples, out);
    return true;
}

static bool write_version(const void *context, FILE *out, struct error *error)
{
    (void)context, (void)error;
    fputs("qsim " QSIM_VERSION "\n", out);
    return true;
}

static bool write_manual(const void *context, FILE *out, struct error *error)
{
    (void)context, (void)error;
    manual_write(QSIM_VERSION, QSIM_RELEASED, out);
    return true;
}

static int show(output_writer write, const void *context)
{
    struct error error;
    if (!output_write("-", write, context, &error))
        return message_fail(&error, true);
    return STATUS_OK;
}

int help_show(const struct subcommand *command)
{
    return show(write_help, command);
}

int help_show_version(void)
{
    return show(write_version, NULL);
}

int help_main(const struct options *options)
{
    if (options->man)
        return show(write_manual, NULL);
    const struct subcommand *command =
        options->file ? subcommand_find(options->file) : subcommand_of(SCOPE_SHELL);
    if (command)
        return help_show(command);
    struct error error;
    error_set(&error, "there is no command '%s'", options->file);
    error_add_advice(&error, subcommand_suggest(options->file),
                     "'qsim help' lists them, and 'help' at the shell's prompt lists its own");
    return message_fail(&error, true);
}
