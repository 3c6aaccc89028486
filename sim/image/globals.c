/* The index of what is named outside any function: variables, enums' constants and types. It is
 * built when a name is first looked up. */
#include <string.h>

#include "sim/image/dwarf.h"

#define SEPARATOR "::"

/* What speaks for one of several things of a name. Each outweighs all of those before it. */
enum merit {
    MERIT_MATCHES = 1,
    MERIT_EXTERNAL = 2,
    MERIT_DEFINED = 4,
    MERIT_SAME_UNIT = 8,
    MERIT_IN_NAMESPACE = 16, /* of the function that uses the name */
};

static const struct type_word {
    int tag;
    const char *word;
} type_words[] = {
    {DW_TAG_structure_type, "struct "},
    {DW_TAG_class_type, "class "},
    {DW_TAG_union_type, "union "},
    {DW_TAG_enumeration_type, "enum "},
    {DW_TAG_typedef, ""},
    {DW_TAG_base_type, ""},
};

struct indexing {
    struct debug *debug;
    Dwarf_Off unit, last;
    struct map declared; /* from the offset of a variable's declaration to its whole name */
};

static bool is_type(int tag)
{
    for (size_t i = 0; i < COUNT_OF(type_words); i++)
        if (type_words[i].tag == tag)
            return true;
    return false;
}

static uint64_t key_of(const char *name)
{
    const char *colon = strrchr(name, ':');
    return image_hash_text(colon ? colon + 1 : name);
}

static const char *add_global(struct indexing *indexing, Dwarf_Die *entry, const char *outer)
{
    struct debug *debug = indexing->debug;
    Dwarf_Die declaration;
    const char *name = dwarf_diename(entry), *whole = NULL;
    if (!name)
        return outer;
    if (debug_reference(entry, DW_AT_specification, &declaration))
        whole = map_get(&indexing->declared, dwarf_dieoffset(&declaration), 0);
    if (!whole)
        whole = outer ? debug_own(debug, alloc_printf("%.1000s" SEPARATOR "%.1000s", outer, name))
                      : name;
    if (outer && dwarf_hasattr(entry, DW_AT_declaration))
        map_put(&indexing->declared, dwarf_dieoffset(entry), 0, (void *)whole);
    struct global *global = debug_own(debug, NEW(struct global));
    *global = (struct global){whole, dwarf_dieoffset(entry), indexing->unit,
                              map_get(&debug->globals, key_of(whole), 0)};
    map_put(&debug->globals, key_of(whole), 0, global);
    return whole;
}

static void add_children(struct indexing *indexing, Dwarf_Die *parent, const char *outer,
                         unsigned depth)
{
    EACH_CHILD (entry, parent) {
        if (dwarf_dieoffset(&entry) <= indexing->last)
            return;
        indexing->last = dwarf_dieoffset(&entry);
        int tag = dwarf_tag(&entry);
        bool is_scope = tag == DW_TAG_namespace || is_type(tag);
        if (!is_scope && tag != DW_TAG_variable && tag != DW_TAG_enumerator &&
            !(tag == DW_TAG_member && dwarf_hasattr(&entry, DW_AT_declaration)))
            continue;
        const char *name = add_global(indexing, &entry, outer);
        if (tag == DW_TAG_enumerator)
            map_put_number(&indexing->debug->enums, indexing->last, 0, dwarf_dieoffset(parent));
        if (tag == DW_TAG_enumeration_type && !dwarf_hasattr(&entry, DW_AT_enum_class))
            name = outer;
        if (is_scope && depth < DEBUG_MAX_DEPTH)
            add_children(indexing, &entry, name, depth + 1);
    }
}

static const struct global *globals_like(struct debug *debug, const char *name)
{
    struct indexing indexing = {.debug = debug};
    Dwarf_Die unit;
    uint8_t kind;
    for (Dwarf_CU *at = NULL;
         !debug->has_globals && debug->dwarf &&
         dwarf_get_units(debug->dwarf, at, &at, NULL, &kind, &unit, NULL) == 0;) {
        if (!unit.addr || kind == DW_UT_type)
            continue;
        indexing.unit = dwarf_dieoffset(&unit);
        add_children(&indexing, &unit, NULL, 0);
    }
    map_clear(&indexing.declared);
    debug->has_globals = true;
    return map_get(&debug->globals, key_of(name), 0);
}

/* 0 if `name` cannot mean it. */
static unsigned merit_of_name(const char *whole, const char *name, const char *function)
{
    if (strcmp(whole, name) == 0)
        return MERIT_MATCHES;
    size_t length = strlen(whole), own = strlen(name);
    bool is_inside = function && length > own && whole[length - own - 1] == ':' &&
                     strcmp(whole + length - own, name) == 0 &&
                     strncmp(function, whole, length - own) == 0;
    return is_inside ? MERIT_IN_NAMESPACE : 0;
}

/* `tag` is that of the type that is wanted, 0 for any type, or DW_TAG_variable for any value. */
static bool find(struct debug *debug, const char *name, int tag,
                 const struct debug_context *context, Dwarf_Die *found)
{
    const struct global *global = globals_like(debug, name);
    Dwarf_Die entry;
    Dwarf_Off unit = global && global->next && context->function &&
                             debug_unit_at(debug, context->address, &entry)
                         ? dwarf_dieoffset(&entry)
                         : 0;
    unsigned best = 0;
    for (; global; global = global->next) {
        unsigned merit = merit_of_name(global->name, name, context->function);
        if (!merit || !dwarf_offdie(debug->dwarf, global->entry, &entry))
            continue;
        int own = dwarf_tag(&entry);
        bool suits = tag == DW_TAG_variable ? !is_type(own) && own != DW_TAG_namespace
                                            : own == tag || (!tag && is_type(own));
        if (!dwarf_hasattr(&entry, DW_AT_declaration))
            merit += MERIT_DEFINED + (global->unit == unit ? MERIT_SAME_UNIT : 0);
        merit += dwarf_hasattr_integrate(&entry, DW_AT_external) ? MERIT_EXTERNAL : 0;
        if (suits && merit >= best) {
            best = merit;
            *found = entry;
        }
    }
    return best;
}

bool debug_find_global(struct debug *debug, const char *name, const struct debug_context *context,
                       struct variable *variable)
{
    Dwarf_Die entry;
    if (!find(debug, name, DW_TAG_variable, context, &entry))
        return false;
    *variable = (struct variable){debug_linkage_name(&entry), .debug = debug,
                                  .entry = dwarf_dieoffset(&entry)};
    return true;
}

const struct data_type *debug_find_type(struct debug *debug, const char *name,
                                        const struct debug_context *context)
{
    int tag = 0;
    for (size_t i = 0; !tag && i < COUNT_OF(type_words); i++) {
        size_t length = strlen(type_words[i].word);
        if (length && strncmp(name, type_words[i].word, length) == 0) {
            tag = type_words[i].tag;
            name += length;
        }
    }
    Dwarf_Die entry;
    return find(debug, name, tag, context, &entry) ? debug_type(debug, &entry) : NULL;
}

bool debug_find_definition(struct debug *debug, Dwarf_Die *declaration, Dwarf_Die *definition)
{
    const char *name = dwarf_diename(declaration);
    for (const struct global *global = name ? globals_like(debug, name) : NULL; global;
         global = global->next)
        if (global->entry == dwarf_dieoffset(declaration))
            name = global->name;
    return name &&
           find(debug, name, dwarf_tag(declaration), &(struct debug_context){0}, definition) &&
           !dwarf_hasattr(definition, DW_AT_declaration);
}
