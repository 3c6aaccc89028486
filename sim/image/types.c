/* Turns DWARF's types into `struct data_type`. Members are read when they are first asked for, so a
 * struct that points at itself makes no cycle of targets. */
#include <limits.h>
#include <string.h>

#include "sim/image/dwarf.h"

enum { MAX_DIMENSIONS = 16, MAX_FIELD_BITS = 64 };

struct type_node {
    struct data_type type;
    Dwarf_Die entry;
    unsigned depth; /* of the chain of targets */
    bool has_members;
    const struct data_member *members;
    size_t member_count;
};

static const struct {
    int tag;
    enum data_kind kind;
    const char *word;
} tags[] = {
    {DW_TAG_base_type, DATA_INTEGER, NULL},
    {DW_TAG_enumeration_type, DATA_ENUM, "enum"},
    {DW_TAG_structure_type, DATA_STRUCT, "struct"},
    {DW_TAG_class_type, DATA_STRUCT, "class"},
    {DW_TAG_union_type, DATA_STRUCT, "union"},
    {DW_TAG_pointer_type, DATA_POINTER, NULL},
    {DW_TAG_reference_type, DATA_REFERENCE, NULL},
    {DW_TAG_rvalue_reference_type, DATA_REFERENCE, NULL},
    {DW_TAG_array_type, DATA_ARRAY, NULL},
    {DW_TAG_subroutine_type, DATA_FUNCTION, NULL},
    {DW_TAG_typedef, DATA_TYPEDEF, NULL},
    {DW_TAG_const_type, DATA_QUALIFIED, "const"},
    {DW_TAG_volatile_type, DATA_QUALIFIED, "volatile"},
    {DW_TAG_restrict_type, DATA_QUALIFIED, "restrict"},
    {DW_TAG_atomic_type, DATA_QUALIFIED, "_Atomic"},
};

static struct type_node *node_of(const struct data_type *type)
{
    return CONTAINER_OF(type, struct type_node, type);
}

static const struct data_type *void_type(struct debug *debug);

static struct type_node *add_node(struct debug *debug, struct data_type type)
{
    struct type_node *node = debug_own(debug, NEW(struct type_node));
    if (type.target && node_of(type.target)->depth >= DEBUG_MAX_DEPTH)
        type.target = void_type(debug);
    node->type = type;
    node->type.debug = debug;
    node->depth = type.target ? node_of(type.target)->depth + 1 : 0;
    return node;
}

static const struct data_type *void_type(struct debug *debug)
{
    if (!map_get(&debug->types, 0, 0))
        map_put(&debug->types, 0, 0,
                &add_node(debug, (struct data_type){DATA_VOID, .name = "void"})->type);
    return map_get(&debug->types, 0, 0);
}

const struct data_type *data_type_plain(const struct data_type *type)
{
    while (type->kind == DATA_TYPEDEF || type->kind == DATA_QUALIFIED)
        type = type->target;
    return type;
}

static const struct data_type *array_of(const struct data_type *element, uint64_t count)
{
    struct debug *debug = element->debug;
    if (node_of(element)->depth >= DEBUG_MAX_DEPTH)
        return void_type(debug);
    count = element->size && count <= DATA_MAX_SIZE / element->size ? count : 0;
    struct data_type *array = map_get(&debug->arrays, (uintptr_t)element, count);
    if (!array) {
        struct data_type type = {DATA_ARRAY, NULL, count * element->size, count, .target = element};
        array = &add_node(debug, type)->type;
        map_put(&debug->arrays, (uintptr_t)element, count, array);
    }
    return array;
}

