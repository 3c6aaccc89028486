/* Where commands come from: the command line, files, a pipe and the terminal. */
#include "shell/repl/repl.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "shell/gdb/server.h"
#include "shell/keyboard.h"
#include "shell/message.h"
#include "shell/repl/command.h"
#include "shell/repl/editor.h"
#include "shell/repl/format.h"
#include "shell/repl/launch.h"
#include "shell/repl/variables.h"
#include "shell/repl/words.h"
#include "shell/signals.h"
#include "sim/base/lines.h"

static bool is_blank(const char *line)
{
    line += words_space(line);
    return !*line || *line == '#';
}

/* As in gdb, a file ends at its first failure, and what comes down a pipe does not. */
static void run_stream(struct repl *repl, FILE *file, const char *name, bool ends_at_failure)
{
    struct line_reader *reader = NEW(struct line_reader);
    reader->file = file;
    for (bool goes_on = true;
         goes_on && !repl->quitting && line_read(reader) && !reader->problem;) {
        const char *line = reader->text;
        char *origin = alloc_printf("%s:%" PRIu64 ": ", name, reader->number);
        goes_on = is_blank(line) || command_execute(repl, line, origin) || !ends_at_failure;
        free(origin);
    }
    if (reader->problem && !signals_deferred()) {
        message_error("%s:%" PRIu64 ": %s", name, reader->number, reader->problem);
        repl->failed = true;
    }
    free(reader);
}

static bool is_stdin(const struct script *script)
{
    return script->is_file && (!strcmp(script->text, "-") || !strcmp(script->text, "/dev/stdin"));
}

static void run_script(struct repl *repl, const struct script *script)
{
    if (!script->is_file) {
        if (!is_blank(script->text))
            command_execute(repl, script->text, "");
        return;
    }
    FILE *file = is_stdin(script) ? stdin : fopen(script->text, "re");
    if (!file) {
        message_error("cannot read the commands in %s: %s", script->text, strerror(errno));
        repl->failed = true;
        return;
    }
    run_stream(repl, file, file == stdin ? "stdin" : script->text, true);
    if (file != stdin)
        fclose(file);
}

static void greet(const struct repl *repl)
{
    fputs(repl->options->replay    ? "The replay of "
          : repl->options->restore ? "The run saved in "
                                   : "",
          stdout);
    text_print(stdout, repl->options->file);
    printf(" is stopped at event %" PRIu64 ". Try `start`, `run` or `help`.\n",
           repl_first_event(repl));
}

static void converse(struct repl *repl)
{
    struct editor *editor = editor_create(repl);
    if (!editor) {
        run_stream(repl, stdin, "stdin", false);
        return;
    }
    char *again = alloc_string("");
    for (char *line; !repl->quitting && (line = editor_read(editor)); free(line)) {
        const char *text = *line ? line : again;
        const struct command *command = is_blank(text) ? NULL : command_execute(repl, text, "");
        char *next = alloc_string(!command || command->repeat == REPEAT_NEVER ? ""
                                  : command->repeat == REPEAT_NAME            ? command->name
                                                                              : text);
        free(again);
        again = next;
    }
    free(again);
    editor_destroy(editor);
}

bool repl_open(struct repl *repl)
{
    if (!launch_start(repl, (char[]){""}))
        return false;
    terminal_init(&repl->terminal, keyboard_is_console(repl->options, repl_machine(repl)),
                  repl->options->meter);
    return true;
}

bool repl_close(struct repl *repl)
{
    bool is_complete = launch_end(repl);
    command_clear_displays(repl);
    format_clear_history(repl);
    variables_forget(repl);
    return is_complete;
}

int repl_main(const struct options *options)
{
    bool scripted = options->batch || options->scripts.count || options->serves_gdb;
    bool interactive = !options->batch && !options->serves_gdb && isatty(STDIN_FILENO);
    struct repl repl = {.options = options, .stdin_has_commands = !scripted && !interactive};
    ARRAY_EACH (script, options->scripts)
        repl.stdin_has_commands |= is_stdin(script) && !isatty(STDIN_FILENO);
    if (!repl_open(&repl))
        return message_fail(&repl.error, options->replay);
    signals_defer_termination();

    ARRAY_EACH (script, options->scripts)
        if (!repl.quitting)
            run_script(&repl, script);
    if (options->serves_gdb && !repl.quitting) {
        if (!gdb_serve(&repl))
            repl.quit_status = message_fail(&repl.error, options->replay);
        repl.failed = false;
    }
    if (interactive && !scripted)
        greet(&repl);
    if (interactive && !repl.quitting)
        converse(&repl);
    else if (!scripted)
        run_stream(&repl, stdin, "stdin", false);

    /* Only a run that nobody watches answers for its commands. */
    int status = repl.quit_status;
    if (!status && scripted && !interactive && (repl.failed || ferror(stdout)))
        status = STATUS_CHECK_FAILED;
    if (signals_deferred())
        status = STATUS_SIGNAL_BASE + signals_deferred();
    return repl_close(&repl) ? status : (int)message_fail(&repl.error, options->replay);
}
