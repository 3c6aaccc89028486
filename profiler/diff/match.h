/* Gives the same names to what is the same in two builds. */
#pragma once

#include "profiler/diff/diff.h"

/* In the procedures and lines of both: a clone takes the name of its original, and an image whose
 * file was renamed takes its new name. */
void match_names(struct costs *const costs[SIDES]);
