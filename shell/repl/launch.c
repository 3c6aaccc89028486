#include "shell/repl/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "shell/output.h"
#include "shell/repl/show.h"
#include "shell/repl/words.h"

enum { NEW_FILE_MODE = 0666, CREATE = O_WRONLY | O_CREAT };

/* A spelling comes before those that it starts with. */
static const struct arrow {
    const char *spelling;
    int stream, flags;
    bool to_output;
} arrows[] = {
    {"2>&1", STDERR_FILENO, 0, true},
    {"2>>", STDERR_FILENO, CREATE | O_APPEND, false},
    {"2>", STDERR_FILENO, CREATE | O_TRUNC, false},
    {">>", STDOUT_FILENO, CREATE | O_APPEND, false},
    {">", STDOUT_FILENO, CREATE | O_TRUNC, false},
    {"<", STDIN_FILENO, O_RDONLY, false},
};

static void clear_settings(struct run_settings *settings)
{
    ARRAY_EACH (arg, settings->args)
        free(*arg);
    ARRAY_CLEAR(settings->args);
    for (int stream = 0; stream < STREAM_COUNT; stream++)
        free(settings->redirections[stream].path);
}

static const struct arrow *take_arrow(char **text)
{
    for (const struct arrow *arrow = arrows; arrow < arrows + COUNT_OF(arrows); arrow++) {
        size_t length = strlen(arrow->spelling);
        if (strncmp(*text, arrow->spelling, length) == 0) {
            *text += length + words_space(*text + length);
            return arrow;
        }
    }
    return NULL;
}

static bool parse_settings(struct repl *repl, char *text, struct run_settings *settings)
{
    if (*text && repl->options->replay)
        return REPL_FAIL(repl, text, "a replay takes its arguments and input from the trace");
    while (*text) {
        const struct arrow *arrow = take_arrow(&text);
        bool needs_word = !arrow || !arrow->to_output;
        if (arrow && needs_word && (!*text || strchr("<>&", *text)))
            return REPL_FAIL(repl, text, "expected a file after '%s'", arrow->spelling);
        if (*text == '|')
            return REPL_FAIL(repl, text,
                             "`run` has no pipes; redirect to a file, or quote the '|'");
        repl->mistake = text;
        char *word = needs_word ? words_take_quoted(&text, &repl->error) : NULL;
        if (needs_word && !word)
            return false;
        if (arrow) {
            struct redirection *redirection = &settings->redirections[arrow->stream];
            free(redirection->path);
            *redirection = (struct redirection){word, arrow->flags, arrow->to_output};
        } else {
            ARRAY_PUSH(settings->args, word);
            if (repl->options->restore)
                return REPL_FAIL(repl, repl->mistake,
                                 "a restored run keeps the arguments that it had");
        }
    }
    repl->mistake = NULL;
    return true;
}

static void adopt(struct repl *repl, struct run_settings *settings)
{
    clear_settings(&repl->run);
    repl->run = *settings;
}

bool launch_set_args(struct repl *repl, char *text)
{
    struct run_settings settings = {0};
    if (!parse_settings(repl, text, &settings)) {
        clear_settings(&settings);
        return false;
    }
    ARRAY_PUSH(settings.args, NULL);
    adopt(repl, &settings);
    return true;
}

static bool gets_empty_stdin(const struct repl *repl, const struct run_settings *settings)
{
    return repl->stdin_has_commands && !settings->redirections[STDIN_FILENO].path &&
           !repl->options->stdin_path;
}

/* Opening it empties it, so this comes first. */
static bool check_redirection(struct repl *repl, const struct run_settings *settings,
                              const char *path)
{
    return output_check_extra(repl->options, path, NULL, &repl->error) &&
           output_check_differs(path, "the guest's input",
                                settings->redirections[STDIN_FILENO].path, &repl->error) &&
           (!repl->session || session_check_spares_trace(repl->session, path, &repl->error));
}

