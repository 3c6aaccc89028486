/* The shell's commands and expressions. The first byte chooses a guest, and the rest is a file of
 * commands. Each line is also completed, as by Tab. */
#include "shell/repl/command.h"
#include "shell/repl/complete.h"
#include "sim/base/lines.h"
#include "tests/fuzz/support/fuzz.h"
#include "tests/fuzz/support/scene.h"

void fuzz_one(const uint8_t *data, size_t size)
{
    if (size < 2)
        return;
    struct repl *repl = scene_create(data[0]);
    struct line_reader *reader = NEW(struct line_reader);
    reader->file = fmemopen((void *)(data + 1), size - 1, "r");
    while (!repl->quitting && line_read(reader)) {
        struct completions completions = complete_line(repl, reader->text);
        completions_clear(&completions);
        command_execute(repl, reader->text, "");
    }
    fclose(reader->file);
    free(reader);
    scene_destroy(repl);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
{
    return scene_mutate_script(data, size, most, seed);
}
