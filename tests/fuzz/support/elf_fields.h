/* Mutates an ELF file where it matters. Most bytes are padding, and a change of length would move
 * all that the headers point to. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Changes a few of the headers' fields, or of one section's bytes. False if it is no ELF file. */
bool elf_fields_mutate(uint8_t *data, size_t size, uint64_t seed);
