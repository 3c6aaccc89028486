#include "shell/repl/names.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "shell/symbols.h"
#include "sim/base/text.h"
#include "sim/linux/linux.h"

enum { SYSCALL_NUMBER_LIMIT = 8192, VARIABLE_NAME_MAX = 32 };

struct symbol_filter {
    unsigned kinds;
    struct name_visitor *visitor;
};

/* The stub "NAME@plt" gives the name of a function whose library may not be loaded yet. */
static bool visit_symbol(void *context, const struct placed_symbol *placed)
{
    struct symbol_filter *filter = context;
    if (filter->kinds & (placed->symbol->is_code ? NAMES_FUNCTIONS : NAMES_DATA)) {
        char *name = alloc_string(placed->symbol->name);
        name[strcspn(name, "@")] = '\0';
        filter->visitor->visit(filter->visitor, name);
        free(name);
    }
    return true;
}

static void visit_prefixed(struct name_visitor *visitor, const char *prefix, const char *name)
{
    char whole[VARIABLE_NAME_MAX];
    snprintf(whole, sizeof whole, "%s%s", prefix, name);
    visitor->visit(visitor, whole);
}

static void visit_registers(const struct isa *isa, const char *prefix, struct name_visitor *visitor)
{
    visit_prefixed(visitor, prefix, "pc");
    for (unsigned number = 0; number < isa->register_count; number++)
        visit_prefixed(visitor, prefix, isa->registers[number].name);
}

/* A variable's name can have no dash. */
static void visit_events(const struct isa *isa, const char *prefix, struct name_visitor *visitor)
{
    for (enum event_kind kind = 0; kind < event_kinds_of(isa); kind++)
        visit_prefixed(visitor, prefix,
                       *prefix && kind == EVENT_TLB_MISSES ? "tlb_misses" : event_name(kind));
}

void names_visit(struct machine *machine, unsigned kinds, struct name_visitor *visitor)
{
    const struct isa *isa = machine_isa(machine);
    if (kinds & (NAMES_FUNCTIONS | NAMES_DATA))
        symbols_each(view_running(machine), visit_symbol, &(struct symbol_filter){kinds, visitor});
    if (kinds & NAMES_REGISTERS)
        visit_registers(isa, "", visitor);
    if (kinds & NAMES_EVENTS)
        visit_events(isa, "", visitor);
    if (kinds & NAMES_VARIABLES) {
        visitor->visit(visitor, "$events");
        visit_registers(isa, "$", visitor);
        visit_events(isa, "$", visitor);
    }
    for (int number = 1; kinds & NAMES_SIGNALS && number < NSIG; number++)
        if (sigabbrev_np(number))
            visit_prefixed(visitor, "SIG", sigabbrev_np(number));
    for (uint64_t number = 0; kinds & NAMES_SYSCALLS && number < SYSCALL_NUMBER_LIMIT; number++)
        if (linux_syscall_name(isa, number))
            visitor->visit(visitor, linux_syscall_name(isa, number));
}

struct hinter {
    struct name_visitor visitor;
    struct suggestion suggestion;
    struct hint hint;
};

static void consider(struct name_visitor *self, const char *name)
{
    struct hinter *hinter = CONTAINER_OF(self, struct hinter, visitor);
    text_suggest(&hinter->suggestion, name);
    if (hinter->suggestion.best == name) {
        if (strcmp(name, hinter->suggestion.typed) == 0)
            hinter->hint = (struct hint){.text = "; its library is not loaded yet"};
        else
            snprintf(hinter->hint.text, sizeof hinter->hint.text, "; did you mean '%s'?", name);
        hinter->suggestion.best = hinter->hint.text; /* as `name` will not last */
    }
}

struct hint names_hint(struct machine *machine, unsigned kinds, const char *typed)
{
    struct hinter hinter = {.visitor = {consider}, .suggestion = {.typed = typed}};
    names_visit(machine, kinds, &hinter.visitor);
    hinter.hint.distance = hinter.suggestion.distance;
    return hinter.hint;
}
