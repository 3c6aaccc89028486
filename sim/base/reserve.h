/* Large stretches of the host's address space. They cost no memory until they are used, but they
 * count against `ulimit -v`. */
#pragma once

#include <stdint.h>
#include <sys/mman.h>

#include "sim/base/error.h"

/* Zeros, for munmap to free. `sharing` is MAP_PRIVATE or MAP_SHARED, and `hint` may be NULL. If the
 * host refuses, the result is NULL and the error, of kind ERROR_NO_ROOM, names the `purpose`. */
uint8_t *reserve_pages(void *hint, uint64_t size, int protection, int sharing, const char *purpose,
                       struct error *error);
/* Reports such a refusal, whose cause is in errno. Returns false. */
bool reserve_report(uint64_t size, const char *purpose, struct error *error);
