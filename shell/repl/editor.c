#include "shell/repl/editor.h"

#include <histedit.h>
#include <locale.h>
#include <string.h>
#include <sys/stat.h>

#include "shell/repl/complete.h"
#include "shell/repl/words.h"

enum { HISTORY_LINES = 1000, CHOICES_SHOWN = 120, COLUMN_GAP = 2, DEFAULT_WIDTH = 80 };

struct editor {
    const struct repl *repl;
    EditLine *line;
    History *history;
    char *history_path; /* NULL if the user has no home */
};

static char *prompt(EditLine *line)
{
    (void)line;
    return "(qsim) ";
}

static void print_choices(EditLine *line, const struct completions *found)
{
    size_t shown = MIN(found->words.count, CHOICES_SHOWN), width = 0;
    for (size_t i = 0; i < shown; i++)
        width = MAX(width, strlen(found->words.items[i]));
    width += COLUMN_GAP;
    int screen = DEFAULT_WIDTH;
    el_get(line, EL_GETTC, "co", &screen, NULL);
    size_t columns = MAX((size_t)screen / width, 1);
    for (size_t i = 0; i < shown; i++)
        printf("%s%-*s", i % columns ? "" : "\n", (int)width, found->words.items[i]);
    if (shown < found->words.count)
        printf("\n... and %zu more", found->words.count - shown);
    putchar('\n');
}

/* Adds what all the choices share, and lists them if that is nothing. */
static unsigned char apply(EditLine *line, const struct completions *found)
{
    if (!found->words.count)
        return CC_ERROR;
    const char *first = found->words.items[0], *last = found->words.items[found->words.count - 1];
    size_t shared = found->typed;
    while (first[shared] && first[shared] == last[shared])
        shared++;
    bool is_whole = first == last && first[shared - 1] != '/';
    if (shared == found->typed && !is_whole) {
        print_choices(line, found);
        return CC_REDISPLAY;
    }
    char *rest = alloc_printf("%.*s%s", (int)(shared - found->typed), first + found->typed,
                              is_whole ? " " : "");
    el_insertstr(line, rest);
    free(rest);
    return CC_REFRESH;
}

static unsigned char complete(EditLine *line, int key)
{
    (void)key;
    struct editor *editor;
    el_get(line, EL_CLIENTDATA, &editor);
    const LineInfo *info = el_line(line);
    char *before = alloc_printf("%.*s", (int)(info->cursor - info->buffer), info->buffer);
    struct completions found = complete_line(editor->repl, before);
    unsigned char outcome = apply(line, &found);
    completions_clear(&found);
    free(before);
    return outcome;
}

/* As the XDG Base Directory Specification has it. Makes the folders on the way. */
static char *find_history_path(void)
{
    const char *state = getenv("XDG_STATE_HOME"), *home = getenv("HOME");
    char *path = state && *state == '/' ? alloc_printf("%s/qsim/history", state)
                 : home && *home        ? alloc_printf("%s/.local/state/qsim/history", home)
                                        : NULL;
    for (char *slash = path; slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
    return path;
}

struct editor *editor_create(const struct repl *repl)
{
    setlocale(LC_CTYPE, ""); /* or libedit drops all but ASCII */
    EditLine *line = el_init("qsim", stdin, stdout, stderr);
    if (!line)
        return NULL;
    struct editor *editor = NEW(struct editor);
    *editor = (struct editor){repl, line, history_init(), find_history_path()};
    HistEvent event;
    history(editor->history, &event, H_SETSIZE, HISTORY_LINES);
    history(editor->history, &event, H_SETUNIQUE, 1);
    if (editor->history_path)
        history(editor->history, &event, H_LOAD, editor->history_path);

    el_set(line, EL_CLIENTDATA, editor);
    el_set(line, EL_EDITOR, "emacs");
    el_set(line, EL_SIGNAL, 1);
    el_set(line, EL_PROMPT, prompt);
    el_set(line, EL_HIST, history, editor->history);
    el_set(line, EL_ADDFN, "complete", "Complete the word before the cursor", complete);
    el_set(line, EL_BIND, "^I", "complete", NULL);
    /* Keys that users of gdb and bash expect. */
    el_set(line, EL_BIND, "^R", "em-inc-search-prev", NULL);
    el_set(line, EL_BIND, "^W", "ed-delete-prev-word", NULL);
    el_set(line, EL_BIND, "\\e[3~", "ed-delete-next-char", NULL);
    el_set(line, EL_BIND, "\\e[1~", "ed-move-to-beg", NULL);
    el_set(line, EL_BIND, "\\e[4~", "ed-move-to-end", NULL);
    el_source(line, NULL);
    return editor;
}

void editor_destroy(struct editor *editor)
{
    el_end(editor->line);
    history_end(editor->history);
    free(editor->history_path);
    free(editor);
}

/* Saved at once, so that a closed window loses nothing. */
static void remember(struct editor *editor, const char *text)
{
    HistEvent event;
    history(editor->history, &event, H_ENTER, text);
    if (editor->history_path)
        history(editor->history, &event, H_SAVE, editor->history_path);
}

char *editor_read(struct editor *editor)
{
    int count;
    const char *typed;
    terminal_take_interrupt();
    el_resize(editor->line); /* the window may have changed while the guest ran */
    while (!(typed = el_gets(editor->line, &count)) && terminal_take_interrupt())
        puts("^C");
    if (!typed) {
        putchar('\n');
        return NULL;
    }
    char *copy = alloc_string(typed), *text = alloc_string(words_trim(copy));
    free(copy);
    if (*text)
        remember(editor, text);
    return text;
}
