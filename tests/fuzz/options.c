/* Whole command lines, with a word on each line of the input, and small files for them to name.
 * Each word is also read as a count and as a size. */
#include <string.h>

#include "shell/number.h"
#include "tests/fuzz/support/fuzz.h"
#include "tests/fuzz/support/scene.h"

enum { PATIENCE = 2000 };

/* Without a port to wait on, and without running on for long. */
static void run_tamely(const char *const *words)
{
    const struct subcommand *named = *words ? subcommand_find(*words) : NULL;
    const struct subcommand *command = named ? named : subcommand_of(SCOPE_SHELL);
    struct options options;
    bool is_tame =
        !options_parse(&options, command->scope, words + !!named, &(struct error){0}) ||
        (!options.serves_gdb && (!(command->scope & SCOPE_PROGRAM) ||
                                 options.max_events <= strtoull(SCENE_MOST_EVENTS, NULL, 0)));
    options_clear(&options);
    if (is_tame)
        subcommand_dispatch(words);
}

void fuzz_one(const uint8_t *data, size_t size)
{
    static const char *const files[] = {"mipsel", "firmware", "trace", "profile"};
    for (size_t i = 0; i < COUNT_OF(files); i++)
        scene_bring(files[i]);
    char *text = memcpy(alloc_zeroed(size + 1, 1), data, size);
    ARRAY(const char *) words = {0};
    for (char *rest = size ? text : NULL, *word; (word = strsep(&rest, "\n"));) {
        ARRAY_PUSH(words, word);
        number_parse_count(word, &(uint64_t){0}, &(struct error){0});
        number_parse_size(word, &(uint64_t){0}, &(struct error){0});
    }
    ARRAY_PUSH(words, NULL);
    fuzz_keep_pressing_ctrl_c(PATIENCE);
    run_tamely(words.items);
    ARRAY_CLEAR(words);
    free(text);
}
