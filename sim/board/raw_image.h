/* A raw image has no header, so any file would start to run. This knows the usual wrong ones. */
#pragma once

#include "sim/machine.h"

/* `bytes` is the file's start. Fails for one that cannot be code, and says what it is. */
bool raw_image_check(const char *path, const uint8_t *bytes, size_t size, struct error *error);
/* Whether it is code in the other byte order. */
bool raw_image_looks_swapped(const uint8_t *bytes, size_t size, bool big_endian);
