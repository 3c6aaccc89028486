#include "shell/repl/condition.h"

#include <string.h>

#include "shell/repl/scope.h"
#include "shell/repl/words.h"

char *condition_cut(char *text)
{
    for (char *word = strstr(text, "if"); word; word = strstr(word + 1, "if")) {
        char *after = word + strlen("if");
        if ((word == text || words_space(word - 1)) &&
            (!*after || words_space(after) || *after == '(')) {
            *word = '\0';
            return after + words_space(after);
        }
    }
    return NULL;
}

/* A breakpoint in the code sees the variables of its place, and any other those of its stop. */
static bool check(struct repl *repl, const struct breakpoint *breakpoint, const char *text)
{
    if (breakpoint->kind != BREAKPOINT_CODE)
        return scope_evaluate(repl, text, EXPRESSION_CHECK, &(struct value){0});
    guest_addr *addresses;
    size_t count = location_find(&breakpoint->location, repl_view(repl), NULL, &addresses);
    bool valid = !count && scope_evaluate(repl, text, EXPRESSION_CHECK_SYNTAX, &(struct value){0});
    for (size_t i = 0; !valid && i < count; i++)
        valid = scope_check_at(repl, text, addresses[i]);
    free(addresses);
    return valid;
}

bool condition_set(struct repl *repl, struct breakpoint *breakpoint, const char *text)
{
    if (text && !check(repl, breakpoint, text))
        return false;
    free(breakpoint->condition);
    breakpoint->condition = text ? alloc_string(text) : NULL;
    return true;
}
