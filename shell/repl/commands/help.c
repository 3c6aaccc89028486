/* The commands about the shell itself. */
#include <string.h>

#include "shell/repl/command.h"

enum { SUMMARY_COLUMN = 30 };

/* Returns how much it printed. */
static int print_usage(const struct command *parent, const struct command *command)
{
    char *form = command_form(parent, command);
    int width = printf("%s", form);
    free(form);
    return width;
}

static void print_rows(const struct command *parent, const struct command *commands)
{
    for (const struct command *command = commands; command->name; command++) {
        if (command->subcommands) {
            print_rows(command, command->subcommands);
            continue;
        }
        fputs("  ", stdout);
        int width = print_usage(parent, command);
        printf("%*s %s\n", MAX(SUMMARY_COLUMN - width, 1), "", command->summary);
    }
}

static void print_examples(const char *lines)
{
    int indent = printf(strchr(lines, '\n') ? "Examples: " : "Example: ");
    for (; *lines; lines++)
        printf("%c%*s", *lines, *lines == '\n' ? indent : 0, "");
    putchar('\n');
}

static void print_overview(void)
{
    size_t count;
    const struct command_group *groups = command_groups(&count);
    for (size_t i = 0; i < count; i++) {
        if (groups[i].title)
            printf("%s:\n", groups[i].title);
        print_rows(NULL, groups[i].commands);
    }
    puts("Names may be shortened. Tab completes, and an empty line repeats a step.");
}

static bool run_help(struct repl *repl, char *args)
{
    const struct command *parent = NULL, *command = NULL;
    while (*args && (!command || command->subcommands)) {
        parent = command;
        command = command_take(parent, &args, &repl->error);
        if (!command)
            return false;
    }
    if (!command) {
        print_overview();
    } else if (command->subcommands) {
        print_rows(command, command->subcommands);
        print_examples(command->subcommands->examples);
    } else {
        print_usage(parent, command);
        printf(": %s\n", command->summary);
        if (command->details)
            puts(command->details);
        print_examples(command->examples);
        if (command->aliases)
            printf("Also: %s\n", command->aliases);
    }
    return true;
}

static bool run_quit(struct repl *repl, char *args)
{
    uint64_t status = 0;
    if (!command_take_last_count(repl, args, &status))
        return false;
    if (status > UINT8_MAX)
        return REPL_FAIL(repl, args, "a status is at most %d", UINT8_MAX);
    repl->quitting = true;
    repl->quit_status = (int)status;
    return true;
}

const struct command help_commands[] = {
    {"help", "h ?", "[COMMAND]", "list the commands, or explain one", NULL, run_help,
     .names = NAMES_COMMANDS,
     .examples = "help break\n"
                 "help info registers"},
    {"quit", "q exit", "[STATUS]", "complete the output files and leave; so does Ctrl-D",
     .run = run_quit, .examples = "quit"},
    {0},
};
