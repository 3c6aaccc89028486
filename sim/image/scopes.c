/* Finds the blocks and functions that hold an address, and their variables. Answers are kept, since
 * backtraces and conditions ask about the same few addresses again and again. */
#include <string.h>

#include "sim/image/dwarf.h"

/* The linker moves the code that it discards to address 0, or to 1 where 0 would end a list. */
enum { LAST_DISCARDED = 1 };
enum { MAX_LOCALS = 1 << 13 };

struct procedure_range {
    guest_addr start, end;
    Dwarf_Off entry;
};

typedef ARRAY(struct procedure_range) range_list;
typedef ARRAY(struct variable) variable_list;

struct scopes {
    Dwarf_Off entries[DEBUG_MAX_DEPTH]; /* these two are filled from the end */
    struct inlined_call calls[DEBUG_MAX_DEPTH];
    size_t count, call_count;
};

static bool holds(Dwarf_Die *entry, guest_addr address)
{
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(entry, at, &base, &start, &end)) > 0;)
        if (start > LAST_DISCARDED && address >= start && address < end)
            return true;
    return false;
}

bool debug_unit_at(struct debug *debug, guest_addr address, Dwarf_Die *unit)
{
    for (Dwarf_CU *at = NULL;
         debug->dwarf && dwarf_get_units(debug->dwarf, at, &at, NULL, NULL, unit, NULL) == 0;)
        if (unit->addr && holds(unit, address))
            return true;
    return false;
}

/* A procedure may be described inside a namespace, a class or another procedure. */
static void gather_procedures(Dwarf_Die *parent, unsigned depth, Dwarf_Off *last,
                              range_list *ranges)
{
    EACH_CHILD (entry, parent) {
        if (dwarf_dieoffset(&entry) <= *last)
            return;
        *last = dwarf_dieoffset(&entry);
        Dwarf_Addr base, start, end;
        if (dwarf_tag(&entry) == DW_TAG_subprogram)
            for (ptrdiff_t at = 0; (at = dwarf_ranges(&entry, at, &base, &start, &end)) > 0;)
                if (start > LAST_DISCARDED)
                    ARRAY_PUSH(*ranges, (struct procedure_range){start, end, *last});
        if (depth < DEBUG_MAX_DEPTH)
            gather_procedures(&entry, depth + 1, last, ranges);
    }
}

static bool find_procedure(struct debug *debug, guest_addr address, Dwarf_Die *procedure)
{
    Dwarf_Die unit;
    if (!debug_unit_at(debug, address, &unit))
        return false;
    range_list *ranges = map_get(&debug->procedures_of_unit, dwarf_dieoffset(&unit), 0);
    if (!ranges) {
        ranges = debug_own(debug, NEW(range_list));
        gather_procedures(&unit, 0, &(Dwarf_Off){0}, ranges);
        debug_own(debug, ranges->items);
        map_put(&debug->procedures_of_unit, dwarf_dieoffset(&unit), 0, ranges);
    }
    ARRAY_EACH (range, *ranges)
        if (address >= range->start && address < range->end)
            return dwarf_offdie(debug->dwarf, range->entry, procedure);
    return false;
}

static bool enter_scope(Dwarf_Die *scope, guest_addr address)
{
    EACH_CHILD (entry, scope) {
        int tag = dwarf_tag(&entry);
        if ((tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine) &&
            holds(&entry, address)) {
            *scope = entry;
            return true;
        }
    }
    return false;
}

static struct inlined_call read_call(struct debug *debug, Dwarf_Die *entry)
{
    const char *name = debug_linkage_name(entry);
    char *demangled = name ? symbol_demangle(name) : NULL;
    struct inlined_call call = {.name = demangled ? debug_own(debug, demangled)
                                        : name    ? name
                                                  : "??"};
    Dwarf_Die unit;
    Dwarf_Files *files;
    Dwarf_Attribute folder;
    uint64_t file, line;
    if (debug_number(entry, DW_AT_call_file, &file) &&
        debug_number(entry, DW_AT_call_line, &line) && dwarf_diecu(entry, &unit, NULL, NULL) &&
        dwarf_getsrcfiles(&unit, &files, NULL) == 0 &&
        (name = dwarf_filesrc(files, file, NULL, NULL))) {
        char *path =
            image_complete_path(dwarf_formstring(dwarf_attr(&unit, DW_AT_comp_dir, &folder)), name);
        call.call = (struct source_line){debug_own(debug, path), (unsigned)line};
    }
    return call;
}

