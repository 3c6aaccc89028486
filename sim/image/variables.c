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
             (dwarf_hasattr(&entry, DW_AT_declaration) ||
              dwarf_hasattr_integrate(&entry, DW_AT_external)))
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

static bool returns_to(Dwarf_Die *site, guest_addr return_address)
{
    Dwarf_Attribute found;
    Dwarf_Addr address;
    int tag = dwarf_tag(site);
    return (tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site) &&
           dwarf_formaddr(either(site, DW_AT_call_return_pc, DW_AT_low_pc, &found), &address) ==
               0 &&
           address == return_address;
}

/* After a tail call, the procedure that runs is not the one that was given the arguments. */
static bool leads_to(const struct evaluation *evaluation, Dwarf_Die *site,
                     const struct procedure *callee, guest_addr bias)
{
    Dwarf_Attribute found;
    Dwarf_Die origin;
    guest_addr target;
    if (dwarf_formref_die(either(site, DW_AT_call_origin, DW_AT_abstract_origin, &found), &origin))
        return debug_linkage_name(&origin) &&
               strcmp(callee->linkage_name, debug_linkage_name(&origin)) == 0;
    return debug_evaluate_number(
               evaluation, either(site, DW_AT_call_target, DW_AT_GNU_call_site_target, &found),
               &target) &&
           procedure_is_entered_at(callee, target - bias);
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

static bool find_call(struct debug *debug, guest_addr inside, guest_addr end, Dwarf_Die *call,
                      Dwarf_Off *function)
{
    size_t count;
    const Dwarf_Off *scopes = debug_scopes_at(debug, inside, &count);
    Dwarf_Die scope;
    for (size_t i = 0; i < count && dwarf_offdie(debug->dwarf, scopes[i], &scope); i++) {
        EACH_CHILD (site, &scope) {
            if (returns_to(&site, end)) {
                *call = site;
                *function = scopes[count - 1];
                return true;
            }
        }
    }
    return false;
}

/* GCC may take a call to end before its delay slot. */
bool debug_passed_value(struct debug *debug, struct activation *caller,
                        const struct procedure *callee, guest_addr bias, unsigned number,
                        uint64_t *value)
{
    struct evaluation evaluation = {debug, .activation = caller};
    guest_addr last = caller->address, earlier = last - INSN_BYTES;
    Dwarf_Die site;
    return (find_call(debug, last, last + 1, &site, &evaluation.function) ||
            find_call(debug, earlier, earlier + 1, &site, &evaluation.function)) &&
           leads_to(&evaluation, &site, callee, bias) &&
           read_parameter(&evaluation, &site, number, value);
}
