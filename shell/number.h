/* Counts as people type them: 1000000, 1,000,000, 1_000_000, 1e6, 1M and 0xf4240 are the same.
 * The suffixes K, M, G and T are powers of 1000. A fraction is allowed if the count comes out
 * whole, as in 1.5M or 2.5e6. No floating point is used, so every count is exact. */
#pragma once

#include <stdint.h>

#include "sim/base/error.h"

/* All of `text` must be the count. The error quotes it and says what is wrong. */
bool number_parse_count(const char *text, uint64_t *count, struct error *error);
/* The same for a size, in which K, M, G and T are powers of 1024 and follow a whole number. */
bool number_parse_size(const char *text, uint64_t *size, struct error *error);
/* From 0 to `most`, with or without a `%`. */
bool number_parse_percent(const char *text, double most, double *percent);