static const struct scopes *scopes_at(struct debug *debug, guest_addr address)
{
    static const struct scopes none;
    struct scopes *scopes = map_get(&debug->scopes, address, 0);
    Dwarf_Die scope;
    if (scopes)
        return scopes;
    if (find_procedure(debug, address, &scope)) {
        scopes = debug_own(debug, NEW(struct scopes));
        do {
            scopes->entries[DEBUG_MAX_DEPTH - ++scopes->count] = dwarf_dieoffset(&scope);
            if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine)
                scopes->calls[DEBUG_MAX_DEPTH - ++scopes->call_count] = read_call(debug, &scope);
        } while (scopes->count < DEBUG_MAX_DEPTH && enter_scope(&scope, address));
    }
    map_put(&debug->scopes, address, 0, scopes ? scopes : (void *)&none);
    return scopes ? scopes : &none;
}

const Dwarf_Off *debug_scopes_at(struct debug *debug, guest_addr address, size_t *count)
{
    const struct scopes *scopes = scopes_at(debug, address);
    *count = scopes->count;
    return scopes->entries + DEBUG_MAX_DEPTH - *count;
}

const struct inlined_call *debug_inlined_at(struct debug *debug, guest_addr address, size_t *count)
{
    const struct scopes *scopes = scopes_at(debug, address);
    *count = scopes->call_count;
    return scopes->calls + DEBUG_MAX_DEPTH - *count;
}

/* Adds the scope's variables. Each replaces any of its name that the list has from `first` on, or
 * else `yields` to that. */
static void gather_variables(Dwarf_Die *scope, struct variable model, size_t first, bool yields,
                             variable_list *variables)
{
    EACH_CHILD (entry, scope) {
        int tag = dwarf_tag(&entry);
        model.name = dwarf_diename(&entry);
        model.is_argument = tag == DW_TAG_formal_parameter;
        model.entry = dwarf_dieoffset(&entry);
        if ((tag != DW_TAG_variable && !model.is_argument) || !model.name ||
            dwarf_hasattr_integrate(&entry, DW_AT_declaration) || variables->count == MAX_LOCALS)
            continue;
        size_t i = first;
        while (i < variables->count && strcmp(variables->items[i].name, model.name) != 0)
            i++;
        if (i == variables->count)
            ARRAY_PUSH(*variables, model);
        else if (!yields)
            variables->items[i] = model;
    }
}

/* A copy of a function leaves its statics, and some variables that it lost, to the original. It may
 * also list its arguments in another order. */
static void gather_scope(Dwarf_Die *scope, struct variable model, variable_list *variables)
{
    size_t first = variables->count;
    Dwarf_Die original;
    if (debug_reference(scope, DW_AT_abstract_origin, &original))
        gather_variables(&original, model, 0, true, variables);
    gather_variables(scope, model, first, false, variables);
}

const struct variable *debug_locals_at(struct debug *debug, guest_addr address, size_t level,
                                       size_t *count)
{
    variable_list *variables = map_get(&debug->locals, address, level);
    if (!variables) {
        variables = debug_own(debug, NEW(variable_list));
        map_put(&debug->locals, address, level, variables);
        size_t scope_count, reached = 0;
        const Dwarf_Off *scopes = debug_scopes_at(debug, address, &scope_count);
        Dwarf_Die scope;
        for (size_t i = 0; i < scope_count && dwarf_offdie(debug->dwarf, scopes[i], &scope); i++) {
            struct variable model = {.debug = debug, .function = scopes[scope_count - 1]};
            if (reached == level)
                gather_scope(&scope, model, variables);
            reached += dwarf_tag(&scope) == DW_TAG_inlined_subroutine;
        }
        debug_own(debug, variables->items);
    }
    *count = variables->count;
    return variables->items;
}
