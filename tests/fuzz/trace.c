/* A trace, through every command that reads one. */
#include "traces/trace.h"
#include "tests/fuzz/support/fuzz.h"
#include "tests/fuzz/support/pieces.h"
#include "traces/dump.h"

#define SOME_EVENTS "2000"
enum { WHOLE_EVENTS_MOST = 200000 };

/* A trace that says that it is long may rightly take long. */
static bool is_short(void)
{
    struct error error;
    struct container *container = container_create("in", &error);
    struct trace *trace = container ? trace_create(container, &error) : NULL;
    bool result = trace && trace->complete &&
                  trace->last.of[EVENT_INSTRUCTIONS] - trace->first.of[EVENT_INSTRUCTIONS] <=
                      WHOLE_EVENTS_MOST;
    trace_destroy(trace);
    container_destroy(container);
    return result;
}

/* Every command costs about as much as the next, so an input's size picks among those that differ
 * only in the end. */
static void regenerate(size_t turn)
{
    size_t count = 0;
    while (dump_format_at(count))
        count++;
    assert(count);
    const char *format = dump_format_at(turn % count)->name;
    if (FUZZ_QSIM("dump", "in", "--count", SOME_EVENTS, "--format", format) != 0)
        return;
    if (turn / count % 2)
        FUZZ_QSIM("dump", "in", "--from", "50", "--count", "50", "--cpu", "0");
    else
        FUZZ_QSIM("cache", "in", "--count", SOME_EVENTS, "--l1d", "1K:2:32", "--predictor",
                  "gshare:1K", "--lines", "--profile", "misses");
}

void fuzz_one(const uint8_t *data, size_t size)
{
    static const char *const engines[] = {"jit", "interp", "jit", "interp", "unicorn"};
    const char *engine = engines[size % COUNT_OF(engines)];
    pieces_write_container("in", CONTAINER_TRACE, data, size);
    if (FUZZ_QSIM("info", "in") != 0)
        return;
    regenerate(size);
    FUZZ_QSIM("replay", "in", "--engine", engine, "--max-events", SOME_EVENTS, "--batch", "-ex",
              "stepi 20", "-ex", "backtrace", "-ex", "info locals", "-ex", "continue");
    if (!is_short())
        return;
    FUZZ_QSIM("report", "in");
    FUZZ_QSIM("verify", "in", "--engine", "jit");
}
