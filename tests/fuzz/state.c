/* A saved state: restores it, runs a little, and saves it again. */
#include "tests/fuzz/support/fuzz.h"
#include "tests/fuzz/support/pieces.h"

enum { PATIENCE_MILLISECONDS = 200 };

void fuzz_one(const uint8_t *data, size_t size)
{
    pieces_write_container("state", CONTAINER_STATE, data, size);
    if (FUZZ_QSIM("info", "state") != 0)
        return;
    fuzz_write_file("in", data, size); /* the seeds have these open */
    fuzz_write_file("out", "", 0);
    fuzz_keep_pressing_ctrl_c(PATIENCE_MILLISECONDS);
    FUZZ_QSIM("--restore", "state", "--engine", size % 2 ? "jit" : "interp", "--batch", "-ex",
              "thread apply all backtrace", "-ex", "save again", "-ex", "tbreak at-event +5000",
              "-ex", "continue", "-ex", "info threads", "-ex", "info maps", "-ex", "profile top");
}
