/* Spells a type as C does: the declarator grows outward from the name, and the base comes last. */
#include <inttypes.h>
#include <string.h>

#include "sim/base/alloc.h"
#include "sim/debug.h"

enum { MAX_PARAMETERS = 64 }; /* that are spelled in one type, in which they may nest */

static char *spell(const struct data_type *type, char *declarator, unsigned *budget);

/* Frees `middle`. */
static char *surround(const char *before, char *middle, const char *after)
{
    char *whole = alloc_printf("%s%s%s", before, middle, after);
    free(middle);
    return whole;
}

static char *add_parameters(const struct data_type *function, char *text, unsigned *budget)
{
    size_t count;
    const struct data_member *parameters = data_type_members(function, &count);
    text = surround("", text, count ? "(" : "(void");
    for (size_t i = 0; i < count && *budget; i++) {
        --*budget;
        char *parameter = spell(parameters[i].type, alloc_string(""), budget);
        text = surround("", surround("", text, i ? ", " : ""), parameter);
        free(parameter);
    }
    return surround("", text, ")");
}

static char *add_word(const char *word, char *declarator)
{
    return surround(word ? word : "?", surround(*declarator ? " " : "", declarator, ""), "");
}

/* Frees `declarator`. */
static char *spell(const struct data_type *type, char *declarator, unsigned *budget)
{
    if (type->kind == DATA_POINTER || type->kind == DATA_REFERENCE)
        return spell(type->target, surround(type->kind == DATA_POINTER ? "*" : "&", declarator, ""),
                     budget);
    if (type->kind == DATA_QUALIFIED && type->target->kind == DATA_POINTER)
        return spell(type->target, surround(" ", add_word(type->name, declarator), ""), budget);
    if (type->kind == DATA_QUALIFIED && type->target->kind == DATA_ARRAY)
        return spell(type->target, declarator, budget); /* its elements say so too */
    if (type->kind == DATA_QUALIFIED)
        return add_word(type->name, spell(type->target, declarator, budget));
    if (type->kind != DATA_ARRAY && type->kind != DATA_FUNCTION)
        return add_word(type->name, declarator);

    if (*declarator == '*' || *declarator == '&')
        declarator = surround("(", declarator, ")");
    if (type->kind == DATA_FUNCTION)
        return spell(type->target, add_parameters(type, declarator, budget), budget);
    char *bounds = alloc_printf("[%.0" PRIu64 "]", type->count);
    declarator = surround("", declarator, bounds);
    free(bounds);
    return spell(type->target, declarator, budget);
}

char *data_type_spell(const struct data_type *type, unsigned stars)
{
    unsigned budget = MAX_PARAMETERS;
    return spell(type, memset(alloc_zeroed(stars + 1, 1), '*', stars), &budget);
}
