/* The commands that choose a frame or a thread, and show what is in it. */
#include <inttypes.h>

#include "shell/repl/command.h"
#include "shell/repl/drive.h"
#include "shell/repl/format.h"
#include "shell/repl/show.h"
#include "shell/repl/variables.h"
#include "shell/repl/words.h"
#include "shell/symbols.h"
#include "sim/base/text.h"

static bool run_backtrace(struct repl *repl, char *args)
{
    uint64_t limit = SIZE_MAX;
    if (!command_take_last_count(repl, args, &limit))
        return false;
    frames_print_backtrace(repl_innermost(repl), limit, stdout);
    return true;
}

/* The frame of that number, or else the outermost. */
static struct stack_frame find_frame(const struct repl *repl, uint64_t number)
{
    struct stack_frame frame = repl_innermost(repl);
    while (frame.number < number && frames_go_up(&frame))
        continue;
    return frame;
}

static bool select_frame(struct repl *repl, struct stack_frame frame)
{
    repl->frame = frame.number;
    frames_print(&frame, stdout);
    struct source_line line = frames_line(&frame);
    if (line.file && show_select_line(repl, line.file, line.line))
        show_source_line(repl, line.line);
    return true;
}

static bool run_frame(struct repl *repl, char *args)
{
    uint64_t number = repl->frame;
    if (!command_take_last_count(repl, args, &number))
        return false;
    struct stack_frame frame = find_frame(repl, number);
    if (frame.number < number)
        return REPL_FAIL(repl, args, "the outermost frame is number %zu", frame.number);
    return select_frame(repl, frame);
}

static bool run_up(struct repl *repl, char *args)
{
    uint64_t count = 1;
    if (!command_take_last_count(repl, args, &count))
        return false;
    struct stack_frame frame = find_frame(repl, repl->frame + MIN(count, UINT32_MAX));
    if (count && frame.number == repl->frame)
        return REPL_FAIL(repl, NULL, "this is the outermost frame");
    return select_frame(repl, frame);
}

static bool run_down(struct repl *repl, char *args)
{
    uint64_t count = 1;
    if (!command_take_last_count(repl, args, &count))
        return false;
    if (count && !repl->frame)
        return REPL_FAIL(repl, NULL, "this is the innermost frame");
    return select_frame(repl, find_frame(repl, repl->frame - MIN(count, repl->frame)));
}

static bool show_variables(struct repl *repl, bool arguments)
{
    struct stack_frame frame = repl_frame(repl);
    size_t count, shown = 0;
    const struct variable *variables = variables_in(&frame, &count);
    if (!count && !frames_line(&frame).file)
        return REPL_FAIL(repl, NULL,
                         "this frame has no debug information; build with -g, or go `up`");
    for (size_t i = 0; i < count && show_goes_on(); i++) {
        if (variables[i].is_argument != arguments)
            continue;
        text_print(stdout, variables[i].name);
        fputs(" = ", stdout);
        format_data(repl, variables_value(repl, &frame, &variables[i]), 0);
        putchar('\n');
        shown++;
    }
    if (!shown)
        puts(arguments ? "No arguments." : "No locals.");
    return true;
}

bool command_info_locals(struct repl *repl, char *args)
{
    (void)args;
    return show_variables(repl, false);
}

bool command_info_args(struct repl *repl, char *args)
{
    (void)args;
    return show_variables(repl, true);
}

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
    return select_frame(repl, repl_innermost(repl));
}

const struct command frame_commands[] = {
    {"backtrace", "bt where", "[N]", "show the calls that led here, or the latest N",
     "Each caller is shown at its call. Only inlined functions need debug information.",
     .run = run_backtrace},
    {"frame", "fr", "[N]", "select frame N of the backtrace, or show the selected one",
     "Variables and registers are those of the selected frame.", .run = run_frame},
    {"up", NULL, "[N]", "select the caller's frame, or the one N further out", NULL, run_up,
     .repeat = REPEAT_LINE},
    {"down", "dow", "[N]", "select the callee's frame, or the one N further in", NULL, run_down,
     .repeat = REPEAT_LINE},
    {"thread", "t", "[N]", "select thread N, or show the selected one",
     "`thread apply all COMMAND` and `thread apply N... COMMAND` look at several.\n"
     "Example: thread apply all backtrace",
     run_thread, .keywords = "apply"},
    {0},
};