/* A bound that is computed at run time is an expression, or a variable. */
static bool read_bound(const struct evaluation *evaluation, Dwarf_Die *range, unsigned attribute,
                       uint64_t *bound)
{
    Dwarf_Attribute found;
    Dwarf_Die variable;
    struct activation *activation = evaluation->activation;
    if (debug_number(range, attribute, bound))
        return true;
    if (!activation || !dwarf_attr_integrate(range, attribute, &found))
        return false;
    if (!dwarf_formref_die(&found, &variable))
        return debug_evaluate_number(evaluation, &found, bound);
    unsigned size = evaluation->debug->isa->word_bytes;
    struct whereabouts where = {0};
    debug_evaluate(evaluation, dwarf_attr(&variable, DW_AT_location, &found), &where);
    const struct piece *piece = where.pieces;
    *bound = piece->number;
    return piece->kind == PIECE_NUMBER ||
           (piece->kind == PIECE_MEMORY &&
            activation->read_memory(activation, *bound, size, bound)) ||
           (piece->kind == PIECE_REGISTER &&
            activation->read_register(activation, (unsigned)*bound, size, bound));
}

static const struct data_type *read_array(const struct evaluation *evaluation, Dwarf_Die *entry,
                                          const struct data_type *type)
{
    uint64_t counts[MAX_DIMENSIONS];
    size_t dimensions = 0;
    EACH_CHILD (range, entry) {
        uint64_t bound = 0;
        if (dwarf_tag(&range) == DW_TAG_subrange_type && dimensions < MAX_DIMENSIONS)
            counts[dimensions++] = read_bound(evaluation, &range, DW_AT_count, &bound) ? bound
                                   : read_bound(evaluation, &range, DW_AT_upper_bound, &bound)
                                       ? bound + 1
                                       : 0;
    }
    while (dimensions)
        type = array_of(type, counts[--dimensions]);
    return type;
}

static void read_encoding(Dwarf_Die *entry, struct data_type *type)
{
    uint64_t encoding = 0;
    debug_number(entry, DW_AT_encoding, &encoding);
    type->is_signed = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
    if (type->kind == DATA_ENUM)
        type->is_signed |= data_type_plain(type->target)->is_signed;
    else if (encoding == DW_ATE_boolean)
        type->kind = DATA_BOOLEAN;
    else if (encoding == DW_ATE_float)
        type->kind = DATA_FLOAT;
    else if (encoding == DW_ATE_complex_float)
        type->kind = DATA_COMPLEX;
}

/* C++ names a struct without the word. */
static const char *tagged_name(struct debug *debug, Dwarf_Die *entry, const char *word)
{
    const char *name = dwarf_diename(entry);
    Dwarf_Die unit;
    int language = dwarf_srclang(dwarf_diecu(entry, &unit, NULL, NULL));
    if (name && (language == DW_LANG_C_plus_plus ||
                 (language >= DW_LANG_C_plus_plus_03 && language <= DW_LANG_C_plus_plus_11) ||
                 language == DW_LANG_C_plus_plus_14))
        return name;
    return debug_own(debug, alloc_printf("%s %s", word, name ? name : "{...}"));
}

static const struct data_type *read_type(const struct evaluation *evaluation, Dwarf_Die *entry,
                                         enum data_kind kind, const char *word)
{
    struct debug *debug = evaluation->debug;
    struct data_type type = {kind, .name = dwarf_diename(entry)};
    if (kind != DATA_INTEGER && kind != DATA_STRUCT)
        type.target = debug_type_of(evaluation, entry);
    if (kind == DATA_ARRAY)
        return read_array(evaluation, entry, type.target);
    if (!debug_number(entry, DW_AT_byte_size, &type.size) || type.size > DATA_MAX_SIZE)
        type.size = 0;
    if (kind == DATA_POINTER || kind == DATA_REFERENCE)
        type.size = debug->isa->word_bytes;
    if (kind == DATA_TYPEDEF || kind == DATA_QUALIFIED)
        type.size = node_of(type.target)->depth < DEBUG_MAX_DEPTH ? type.target->size : 0;
    if (kind == DATA_INTEGER || kind == DATA_ENUM)
        read_encoding(entry, &type);
    if (word)
        type.name = kind == DATA_QUALIFIED ? word : tagged_name(debug, entry, word);
    struct type_node *node = add_node(debug, type);
    node->entry = *entry;
    return &node->type;
}

