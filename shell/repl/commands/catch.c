/* The commands that stop at system calls, signals and exceptions. */
#include <ctype.h>
#include <string.h>

#include "shell/repl/command.h"
#include "shell/repl/commands/system.h"
#include "shell/repl/condition.h"
#include "shell/repl/show.h"
#include "shell/repl/words.h"
#include "sim/linux/linux.h"

static bool take_syscall(struct repl *repl, char **args, uint64_t *number)
{
    if (isdigit((unsigned char)**args))
        return command_take_count(repl, args, number);
    const char *name = words_take(args);
    return linux_find_syscall(repl_isa(repl), name, number) ||
           REPL_FAIL(repl, name, "no system call '%s'%s", name,
                     names_hint(repl_machine(repl), NAMES_SYSCALLS, name).text);
}

static bool run_catch_syscall(struct repl *repl, char *args)
{
    struct breakpoint wanted = {.kind = BREAKPOINT_SYSCALL};
    bool valid = condition_set(repl, &wanted, condition_cut(args));
    for (uint64_t number; valid && *args && (valid = take_syscall(repl, &args, &number));)
        ARRAY_PUSH(wanted.syscalls, number);
    if (!valid) {
        breakpoint_clear(&wanted);
        return false;
    }
    const struct breakpoint *breakpoint = breakpoints_add(&repl->breakpoints, wanted);
    printf("Catchpoint %u before ", breakpoint->number);
    show_syscalls(repl, breakpoint);
    putchar('\n');
    return true;
}

/* Only names, as the numbers differ from one ABI to the next. */
static bool take_signal(struct repl *repl, char **args, uint64_t *signals)
{
    const char *word = words_take(args);
    const char *name = word + (strncmp(word, "SIG", strlen("SIG")) == 0 ? strlen("SIG") : 0);
    for (int number = 1; number < SIGNAL_BITS; number++) {
        if (sigabbrev_np(number) && strcmp(sigabbrev_np(number), name) == 0) {
            *signals |= (uint64_t)1 << number;
            return true;
        }
    }
    return REPL_FAIL(repl, word, "expected a signal's name, such as SIGALRM%s",
                     names_hint(repl_machine(repl), NAMES_SIGNALS, word).text);
}

static bool run_catch_signal(struct repl *repl, char *args)
{
    struct breakpoint wanted = {.kind = BREAKPOINT_SIGNAL};
    const char *condition = condition_cut(args);
    if (isa_is_system(repl_isa(repl)))
        return REPL_FAIL(repl, NULL,
                         "a board's signals are its kernel's affair; see `help catch exception`");
    words_take_if(&args, "all");
    while (*args)
        if (!take_signal(repl, &args, &wanted.signals))
            return false;
    if (!condition_set(repl, &wanted, condition))
        return false;
    printf("Catchpoint %u at the handler of ", breakpoints_add(&repl->breakpoints, wanted)->number);
    show_signals(&wanted);
    putchar('\n');
    return true;
}

static bool run_catch_exception(struct repl *repl, char *args)
{
    struct breakpoint wanted = {.kind = BREAKPOINT_EXCEPTION};
    const char *condition = condition_cut(args);
    if (!system_check(repl) || !system_take_exceptions(repl, args, &wanted.exceptions) ||
        !condition_set(repl, &wanted, condition))
        return false;
    printf("Catchpoint %u at the vector of ", breakpoints_add(&repl->breakpoints, wanted)->number);
    system_show_exceptions(wanted.exceptions);
    putchar('\n');
    return true;
}

static const struct command catches[] = {
    {"syscall", "s", "[NAME...]", "stop before these system calls, or before any",
     "The arguments are still in their registers.", run_catch_syscall, .names = NAMES_SYSCALLS,
     .examples = "catch syscall write if $a0 == 2"},
    {"signal", NULL, "[NAME...]", "stop as a handler of these signals starts, or of any",
     "A signal that kills the program stops it anyway.", run_catch_signal, .names = NAMES_SIGNALS,
     .examples = "catch signal SIGALRM"},
    {"exception", NULL, "[KIND...]", "stop as a board takes one of these exceptions, or any",
     "KIND is interrupt, syscall, tlb-miss, tlb-load, tlb-store, tlb-modified, address-load,\n"
     "address-store, bus-fetch, bus-data, break, reserved, coprocessor, overflow, trap or float.",
     .run = run_catch_exception, .examples = "catch exception tlb-miss if $badvaddr < 4096"},
    {0},
};

const struct command catch_commands[] = {
    {"catch", .subcommands = catches},
    {0},
};
