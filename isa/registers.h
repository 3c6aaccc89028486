/* Short forms for the rows of an ISA's table of registers. */
#pragma once

#include "isa/isa.h"

/* clang-format off */
#define GENERAL(name) {name, REGISTER_INTEGER, NULL}
#define FLOAT(number) {"f" #number, REGISTER_FLOAT, NULL}
/* clang-format on */
