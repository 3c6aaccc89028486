/* Where a variable is in one activation, and what a call passed to the next. */
#include <string.h>

#include "sim/image/dwarf.h"

static bool locate_constant(Dwarf_Die *entry, struct whereabouts *whereabouts)
{
    struct piece piece = {PIECE_NUMBER, .size = whereabouts->type->size};
    Dwarf_Attribute attribute;
    Dwarf_Block block;
    if (!dwarf_attr_integrate(entry, DW_AT_const_value, &attribute))
        return false;
    if (dwarf_formblock(&attribute, &block) == 0)
        piece = (struct piece){PIECE_BYTES, .bytes = block.data, .size = block.length};
    else if ((piece.bytes = (const uint8_t *)dwarf_formstring(&attribute)))
        piece = (struct piece){PIECE_BYTES, 0, piece.bytes, strlen((const char *)piece.bytes) + 1};
    else if (!debug_number(entry, DW_AT_const_value, &piece.number))
        return false;
    whereabouts->pieces[whereabouts->count++] = piece;
    return true;
}

static bool locate_in_thread(const struct variable *variable, struct activation *activation,
                             struct whereabouts *whereabouts)
{
    struct reader in = reader_of(&variable->debug->thread_symbols);
    uint64_t offset = 0;
    bool found = false;
    while (!variable->function && !found && in.next < in.end && !in.failed) {
        char *name = reader_string(&in);
        offset = reader_number(&in);
        found = strcmp(name, variable->name) == 0;
        free(name);
    }
    guest_addr start;
    if (found && activation->find_thread_data(activation, &start))
        whereabouts->pieces[whereabouts->count++] =
            (struct piece){PIECE_MEMORY, start + offset, .size = whereabouts->type->size};
    return found;
}

void debug_locate(const struct variable *variable, struct activation *activation,
                  struct whereabouts *whereabouts)
{
    struct debug *debug = variable->debug;
    struct evaluation evaluation = {debug, activation, .function = variable->function};
    Dwarf_Die entry = {0}, owner;
    Dwarf_Attribute location;
    dwarf_offdie(debug->dwarf, variable->entry, &entry);
    Dwarf_Off enumeration = map_get_number(&debug->enums, variable->entry, 0);
    *whereabouts =
        (struct whereabouts){.type = enumeration && dwarf_offdie(debug->dwarf, enumeration, &owner)
                                         ? debug_type(debug, &owner)
                                         : debug_type_of(&evaluation, &entry)};
    if (dwarf_attr_integrate(&entry, DW_AT_location, &location))
        debug_evaluate(&evaluation, &location, whereabouts);
    else if (!locate_constant(&entry, whereabouts) &&
             !locate_in_thread(variable, activation, whereabouts) &&
             dwarf_hasattr(&entry, DW_AT_declaration))
        whereabouts->pieces[whereabouts->count++] =
            (struct piece){PIECE_ELSEWHERE, .size = whereabouts->type->size};

    uint64_t room = whereabouts->type->size;
    for (size_t i = 0; i < whereabouts->count; i++) {
        whereabouts->pieces[i].size = MIN(whereabouts->pieces[i].size, room);
        room -= whereabouts->pieces[i].size;
    }
}

/* DWARF 5 took these over from GNU's extension, under other numbers. */
static Dwarf_Attribute *either(Dwarf_Die *entry, unsigned standard, unsigned older,
                               Dwarf_Attribute *found)
{
    return dwarf_attr(entry, standard, found) ? found : dwarf_attr(entry, older, found);
}

/* After a tail call, the procedure that runs is not the one that was given the arguments. */
static bool is_call(Dwarf_Die *site, guest_addr return_address, const char *callee)
{
    Dwarf_Attribute found;
    Dwarf_Addr address;
    Dwarf_Die target;
    int tag = dwarf_tag(site);
    return (tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site) &&
           dwarf_formaddr(either(site, DW_AT_call_return_pc, DW_AT_low_pc, &found), &address) ==
               0 &&
           address == return_address &&
           dwarf_formref_die(either(site, DW_AT_call_origin, DW_AT_abstract_origin, &found),
                             &target) &&
           debug_linkage_name(&target) && strcmp(callee, debug_linkage_name(&target)) == 0;
}

static bool read_parameter(const struct evaluation *evaluation, Dwarf_Die *site, unsigned number,
                           uint64_t *value)
{
    EACH_CHILD (parameter, site) {
        Dwarf_Attribute found;
        Dwarf_Op *operations;
        size_t count;
        if (dwarf_attr(&parameter, DW_AT_location, &found) &&
            dwarf_getlocation(&found, &operations, &count) == 0 && count == 1 &&
            debug_register_named(operations) == (int)number)
            return debug_evaluate_number(
                evaluation, either(&parameter, DW_AT_call_value, DW_AT_GNU_call_site_value, &found),
                value);
    }
    return false;
}

bool debug_passed_value(struct debug *debug, struct activation *caller, guest_addr return_address,
                        const char *callee, unsigned number, uint64_t *value)
{
    size_t count;
    const Dwarf_Off *scopes = debug_scopes_at(debug, caller->address, &count);
    Dwarf_Die scope;
    for (size_t i = 0; i < count && dwarf_offdie(debug->dwarf, scopes[i], &scope); i++) {
        struct evaluation evaluation = {debug, caller, .function = scopes[count - 1]};
        EACH_CHILD (site, &scope)
            if (is_call(&site, return_address, callee))
                return read_parameter(&evaluation, &site, number, value);
    }
    return false;
}
