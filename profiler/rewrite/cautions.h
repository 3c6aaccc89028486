/* Warns of what rewriting cannot be sure to keep working. */
#pragma once

#include "profiler/rewrite/rewrite.h"
#include "profiler/rewrite/survey.h"

/* Adds to the result's `cautions`. The old text must not have been patched yet. */
void cautions_find(const struct survey *survey, struct rewritten *result);