static const struct data_type *type_at(const struct evaluation *evaluation, Dwarf_Die *entry)
{
    struct debug *debug = evaluation->debug;
    struct evaluation inner = {.debug = debug, .depth = evaluation->depth + 1};
    Dwarf_Die definition;
    int tag = dwarf_tag(entry);
    /* Its length may differ from one time to the next. */
    if (tag == DW_TAG_array_type && evaluation->activation)
        return read_array(evaluation, entry, debug_type_of(&inner, entry));
    const struct data_type *type = map_get(&debug->types, (uintptr_t)entry->addr, 0);
    if (type || inner.depth > DEBUG_MAX_DEPTH)
        return type ? type : void_type(debug);

    if (debug_reference(entry, DW_AT_signature, &definition) ||
        (dwarf_hasattr(entry, DW_AT_declaration) &&
         debug_find_definition(debug, entry, &definition)))
        type = type_at(&inner, &definition);
    for (size_t i = 0; !type && i < COUNT_OF(tags); i++)
        if (tags[i].tag == tag)
            type = read_type(&inner, entry, tags[i].kind, tags[i].word);
    type = type ? type : void_type(debug);
    map_put(&debug->types, (uintptr_t)entry->addr, 0, (void *)type);
    return type;
}

const struct data_type *debug_type(struct debug *debug, Dwarf_Die *entry)
{
    return type_at(&(struct evaluation){.debug = debug}, entry);
}

const struct data_type *debug_type_of(const struct evaluation *evaluation, Dwarf_Die *entry)
{
    Dwarf_Die type;
    return debug_reference(entry, DW_AT_type, &type) ? type_at(evaluation, &type)
                                                     : void_type(evaluation->debug);
}

/* False for a static member, and for a virtual base, whose place is known only at run time. */
static bool place_member(const struct data_type *holder, Dwarf_Die *entry,
                         struct data_member *member)
{
    uint64_t offset = 0, bits = 0, from_top = 0, size = member->type->size;
    Dwarf_Attribute location;
    Dwarf_Op *operations;
    size_t count;
    if (dwarf_attr(entry, DW_AT_data_member_location, &location) &&
        !debug_number(entry, DW_AT_data_member_location, &offset)) {
        if (dwarf_getlocation(&location, &operations, &count) != 0 || count != 1)
            return false;
        offset = operations->number;
    }
    member->first_bit = offset * CHAR_BIT;
    debug_number(entry, DW_AT_data_bit_offset, &member->first_bit);
    debug_number(entry, DW_AT_bit_size, &bits);
    /* Before DWARF 5, a bit field is placed from the top of a word. */
    if (debug_number(entry, DW_AT_bit_offset, &from_top)) {
        debug_number(entry, DW_AT_byte_size, &size);
        member->first_bit +=
            holder->debug->isa->big_endian ? from_top : size * CHAR_BIT - from_top - bits;
    }
    member->bit_count = (unsigned)bits;
    uint64_t room = holder->size * CHAR_BIT, needed = bits ? bits : member->type->size * CHAR_BIT;
    return !dwarf_hasattr(entry, DW_AT_declaration) && bits <= MAX_FIELD_BITS &&
           member->first_bit <= room && needed <= room - member->first_bit;
}

const struct data_member *data_type_members(const struct data_type *type, size_t *count)
{
    struct type_node *node = node_of(data_type_plain(type));
    if (!node->has_members && node->entry.addr) {
        ARRAY(struct data_member) members = {0};
        const struct evaluation evaluation = {.debug = type->debug};
        EACH_CHILD (entry, &node->entry) {
            int tag = dwarf_tag(&entry);
            bool is_placed = tag == DW_TAG_member || tag == DW_TAG_inheritance;
            if (!is_placed && tag != DW_TAG_enumerator && tag != DW_TAG_formal_parameter)
                continue;
            struct data_member member = {dwarf_diename(&entry), debug_type_of(&evaluation, &entry),
                                         .is_base = tag == DW_TAG_inheritance};
            debug_number(&entry, DW_AT_const_value, &member.constant);
            if (node->type.kind == DATA_STRUCT
                    ? is_placed && place_member(&node->type, &entry, &member)
                    : !is_placed)
                ARRAY_PUSH(members, member);
        }
        node->members = debug_own(type->debug, members.items);
        node->member_count = members.count;
    }
    node->has_members = true;
    *count = node->member_count;
    return node->members;
}