/* Fills `opened` with a descriptor for each stream that goes to a file, and else with -1. */
static bool open_streams(struct repl *repl, const struct run_settings *settings,
                         int opened[STREAM_COUNT])
{
    for (int stream = 0; stream < STREAM_COUNT; stream++) {
        struct redirection redirection = settings->redirections[stream];
        if (stream == STDIN_FILENO && gets_empty_stdin(repl, settings))
            redirection = (struct redirection){.path = "/dev/null", .flags = O_RDONLY};
        if (!redirection.path)
            continue;
        if (stream != STDIN_FILENO && !check_redirection(repl, settings, redirection.path))
            return false;
        opened[stream] =
            open(redirection.path, redirection.flags | O_NOCTTY | O_CLOEXEC, NEW_FILE_MODE);
        if (opened[stream] < 0)
            return REPL_FAIL(repl, NULL, "cannot open %s: %s", redirection.path, strerror(errno));
    }
    return true;
}

static struct session *create_session(struct repl *repl, const struct run_settings *settings)
{
    int opened[STREAM_COUNT] = {-1, -1, -1};
    struct session *session = NULL;
    if (open_streams(repl, settings, opened)) {
        struct launch launch = {(const char *const *)settings->args.items, .interactive = true};
        if (gets_empty_stdin(repl, settings))
            launch.stdin_was_read = &repl->stdin_was_missed;
        for (int stream = 0; stream < STREAM_COUNT; stream++) {
            launch.stdio[stream] =
                opened[stream] >= 0 || stream == STDIN_FILENO ? opened[stream] : stream;
            launch.redirections[stream] = settings->redirections[stream].path;
        }
        if (settings->redirections[STDERR_FILENO].to_output)
            launch.stdio[STDERR_FILENO] = launch.stdio[STDOUT_FILENO];
        /* The new run may write the same files, so the old one's are completed first. */
        if (!repl->session || session_finish(repl->session, &repl->error)) {
            session_make_way(repl->session);
            session = session_create(repl->options, &launch, &repl->error);
        }
    }
    for (int stream = 0; stream < STREAM_COUNT; stream++)
        if (opened[stream] >= 0)
            close(opened[stream]);
    return session;
}

static void drop_session(struct repl *repl)
{
    if (repl->session)
        breakpoints_detach(&repl->breakpoints);
    session_destroy(repl->session);
    repl->session = NULL;
    show_forget_file(repl);
}

static bool replace_session(struct repl *repl, const struct run_settings *settings)
{
    struct session *session = create_session(repl, settings);
    if (!session)
        return false;
    drop_session(repl);
    repl->session = session;
    repl->first = machine_events(session->machine);
    repl->ended = false;
    repl_select(repl, machine_thread(session->machine));
    terminal_forget_guest(&repl->terminal);
    breakpoints_attach(&repl->breakpoints, session->machine);
    return true;
}

static bool start_with(struct repl *repl, char *text)
{
    struct run_settings settings = {0};
    bool parsed = parse_settings(repl, text, &settings);
    if (settings.args.count)
        ARRAY_PUSH(settings.args, NULL);
    else
        ARRAY_EACH (arg, repl->run.args)
            ARRAY_PUSH(settings.args, *arg ? alloc_string(*arg) : NULL);
    if (!parsed || !replace_session(repl, &settings)) {
        clear_settings(&settings);
        return false;
    }
    adopt(repl, &settings);
    return true;
}

bool launch_start(struct repl *repl, char *text)
{
    /* Whoever types `trace start` and then `run` wants that run traced. */
    bool retraces = repl->early_trace && machine_now(repl_machine(repl)) == repl_first_event(repl);
    if (!(*text ? start_with(repl, text) : replace_session(repl, &repl->run)))
        return false;
    if (retraces)
        return session_start_trace(repl->session, repl->early_trace, &repl->error);
    free(repl->early_trace);
    repl->early_trace = NULL;
    return true;
}

bool launch_end(struct repl *repl)
{
    bool finished = !repl->session || session_finish(repl->session, &repl->error);
    breakpoints_delete_all(&repl->breakpoints);
    drop_session(repl);
    clear_settings(&repl->run);
    free(repl->early_trace);
    return finished;
}
