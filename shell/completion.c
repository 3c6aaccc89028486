#include "shell/completion.h"

#include <string.h>

#include "shell/message.h"
#include "shell/option_table.h"
#include "shell/subcommands.h"

/* What the words before the last amount to. */
struct position {
    const struct subcommand *command;
    const struct option_row *awaited; /* the option whose value comes next, or NULL */
    bool options_ended;
    bool has_operand;
};

static struct position follow(const char *const *words, size_t count)
{
    const struct subcommand *named = count ? subcommand_find(words[0]) : NULL;
    struct position at = {.command = named ? named : subcommand_of(SCOPE_SHELL)};
    for (size_t i = named != NULL; i < count; i++) {
        const char *word = words[i], *value;
        const struct option_row *awaited = at.awaited;
        at.awaited = NULL;
        if (awaited && (!awaited->is_value || awaited->is_value(word)))
            continue;
        if (at.options_ended || !option_is_one(word)) {
            at.has_operand = true;
            at.options_ended |= (at.command->scope & SCOPE_PROGRAM) != 0;
        } else if (strcmp(word, "--") == 0) {
            at.options_ended = true;
        } else {
            const struct option_row *row = option_find(word, at.command->scope, &value);
            at.awaited = row && row->value && !value ? row : NULL;
        }
    }
    return at;
}

static void offer(const char *typed, const char *candidate, const char *description)
{
    if (strncmp(candidate, typed, strlen(typed)) == 0)
        printf("%s%s%s\n", candidate, description ? ":" : "", description ? description : "");
}

static const char *paths_of(const struct option_row *row)
{
    static const struct {
        const char *value, *paths;
    } kinds[] = {{"FILE", "files"}, {"OUT", "files"}, {"PROFILE", "files"}, {"DIR", "folders"}};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (strcmp(row->value, kinds[i].value) == 0)
            return kinds[i].paths;
    return "none";
}

/* `value` is the end of `word`. */
static void offer_values(const struct option_row *row, const char *word, const char *value)
{
    printf("%s %td\n", paths_of(row), value - word);
    for (size_t i = 0; row->choice && row->choice(i); i++)
        offer(value, row->choice(i), NULL);
}

static void offer_options(enum scope scope, const char *word)
{
    const char *value;
    const struct option_row *row = option_find(word, scope, &value);
    if (row && row->value && value) {
        offer_values(row, word, value);
        return;
    }
    puts("none 0");
    size_t count;
    for (row = option_rows(&count); count--; row++) {
        if (!(row->scopes & scope))
            continue;
        /* Whoever has begun a long name with one dash goes on so. */
        offer(word, row->name + (word[1] && word[1] != '-' && row->name[1] == '-'), row->help);
        if (row->alias)
            offer(word, row->alias, row->help);
    }
}

static void offer_commands(const char *word)
{
    size_t count;
    for (const struct subcommand *row = subcommand_rows(&count); count--; row++)
        if (row->name)
            offer(word, row->name, row->summary);
}

int completion_main(const char *const *words)
{
    size_t before = 0;
    while (words[before] && words[before + 1])
        before++;
    const char *word = words[before] ? words[before] : "";
    struct position at = follow(words, before);
    bool is_help = at.command->scope == SCOPE_HELP;
    if (at.awaited && !at.awaited->is_value) {
        offer_values(at.awaited, word, word);
    } else if (word[0] == '-' && !at.options_ended) {
        offer_options(at.command->scope, word);
    } else {
        puts(is_help ? "none 0" : "files 0");
        if (!before || (is_help && !at.has_operand))
            offer_commands(word);
    }
    return STATUS_OK;
}
