/* The names of symbols: C++ ones as c++filt shows them, and the ways in which a user may type one.
 * The demangler is libiberty's. It is linked statically, so it costs nothing at start-up. */
#include <ctype.h>
#include <setjmp.h>
#include <string.h>

#define HAVE_DECL_BASENAME 1 /* or libiberty declares one of its own */
#include <libiberty/demangle.h>

#include "sim/image/internal.h"

#define CLONE_NOTE " [clone "
#define ABI_TAG "[abi:"
#define NO_NAMESPACE "(anonymous namespace)::"

/* A short name can refer to its own parts, and so stand for gigabytes. */
enum { DEMANGLED_MAX = 1 << 13 };

struct demangling {
    jmp_buf too_long;
    size_t length;
    char text[DEMANGLED_MAX];
};

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static void add_piece(const char *piece, size_t length, void *context)
{
    struct demangling *demangling = context;
    if (length >= DEMANGLED_MAX - demangling->length)
        longjmp(demangling->too_long, 1); /* the demangler holds nothing but stack */
    *(char *)mempcpy(demangling->text + demangling->length, piece, length) = '\0';
    demangling->length += length;
}

static bool demangle_into(struct demangling *demangling, const char *name)
{
    demangling->length = 0;
    if (setjmp(demangling->too_long))
        return false;
    return cplus_demangle_v3_callback(name, DMGL_PARAMS | DMGL_ANSI, add_piece, demangling) &&
           demangling->length;
}

char *symbol_demangle(const char *name)
{
    if (name[0] != '_' || name[1] != 'Z')
        return NULL;
    size_t length = strcspn(name, "@");
    char *mangled = alloc_printf("%.*s", (int)MIN(length, DEMANGLED_MAX), name);
    struct demangling demangling;
    bool done = length < DEMANGLED_MAX && demangle_into(&demangling, mangled);
    free(mangled);
    return done ? alloc_printf("%s%s", demangling.text, name + length) : NULL;
}

static bool is_clone_mark(const char *rest)
{
    static const char *const marks[] = {".constprop", ".isra",       ".part", ".cold",
                                        ".lto_priv",  ".localalias", ".llvm"};
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (starts_with(rest, marks[i]) && strchr(".", rest[strlen(marks[i])]))
            return true;
    return false;
}

size_t symbol_original_length(const char *symbol)
{
    size_t length = 0;
    while (symbol[length] && !is_clone_mark(symbol + length) &&
           !starts_with(symbol + length, CLONE_NOTE))
        length++;
    return length ? length : strlen(symbol);
}

/* Past the bracket that closes the one at `text`; the end of the text if none does. */
static const char *past_brackets(const char *text)
{
    int depth = 0;
    do
        depth += !!strchr("<([{", *text) - !!strchr(">)]}", *text);
    while (*++text && depth > 0);
    return text;
}

static bool is_word(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

/* What follows the part of `symbol` that `wanted` spells, or NULL. Spaces are free, and `wanted`
 * may leave out template arguments, ABI tags and unnamed namespaces. */
static const char *past_spelling(const char *symbol, const char *wanted)
{
    for (const char *start = symbol;;) {
        bool after_name = symbol > start && (is_word(symbol[-1]) || symbol[-1] == ']') &&
                          !(symbol - start >= (ptrdiff_t)strlen("operator") &&
                            starts_with(symbol - strlen("operator"), "operator"));
        if (starts_with(symbol, NO_NAMESPACE) && !starts_with(wanted, NO_NAMESPACE))
            symbol += strlen(NO_NAMESPACE);
        else if (*symbol && *symbol == *wanted)
            symbol++, wanted++;
        else if (starts_with(symbol, ABI_TAG) || (*symbol == '<' && after_name))
            symbol = past_brackets(symbol);
        else if (*wanted == ' ')
            wanted++;
        else if (*symbol == ' ' && (*wanted || symbol[1] == '<'))
            symbol++;
        else
            return *wanted ? NULL : symbol;
    }
}

/* Whether `rest` is at most parameters, qualifiers and notes of cloning. */
static bool only_qualifies(const char *rest)
{
    static const char *const qualifiers[] = {" const", " volatile", " &&", " &"};
    if (*rest == '(')
        rest = past_brackets(rest);
    for (size_t i = 0; i < COUNT_OF(qualifiers); i++)
        if (starts_with(rest, qualifiers[i]))
            rest += strlen(qualifiers[i]);
    return !*rest || (starts_with(rest, CLONE_NOTE) && !strchr(rest, '@'));
}

static bool spells(const char *symbol, const char *wanted)
{
    const char *rest = past_spelling(symbol, wanted);
    return rest && only_qualifies(rest);
}

/* Only the name of a function template starts with a type. */
static bool spells_after_type(const char *symbol, const char *wanted)
{
    const char *name = NULL, *at = symbol;
    while (*at && (*at != '(' || starts_with(at, NO_NAMESPACE))) {
        if (starts_with(at, " operator") || starts_with(at, "::operator"))
            return (*at == ' ' || name) && spells(*at == ' ' ? at + 1 : name, wanted);
        name = *at == ' ' ? at + 1 : name;
        at = strchr("<([{", *at) ? past_brackets(at) : at + 1;
    }
    return name && *at && at[-1] == '>' && spells(name, wanted);
}

bool symbol_name_matches(const char *symbol, const char *wanted)
{
    size_t length = strlen(wanted);
    if (strncmp(symbol, wanted, length) == 0 && (!symbol[length] || is_clone_mark(symbol + length)))
        return true;
    if (!length || !strpbrk(symbol, "(:[<"))
        return false;
    char *demangled = symbol_demangle(wanted);
    wanted = demangled ? demangled : wanted;
    bool matches = spells(symbol, wanted) || spells_after_type(symbol, wanted);
    free(demangled);
    return matches;
}
