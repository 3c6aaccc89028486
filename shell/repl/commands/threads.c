/* The commands that list threads and choose among them. */
#include <inttypes.h>

#include "shell/repl/command.h"
#include "shell/repl/drive.h"
#include "shell/repl/show.h"
#include "shell/repl/words.h"
#include "shell/symbols.h"

bool command_info_threads(struct repl *repl, char *args)
{
    (void)args;
    puts("  Id  Frame");
    for (struct view view = {.machine = repl_machine(repl)}; view_next_thread(&view);) {
        struct source_line line = {0};
        symbols_line_at(view, view_cpu(view)->pc, &line);
        printf("%c %-3u ", view.thread == repl_view(repl).thread ? '*' : ' ', view_thread_id(view));
        frames_print_location(view, view_cpu(view)->pc, line, stdout);
        fputs(repl->ended || view.thread->ended ? " (ended)" : "", stdout);
        printf("\n      ");
        session_print_thread(view, stdout);
        printf(", %" PRIu64 " instructions\n",
               machine_thread_instructions(view.machine, view.thread));
    }
    return true;
}

static bool take_thread(struct repl *repl, char **args, struct view *view)
{
    const char *at = *args;
    uint64_t id;
    if (!command_take_count(repl, args, &id))
        return REPL_FAIL(repl, at, "expected a thread's number; `info threads` lists them");
    for (*view = (struct view){.machine = repl_machine(repl)}; view_next_thread(view);)
        if (view_thread_id(*view) == id)
            return true;
    bool has_ended = id && id <= machine_thread_count(view->machine);
    return REPL_FAIL(repl, at, "thread %" PRIu64 " %s; `info threads` lists them", id,
                     has_ended ? "has ended" : "does not exist");
}

static bool apply(struct repl *repl, unsigned thread, const char *command)
{
    if (thread >= machine_thread_count(repl_machine(repl)))
        return REPL_FAIL(repl, NULL, "that went back to before thread %u started", thread + 1);
    repl_select(repl, machine_thread_at(repl_machine(repl), thread));
    session_print_thread_heading(repl_view(repl), stdout);
    char *copy = alloc_string(command);
    bool succeeded = command_look(repl, copy);
    repl->mistake = NULL;
    free(copy);
    return succeeded;
}

static bool run_apply(struct repl *repl, char *args)
{
    ARRAY(unsigned) threads = {0};
    struct view view = {.machine = repl_machine(repl)};
    bool valid = true, all = words_take_if(&args, "all");
    while (all ? view_next_thread(&view)
               : (!threads.count || strspn(args, "0123456789")) &&
                     (valid = take_thread(repl, &args, &view)))
        ARRAY_PUSH(threads, view.thread->number);
    struct selection selection = drive_selection(repl);
    for (size_t i = 0; valid && i < threads.count && show_goes_on(); i++)
        valid = apply(repl, threads.items[i], args);
    drive_reselect(repl, selection);
    ARRAY_CLEAR(threads);
    return valid;
}

static bool run_thread(struct repl *repl, char *args)
{
    struct view view = repl_view(repl);
    if (words_take_if(&args, "apply"))
        return run_apply(repl, args);
    if (!*args) {
        printf("[Current thread is %u (", view_thread_id(view));
        session_print_thread(view, stdout);
        puts(")]");
        return true;
    }
    if (!take_thread(repl, &args, &view) || !command_expect_end(repl, args))
        return false;
    repl_select(repl, view.thread);
    show_thread_switch(repl);
    return command_select_frame(repl, repl_innermost(repl));
}

const struct command thread_commands[] = {
    {"thread", "t", "[N]", "select thread N, or show the selected one",
     "`thread apply all COMMAND` and `thread apply N... COMMAND` look at several.", run_thread,
     .keywords = "apply",
     .examples = "thread 1\n"
                 "thread apply all backtrace"},
    {0},
};
