/* The manual page, qsim(1), written from the same rows as --help and the shell's `help`. */
#pragma once

#include <stdio.h>

void manual_write(const char *version, const char *date, FILE *out);
