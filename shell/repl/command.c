#include "shell/repl/command.h"

#include <inttypes.h>
#include <string.h>

#include "shell/message.h"
#include "shell/number.h"
#include "shell/repl/show.h"
#include "shell/repl/words.h"
#include "shell/signals.h"
#include "sim/history.h"

static const struct command_group groups[] = {
    {"Running", run_commands},       {"Travelling", travel_commands}, {"Stopping", stop_commands},
    {NULL, catch_commands},          {NULL, breakpoint_commands},     {"Looking", look_commands},
    {NULL, frame_commands},          {NULL, thread_commands},         {NULL, display_commands},
    {NULL, listing_commands},        {NULL, info_commands},           {"Changing", change_commands},
    {"Measuring", measure_commands}, {"The shell", help_commands},
};

const struct command_group *command_groups(size_t *count)
{
    *count = COUNT_OF(groups);
    return groups;
}

char *command_form(const struct command *parent, const struct command *command)
{
    return alloc_printf("%s%s%s%s%s", parent ? parent->name : "", parent ? " " : "", command->name,
                        command->usage ? " " : "", command->usage ? command->usage : "");
}

/* Walks the subcommands of a parent, or with none the commands of all groups. */
struct walk {
    const struct command *next;
    size_t next_group;
};

static struct walk start_walk(const struct command *parent)
{
    return parent ? (struct walk){parent->subcommands, COUNT_OF(groups)}
                  : (struct walk){groups[0].commands, 1};
}

static const struct command *walk_on(struct walk *walk)
{
    if (!walk->next->name && walk->next_group < COUNT_OF(groups))
        walk->next = groups[walk->next_group++].commands;
    return walk->next->name ? walk->next++ : NULL;
}

void command_visit(const struct command *parent, struct name_visitor *visitor)
{
    struct walk walk = start_walk(parent);
    for (const struct command *command; (command = walk_on(&walk));)
        visitor->visit(visitor, command->name);
}

static bool is_among(const char *word, const char *list)
{
    for (size_t length; list && *list; list += length + words_space(list + length)) {
        length = strcspn(list, " ");
        if (length == strlen(word) && strncmp(list, word, length) == 0)
            return true;
    }
    return false;
}

static void append_name(struct error *error, const char *name)
{
    size_t used = strlen(error->message);
    snprintf(error->message + used, sizeof error->message - used, "%s %s",
             error->message[used - 1] == ':' ? "" : ",", name);
}

static const struct command *find(const struct command *parent, const char *word,
                                  struct error *error)
{
    const struct command *prefixed = NULL;
    size_t prefixed_count = 0;
    struct suggestion suggestion = {.typed = word};
    if (*word)
        error_set(error, "'%s' is short for several commands:", word);
    else
        error_set(error, "expected a command%s", parent ? ":" : "; `help` lists them");
    struct walk walk = start_walk(parent);
    for (const struct command *command; (*word || parent) && (command = walk_on(&walk));) {
        if (strcmp(command->name, word) == 0 || is_among(word, command->aliases))
            return command;
        text_suggest(&suggestion, command->name);
        if (strncmp(command->name, word, strlen(word)) == 0) {
            prefixed = command;
            prefixed_count++;
            append_name(error, command->name);
        }
    }
    if (prefixed_count || !*word)
        return prefixed_count == 1 ? prefixed : NULL;

    const char *space = parent ? " " : "", *name = parent ? parent->name : "";
    error_set(error, "unknown command '%s%s%.100s'", name, space, word);
    char *advice = alloc_printf("`help%s%s` lists the commands", space, name);
    error_add_advice(error, suggestion.best, advice);
    free(advice);
    return NULL;
}

const struct command *command_take(const struct command *parent, char **text, struct error *error)
{
    /* As in "x/4i", "p$a0" and "b*0x400720", an argument may follow without a space. */
    size_t length = strcspn(*text, " \t/$*(<>&");
    char *word = alloc_printf("%.*s", (int)length, *text);
    const struct command *command = find(parent, word, error);
    free(word);
    if (command)
        *text += length + words_space(*text + length);
    return command;
}

static const struct command *dispatch(struct repl *repl, char *text)
{
    const struct command *command = NULL;
    do
        command = command_take(command, &text, &repl->error);
    while (command && command->subcommands);
    if (!command || (!command->usage && !command_expect_end(repl, text)))
        return NULL;
    return command->run(repl, text) ? command : NULL;
}

bool command_look(struct repl *repl, char *line)
{
    char *rest = line;
    const struct command *command = command_take(NULL, &rest, &repl->error);
    for (const struct command *moving = run_commands; moving->name; moving++)
        if (command == moving)
            return REPL_FAIL(repl, NULL,
                             "`%s` moves every thread; select one with `thread N` first",
                             command->name);
    if (command && strcmp(command->name, "thread") == 0)
        return REPL_FAIL(repl, NULL, "`thread` cannot be applied to threads");
    return command && dispatch(repl, line);
}

/* A line that is pasted from a web page may have no-break spaces. Only one in the command's own
 * word shows that, for elsewhere they could be part of a file's name. */
static void mend_spaces(char *line)
{
    static const char no_break[] = "\xc2\xa0";
    char *found = strstr(line, no_break);
    if (found && found < line + strcspn(line, " "))
        for (; found; found = strstr(found, no_break))
            memset(found, ' ', strlen(no_break));
}

static bool has_strayed(const struct repl *repl)
{
    return repl->session && repl->session->history && history_has_strayed(repl->session->history);
}

const struct command *command_execute(struct repl *repl, const char *line, const char *origin)
{
    char *copy = alloc_string(line);
    mend_spaces(copy);
    repl->mistake = NULL;
    terminal_take_interrupt(); /* one from before the command was not meant for it */
    bool had_strayed = has_strayed(repl);
    const struct command *command = dispatch(repl, words_trim(copy));
    terminal_reclaim(&repl->terminal);
    if (!had_strayed && has_strayed(repl))
        printf("This changes the past, so the recorded future, up to event %" PRIu64
               ", no longer follows.\nThe program can run on, that far at most, until it asks the "
               "outside world\nfor something else than it did.\n"
               "`goto` and the reverse commands drop the change.\n",
               history_frontier(repl->session->history));
    if (command && repl->has_stopped && !repl->ended)
        command_show_displays(repl);
    repl->has_stopped = false;
    if (!command) {
        repl->failed = true;
        message_error("%s%s", origin, repl->error.message);
        size_t column = (uintptr_t)repl->mistake - (uintptr_t)copy;
        if (column <= strlen(line))
            show_caret(line, column);
    }
    free(copy);
    /* With the reader gone, further commands are of no use. */
    repl->quitting |= fflush(stdout) != 0 || ferror(stdout) || signals_deferred();
    return command;
}

bool command_take_count(struct repl *repl, char **args, uint64_t *count)
{
    const char *word = words_take(args);
    if (!*word)
        return REPL_FAIL(repl, word, "expected a count, such as 1000 or 1M");
    if (number_parse_count(word, count, &repl->error))
        return true;
    repl->mistake = word;
    return false;
}

bool command_take_last_count(struct repl *repl, char *args, uint64_t *count)
{
    return !*args || (command_take_count(repl, &args, count) && command_expect_end(repl, args));
}

bool command_expect_end(struct repl *repl, const char *args)
{
    return !*args || REPL_FAIL(repl, args, "expected the end of the command");
}
