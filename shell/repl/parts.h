/* The members and elements of values, and the way of a number from and to memory. */
#pragma once

#include "shell/repl/value.h"
#include "shell/view.h"
#include "sim/debug.h"

/* The part of `whole` that starts at this bit. `bit_count` is 0 unless it is a bit field. */
struct value parts_at(const struct value *whole, struct type type, uint64_t first_bit,
                      unsigned bit_count, bool big_endian);
struct value parts_member(const struct value *whole, const struct data_member *member,
                          bool big_endian);
/* Also looks in base classes, and in members that have no name. */
bool parts_find_member(const struct value *whole, const char *name, bool big_endian,
                       struct value *member);
/* The member of a struct that a mistyped name most likely stands for, or NULL. */
const char *parts_suggest_member(const struct data_type *type, const char *name);
struct value parts_element(const struct value *array, uint64_t index, bool big_endian);

/* Fills in the bits of a number or pointer, if they are still unread. */
bool parts_load(struct view view, struct value *value, struct error *error);
/* Writes one that lives in memory, and leaves in it what its home then holds. */
bool parts_store(struct view view, struct value *value, struct error *error);
/* The bytes of a struct or an array; NULL if they cannot be read. */
const uint8_t *parts_bytes(struct view view, const struct value *value);
