#include "shell/repl/parts.h"

#include "sim/base/text.h"
#include "sim/mmu.h"
#include <inttypes.h>

enum { MEMBERS_MAX = 1 << 16, NESTING_MAX = 64 }; /* that one search looks at */

/* Where a number lies among some bytes. Bits are counted in the guest's byte order. */
struct field {
    unsigned first, count;
    bool big_endian;
};

static struct field field_of(const struct value *value, bool big_endian)
{
    return (struct field){value->first_bit,
                          value->bit_count ? value->bit_count : type_size(value->type) * BYTE_BITS,
                          big_endian};
}

static unsigned field_bytes(struct field field)
{
    return DIVIDE_UP(field.first + field.count, BYTE_BITS);
}

/* The byte that has the number's bit of this weight, and which bit it is there. */
static unsigned place_bit(struct field field, unsigned weight, unsigned *shift)
{
    unsigned position = field.first + (field.big_endian ? field.count - 1 - weight : weight);
    *shift = field.big_endian ? BYTE_BITS - 1 - position % BYTE_BITS : position % BYTE_BITS;
    return position / BYTE_BITS;
}

static void take_bits(struct value *value, const uint8_t *bytes, struct field field)
{
    uint64_t bits = 0, top = 0;
    for (unsigned weight = 0, shift; weight < field.count; weight++) {
        unsigned index = place_bit(field, weight, &shift);
        top = (uint64_t)(bytes[index] >> shift & 1) << weight;
        bits |= top;
    }
    value->bits =
        value_of_bits(value->type, type_is(value->type, TYPE_SIGNED) ? bits | -top : bits).bits;
    value->unread = false;
}

struct value parts_at(const struct value *whole, struct type type, uint64_t first_bit,
                      unsigned bit_count, bool big_endian)
{
    uint64_t offset = first_bit / BYTE_BITS;
    struct value part =
        whole->bytes ? (struct value){.type = type} : value_in_memory(type, whole->where + offset);
    part.first_bit = first_bit % BYTE_BITS;
    part.bit_count = bit_count;
    part.missing = whole->missing;
    if (!whole->bytes || whole->missing)
        return part;

    struct field field = field_of(&part, big_endian);
    bool is_whole = type_is(type, TYPE_COMPOSITE);
    size_t size = is_whole ? type_size(type) : field_bytes(field), room = type_size(whole->type);
    if (offset > room || size > room - offset) {
        part.missing = true;
    } else if (is_whole) {
        part.bytes = whole->bytes + offset;
        part.known = whole->known + offset;
    } else {
        part.missing = memchr(whole->known + offset, false, size);
        take_bits(&part, whole->bytes + offset, field);
    }
    return part;
}

struct value parts_member(const struct value *whole, const struct data_member *member,
                          bool big_endian)
{
    return parts_at(whole, type_described(member->type), member->first_bit, member->bit_count,
                    big_endian);
}

static bool search(const struct value *whole, const char *name, bool big_endian, unsigned depth,
                   unsigned *budget, struct value *found)
{
    if (!type_has_kind(whole->type, DATA_STRUCT) || depth > NESTING_MAX)
        return false;
    size_t count;
    const struct data_member *members = data_type_members(whole->type.described, &count);
    for (size_t i = 0; i < count && *budget; i++, --*budget) {
        if (members[i].name && strcmp(members[i].name, name) == 0) {
            *found = parts_member(whole, &members[i], big_endian);
            return true;
        }
    }
    for (size_t i = 0; i < count && *budget; i++) {
        struct value inner = parts_member(whole, &members[i], big_endian);
        if (!members[i].name && search(&inner, name, big_endian, depth + 1, budget, found))
            return true;
    }
    return false;
}

bool parts_find_member(const struct value *whole, const char *name, bool big_endian,
                       struct value *member)
{
    return search(whole, name, big_endian, 0, &(unsigned){MEMBERS_MAX}, member);
}

const char *parts_suggest_member(const struct data_type *type, const char *name)
{
    struct suggestion suggestion = {.typed = name};
    size_t count;
    const struct data_member *members = data_type_members(type, &count);
    for (size_t i = 0; i < count; i++)
        if (members[i].name)
            text_suggest(&suggestion, members[i].name);
    return suggestion.best;
}

struct value parts_element(const struct value *array, uint64_t index, bool big_endian)
{
    const struct data_type *element = data_type_plain(array->type.described)->target;
    return parts_at(array, type_described(element), index * element->size * BYTE_BITS, 0,
                    big_endian);
}

static bool fail_unmapped(const struct value *value, struct error *error)
{
    return error_set(error,
                     "cannot access memory at 0x%" PRIx64 "; `info maps` shows what is there",
                     value->where);
}

bool parts_load(struct view view, struct value *value, struct error *error)
{
    if (!value->unread || value->missing)
        return true;
    if (type_is(value->type, TYPE_COMPOSITE))
        return mmu_flags_at(view_memory(view), value->where) || fail_unmapped(value, error);
    struct field field = field_of(value, view_isa(view)->big_endian);
    uint8_t bytes[SIZE_LONG_LONG + 1];
    if (!mmu_peek(view_memory(view), value->where, bytes, field_bytes(field)))
        return fail_unmapped(value, error);
    take_bits(value, bytes, field);
    return true;
}

bool parts_store(struct view view, struct value *value, struct error *error)
{
    struct field field = field_of(value, view_isa(view)->big_endian);
    uint8_t bytes[SIZE_LONG_LONG + 1];
    if (!mmu_peek(view_memory(view), value->where, bytes, field_bytes(field)))
        return fail_unmapped(value, error);
    for (unsigned weight = 0, shift; weight < field.count; weight++) {
        uint8_t *byte = &bytes[place_bit(field, weight, &shift)];
        *byte = (uint8_t)((*byte & ~(1U << shift)) | (value->bits >> weight & 1) << shift);
    }
    take_bits(value, bytes, field);
    return mmu_poke(view_memory(view), value->where, bytes, field_bytes(field)) ||
           fail_unmapped(value, error);
}

const uint8_t *parts_bytes(struct view view, const struct value *value)
{
    return value->bytes || value->missing
               ? value->bytes
               : mmu_view(view_memory(view), value->where, type_size(value->type));
}
