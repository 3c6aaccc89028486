#include "shell/repl/complete.h"

#include <ctype.h>
#include <dirent.h>
#include <string.h>
#include <sys/stat.h>

#include "shell/repl/command.h"
#include "shell/repl/words.h"
#include "sim/base/text.h"

struct collector {
    struct name_visitor visitor;
    const char *prefix;
    struct completions found;
};

/* A name with control characters could not be shown or typed, so it is not offered. */
static void collect(struct name_visitor *self, const char *name)
{
    struct collector *collector = CONTAINER_OF(self, struct collector, visitor);
    if (strncmp(name, collector->prefix, strlen(collector->prefix)) != 0)
        return;
    char *harmless = text_harmless(name);
    if (strcmp(harmless, name) == 0)
        ARRAY_PUSH(collector->found.words, harmless);
    else
        free(harmless);
}

static void collect_keywords(struct collector *collector, const char *keywords)
{
    char *copy = alloc_string(keywords);
    for (char *rest = copy; *rest;)
        collect(&collector->visitor, words_take(&rest));
    free(copy);
}

static void collect_file(struct collector *collector, DIR *folder, const char *name)
{
    struct buffer word = {0};
    for (const char *c = name; *c; c++) {
        if (strchr(" '\"\\<>|", *c))
            buffer_put(&word, "\\", 1);
        buffer_put(&word, c, 1);
    }
    struct stat status;
    if (fstatat(dirfd(folder), name, &status, 0) == 0 && S_ISDIR(status.st_mode))
        buffer_put(&word, "/", 1);
    buffer_put(&word, "", 1);
    collect(&collector->visitor, (const char *)word.data);
    buffer_clear(&word);
}

static void collect_files(struct collector *collector, const char *args)
{
    const char *word = args + strlen(args);
    while (word > args && (!strchr(" \t<>", word[-1]) || (word - args > 1 && word[-2] == '\\')))
        word--;
    collector->prefix = text_base_name(word);
    char *quoted = alloc_printf("%.*s.", (int)(collector->prefix - word), word), *rest = quoted;
    char *path = words_take_quoted(&rest, &(struct error){0});
    DIR *folder = path ? opendir(path) : NULL;
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        if (entry->d_name[0] != '.' || collector->prefix[0] == '.')
            collect_file(collector, folder, entry->d_name);
    if (folder)
        closedir(folder);
    free(path);
    free(quoted);
}

/* `word` is the one being typed, within `args`. */
static void collect_arguments(struct collector *collector, const struct repl *repl,
                              const struct command *command, char *args, const char *word)
{
    unsigned kinds = command->names;
    if (kinds & NAMES_FILES) {
        collect_files(collector, args);
        return;
    }
    if (command->keywords && word == args)
        collect_keywords(collector, command->keywords);
    else if (strstr(args, "if ") || strchr(args, '*'))
        kinds = NAMES_EXPRESSION;
    else if (words_take_if(&args, "at-event") || words_take_if(&args, "every"))
        kinds = word == args ? 0 : NAMES_EVENTS;
    collector->prefix += kinds & NAMES_REGISTERS && *word == '$';
    names_visit(repl_machine(repl), kinds, &collector->visitor);
}

static void collect_all(struct collector *collector, const struct repl *repl, char *line)
{
    const char *word = line + strlen(line);
    while (word > line && (isalnum((unsigned char)word[-1]) || strchr("_.$:", word[-1])))
        word--;
    const struct command *command = NULL;
    bool in_help = false;
    for (char *text = line + words_space(line);;) {
        collector->prefix = text;
        if (!text[strcspn(text, " \t/$*(<>&")]) {
            command_visit(command, &collector->visitor);
            return;
        }
        command = command_take(command, &text, &(struct error){0});
        if (!command || (in_help && !command->subcommands))
            return;
        if (command->names & NAMES_COMMANDS) {
            in_help = true;
            command = NULL;
        } else if (!command->subcommands) {
            /* A dash is a minus, but for the one in a first word such as "at-event". */
            bool is_keyword =
                command->keywords && !text[strspn(text, "abcdefghijklmnopqrstuvwxyz-")];
            collector->prefix = is_keyword ? text : word;
            collect_arguments(collector, repl, command, text, collector->prefix);
            return;
        }
    }
}

static int compare_words(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

struct completions complete_line(const struct repl *repl, const char *line)
{
    char *copy = alloc_string(line);
    struct collector collector = {.visitor = {collect}};
    collect_all(&collector, repl, copy);
    struct completions found = collector.found;
    found.typed = strlen(collector.prefix);
    free(copy);

    ARRAY_SORT(found.words, compare_words);
    size_t kept = 0;
    ARRAY_EACH (word, found.words) {
        if (kept && strcmp(found.words.items[kept - 1], *word) == 0)
            free(*word);
        else
            found.words.items[kept++] = *word;
    }
    found.words.count = kept;
    return found;
}

void completions_clear(struct completions *completions)
{
    ARRAY_EACH (word, completions->words)
        free(*word);
    ARRAY_CLEAR(completions->words);
}
