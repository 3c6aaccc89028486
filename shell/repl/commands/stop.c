/* The commands that set breakpoints and watchpoints. */
#include <ctype.h>
#include <inttypes.h>

#include "shell/repl/command.h"
#include "shell/repl/commands/system.h"
#include "shell/repl/condition.h"
#include "shell/repl/show.h"
#include "shell/repl/words.h"
#include "sim/base/text.h"

enum { STATIC_IMAGE_COUNT = 2 }; /* the machine's own, and the program */

/* Only a program that came with a loader gets libraries, and a board with --symbols programs. */
static bool may_load_libraries(const struct repl *repl)
{
    size_t count;
    machine_images(repl_machine(repl), &count);
    return count > (size_t)STATIC_IMAGE_COUNT + isa_is_system(repl_isa(repl));
}

static void announce(const struct breakpoint *breakpoint)
{
    printf("%s %u ", breakpoint->temporary ? "Temporary breakpoint" : "Breakpoint",
           breakpoint->number);
}

static bool take_event_kind(struct repl *repl, char *args, enum event_kind *kind)
{
    const char *word = words_take(&args);
    *kind = *word ? event_find(word) : EVENT_INSTRUCTIONS;
    if (*kind != EVENT_KINDS)
        return (*kind < EVENT_INSN_KINDS || system_check(repl)) && command_expect_end(repl, args);
    struct hint hint = names_hint(repl_machine(repl), NAMES_EVENTS, word);
    return REPL_FAIL(repl, word, "'%s' is no kind of event%s", word,
                     *hint.text ? hint.text : "; `info events` lists them");
}

static bool break_on_count(struct repl *repl, char *args, const char *condition,
                           struct breakpoint wanted)
{
    const char *at = args;
    bool relative = wanted.kind == BREAKPOINT_AT_EVENT && *args == '+';
    args += relative ? 1 + words_space(args + 1) : 0;
    if (!command_take_count(repl, &args, &wanted.count) ||
        !take_event_kind(repl, args, &wanted.event))
        return false;
    uint64_t now = machine_events(repl_machine(repl)).of[wanted.event];
    if (!wanted.count && (relative || wanted.kind == BREAKPOINT_EVERY))
        return REPL_FAIL(repl, at, "the count must be at least 1");
    if (relative && __builtin_add_overflow(wanted.count, now, &wanted.count))
        return REPL_FAIL(repl, at, "that is past the largest count");
    if (wanted.kind == BREAKPOINT_AT_EVENT && wanted.count < repl->first.of[wanted.event])
        return REPL_FAIL(repl, at, "the trace begins later, after %" PRIu64 " %s",
                         repl->first.of[wanted.event], event_name(wanted.event));
    if (!condition_set(repl, &wanted, condition))
        return false;

    const struct breakpoint *breakpoint = breakpoints_add(&repl->breakpoints, wanted);
    if (wanted.kind == BREAKPOINT_AT_EVENT && wanted.count < now)
        return REPL_FAIL(repl, NULL,
                         "event %" PRIu64 " is in the past (%" PRIu64
                         " %s so far); `goto` goes to an earlier instruction, and as it is kept as "
                         "breakpoint %u, so do `reverse-continue` and `run`",
                         wanted.count, now, event_name(wanted.event), breakpoint->number);
    announce(breakpoint);
    printf("%s %" PRIu64 " %s%s\n", wanted.kind == BREAKPOINT_EVERY ? "every" : "after",
           wanted.count, event_name(wanted.event),
           wanted.kind == BREAKPOINT_AT_EVENT && wanted.count == now ? ", which is here" : "");
    return true;
}

static bool break_in_code(struct repl *repl, char *args, const char *condition,
                          struct breakpoint wanted)
{
    if (!location_parse(repl, args, &wanted.location))
        return false;
    guest_addr *addresses;
    size_t count = location_find(&wanted.location, repl_view(repl), NULL, &addresses);
    guest_addr first = count ? addresses[0] : 0;
    free(addresses);
    struct error missing;
    bool may_wait = !count && location_explain(&wanted.location, repl_view(repl), &missing) &&
                    may_load_libraries(repl);
    if (!count && !may_wait)
        repl->error = missing;
    if ((!count && !may_wait) || !condition_set(repl, &wanted, condition)) {
        breakpoint_clear(&wanted);
        return false;
    }

