/* Reads the attributes of DWARF's entries. */
#include "sim/image/dwarf.h"

/* A damaged entry may name an earlier one as its sibling. */
bool debug_next_sibling(Dwarf_Die *entry)
{
    const char *before = entry->addr;
    return dwarf_siblingof(entry, entry) == 0 && (const char *)entry->addr > before;
}

bool debug_number(Dwarf_Die *entry, unsigned attribute, uint64_t *number)
{
    Dwarf_Attribute found;
    if (!dwarf_attr_integrate(entry, attribute, &found))
        return false;
    unsigned form = dwarf_whatform(&found);
    if (form == DW_FORM_sdata || form == DW_FORM_implicit_const)
        return dwarf_formsdata(&found, (Dwarf_Sword *)number) == 0;
    return dwarf_formudata(&found, number) == 0;
}

bool debug_reference(Dwarf_Die *entry, unsigned attribute, Dwarf_Die *target)
{
    Dwarf_Attribute found;
    return dwarf_formref_die(dwarf_attr_integrate(entry, attribute, &found), target);
}

const char *debug_linkage_name(Dwarf_Die *entry)
{
    static const unsigned attributes[] = {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name};
    const char *name = NULL;
    Dwarf_Attribute found;
    for (size_t i = 0; !name && i < COUNT_OF(attributes); i++)
        name = dwarf_formstring(dwarf_attr_integrate(entry, attributes[i], &found));
    return name;
}
