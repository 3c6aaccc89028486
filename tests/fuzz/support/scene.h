/* Small guests for the targets that need something to run. seeds/scenes.py builds them. */
#pragma once

#include "shell/repl/state.h"

/* So many instructions are enough for each of them. */
#define SCENE_MOST_EVENTS "3000"

/* Copies one of those files into the scratch folder, under the same name. */
void scene_bring(const char *name);

/* Opens the shell on the guest that `choice` stands for, whatever its value. Since a command may
 * print for ever, the shell is told after a while that its reader has gone. */
struct repl *scene_create(uint8_t choice);
void scene_destroy(struct repl *repl);

/* For an input of one byte and then lines. Half the time it adds whole lines of the seeds, since
 * commands in an odd order go wrong more often than misspelt ones. */
size_t scene_mutate_script(uint8_t *data, size_t size, size_t most, uint64_t seed);

/* Asserts that what a trace keeps of an image can be read again. */
void scene_check_encoding(struct image *image);