    announce(breakpoints_add(&repl->breakpoints, wanted));
    if (count) {
        fputs("at ", stdout);
        show_location(repl, first, location_line(&wanted.location, repl_view(repl), first));
    } else {
        fputs("is pending on a library: ", stdout);
        text_print(stdout, missing.message);
    }
    if (count > 1)
        printf(", and at %zu more location%s", count - 1, count > 2 ? "s" : "");
    putchar('\n');
    return true;
}

/* A word and then a count are no location. */
static bool check_spelling(struct repl *repl, const char *args)
{
    size_t length = strcspn(args, " \t");
    const char *next = args + length + words_space(args + length);
    if (!isdigit((unsigned char)*next) && *next != '+')
        return true;
    char *word = alloc_printf("%.*s", (int)length, args);
    const char *meant = words_suggest(word, (const char *const[]){"at-event", "every", NULL});
    free(word);
    return !meant || REPL_FAIL(repl, args, "expected a location; did you mean '%s'?", meant);
}

static bool set_breakpoint(struct repl *repl, char *args, bool temporary)
{
    const char *condition = condition_cut(args);
    struct breakpoint wanted = {.temporary = temporary};
    if (words_take_if(&args, "at-event"))
        wanted.kind = BREAKPOINT_AT_EVENT;
    else if (words_take_if(&args, "every"))
        wanted.kind = BREAKPOINT_EVERY;
    else
        return check_spelling(repl, args) && break_in_code(repl, args, condition, wanted);
    return break_on_count(repl, args, condition, wanted);
}

static bool run_break(struct repl *repl, char *args)
{
    return set_breakpoint(repl, args, false);
}

static bool run_tbreak(struct repl *repl, char *args)
{
    return set_breakpoint(repl, args, true);
}

static bool set_watchpoint(struct repl *repl, char *args, bool loads, bool stores)
{
    struct breakpoint wanted = {.kind = BREAKPOINT_WATCH};
    const char *condition = condition_cut(args);
    if (!words_take_if(&args, "-location")) /* which is how every watchpoint works */
        words_take_if(&args, "-l");
    wanted.watchpoint = watchpoint_create(repl, words_trim(args), loads, stores);
    if (!wanted.watchpoint || !condition_set(repl, &wanted, condition)) {
        breakpoint_clear(&wanted);
        return false;
    }
    watchpoint_print_name(wanted.watchpoint, breakpoints_add(&repl->breakpoints, wanted)->number);
    return true;
}

static bool run_watch(struct repl *repl, char *args)
{
    return set_watchpoint(repl, args, false, true);
}

static bool run_rwatch(struct repl *repl, char *args)
{
    return set_watchpoint(repl, args, true, false);
}

static bool run_awatch(struct repl *repl, char *args)
{
    return set_watchpoint(repl, args, true, true);
}

const struct command stop_commands[] = {
    {"break", "b br", "WHERE [if EXPR]", "stop in the code, or at an event count",
     "WHERE is a LOCATION, or a count of events:\n"
     "  FUNCTION            its first instruction, once for each call\n"
     "  FILE:LINE, LINE     the first statement of that line, or of the next with code\n"
     "  *ADDRESS            an instruction; with no location at all, the one at $pc\n"
     "  at-event N [KIND]   when exactly N events have completed; +N counts from here\n"
     "  every N [KIND]      at each multiple of N\n"
     "KIND is instructions (the default), loads, stores, branches, calls, syscalls or cycles,\n"
     "and on a board also exceptions or tlb-misses.\n"
     "A location that is in no loaded file waits for a library that has it.",
     run_break, .names = NAMES_FUNCTIONS, .keywords = "at-event every",
     .examples = "break at-event 1M\n"
                 "break malloc if $a0 > 4096"},
    {"tbreak", "tb", "WHERE [if EXPR]", "the same, and delete it once it is hit", NULL, run_tbreak,
     .names = NAMES_FUNCTIONS, .keywords = "at-event every", .examples = "tbreak sort.c:30"},
    {"watch", NULL, "PLACE [if EXPR]", "stop when a variable or other memory changes",
     "PLACE is worked out once, so `watch p->next` does not follow p. A local variable is watched\n"
     "while its call is open. Writes by the kernel count too.",
     run_watch, .names = NAMES_EXPRESSION,
     .examples = "watch table[3]\n"
                 "watch *(char *)$sp if $a0 > 9"},
    {"rwatch", NULL, "PLACE [if EXPR]", "stop when it is read", NULL, run_rwatch,
     .names = NAMES_EXPRESSION, .examples = "rwatch total"},
    {"awatch", NULL, "PLACE [if EXPR]", "stop when it is read or written", NULL, run_awatch,
     .names = NAMES_EXPRESSION, .examples = "awatch list->next"},
    {0},
};
