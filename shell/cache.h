/* `qsim cache`: reads the shapes of units from the command line, and runs the model. */
#pragma once

#include "shell/options.h"

/* Adds a unit to the options' model. The error says what is wrong with `text`. */
bool cache_add_unit(struct options *options, enum unit_role role, const char *text,
                    struct error *error);

/* The values of --format, and then NULL. */
const char *cache_format_choice(size_t index);

int cache_main(const struct options *options);
