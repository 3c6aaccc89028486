/* How the options of the table are spelled: on a command line, mistyped, and in help. */
#include <ctype.h>
#include <string.h>

#include "shell/option_table.h"
#include "sim/base/text.h"

bool option_is_one(const char *word)
{
    return word[0] == '-' && word[1];
}

static const char *without_dashes(const char *option)
{
    return option + (option[1] == '-' ? 2 : 1);
}

static bool spells(const char *word, const char *option, const char **value)
{
    if (!option)
        return false;
    const char *name = without_dashes(option), *typed = without_dashes(word);
    size_t length = strlen(name);
    if (strncmp(typed, name, length) != 0)
        return false;
    const char *rest = typed + length;
    *value = !*rest ? NULL : rest + (*rest == '=');
    /* A letter after a one-letter option is more likely a mistyped name than a value. */
    return !*rest || *rest == '=' || (length == 1 && !isalpha((unsigned char)*rest));
}

const struct option_row *option_find(const char *word, unsigned scopes, const char **value)
{
    size_t count;
    for (const struct option_row *row = option_rows(&count); count--; row++)
        if (row->scopes & scopes &&
            (spells(word, row->name, value) || spells(word, row->alias, value)))
            return row;
    return NULL;
}

const char *option_name_as_typed(const struct option_row *row, const char *word)
{
    return spells(word, row->alias, &(const char *){NULL}) ? row->alias : row->name;
}

const char *option_suggest(const char *word, enum scope scope)
{
    const char *typed = without_dashes(word), *nearest = NULL;
    struct suggestion suggestion = {.typed = typed};
    size_t count;
    for (const struct option_row *row = option_rows(&count); count--; row++) {
        if (!(row->scopes & scope))
            continue;
        const char *name = without_dashes(row->name);
        if (strlen(typed) > 1 && strncmp(name, typed, strlen(typed)) == 0)
            return row->name;
        text_suggest(&suggestion, name);
        if (suggestion.best == name)
            nearest = row->name;
    }
    return nearest;
}

char *option_form(const struct option_row *row)
{
    return alloc_printf("%s%s%s%s%s", row->alias ? row->alias : "", row->alias ? ", " : "",
                        row->name, row->value ? " " : "", row->value ? row->value : "");
}
