/* The table of commands. One row gives a command's dispatch, help and completion. */
#pragma once

#include "shell/repl/names.h"
#include "shell/repl/state.h"

struct command {
    const char *name;    /* NULL ends a table */
    const char *aliases; /* separated by spaces; may be NULL. Any unique prefix works as well */
    const char *usage;   /* of the arguments; NULL if it takes none */
    const char *summary;
    const char *details; /* may be NULL */

    /* `args` is the rest of the line, trimmed. On failure it fills the shell's `error`. */
    bool (*run)(struct repl *repl, char *args);
    const struct command *subcommands; /* instead of `run` */

    const char *keywords; /* first arguments to complete, separated by spaces; may be NULL */
    unsigned names;       /* enum name_kind: what else its arguments are completed from */
    enum { REPEAT_NEVER, REPEAT_LINE, REPEAT_NAME } repeat; /* what an empty line then does */
    const char *examples; /* one a line; every command with a `run` has some */
};

/* Each lies in the file of its name, in commands/. */
extern const struct command run_commands[], travel_commands[], stop_commands[], catch_commands[],
    breakpoint_commands[], look_commands[], frame_commands[], thread_commands[], display_commands[],
    listing_commands[], info_commands[], change_commands[], measure_commands[], help_commands[];

struct command_group {
    const char *title; /* NULL if it goes on from the group before */
    const struct command *commands;
};
const struct command_group *command_groups(size_t *count);

/* "trace start FILE". `parent` may be NULL. The caller frees it. */
char *command_form(const struct command *parent, const struct command *command);

/* Takes a command's word from `*text`: one of `parent`'s subcommands, unless that is NULL. Returns
 * NULL if there is no such command. */
const struct command *command_take(const struct command *parent, char **text, struct error *error);
/* Visits the names that command_take knows. */
void command_visit(const struct command *parent, struct name_visitor *visitor);

/* Runs a line, or says on stderr why it failed. `origin` leads that message. Returns the command if
 * it succeeded, and otherwise NULL. */
const struct command *command_execute(struct repl *repl, const char *line, const char *origin);

/* Runs a command that only looks or changes, within another. It fails as a command does. */
bool command_look(struct repl *repl, char *line);

/* The commands and subjects of `info` that lie with their topics, and what the shell does with
 * displays. */
bool command_info_locals(struct repl *repl, char *args);
bool command_info_args(struct repl *repl, char *args);
bool command_info_threads(struct repl *repl, char *args);
bool command_info_history(struct repl *repl, char *args);
bool command_select_frame(struct repl *repl, struct stack_frame frame); /* and shows it */
bool command_save(struct repl *repl, char *args);
bool command_info_display(struct repl *repl, char *args);
void command_show_displays(struct repl *repl);
void command_clear_displays(struct repl *repl);

/* For the commands themselves. Each takes an argument, or fails as a command does. */

bool command_take_count(struct repl *repl, char **args, uint64_t *count);
/* The only argument, or `*count` is left alone. */
bool command_take_last_count(struct repl *repl, char *args, uint64_t *count);
bool command_expect_end(struct repl *repl, const char *args);
