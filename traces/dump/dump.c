/* Regenerates a window of a trace, and hands it to a format's writer. */
#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "sim/base/meter.h"
#include "traces/dump/formats.h"

void dump_flush(struct dump *dump)
{
    if (!dump->failure && fwrite(dump->output, 1, dump->used, dump->out) != dump->used)
        dump->failure = errno;
    dump->used = 0;
}

static void write_totals(struct dump *dump)
{
    dump->used = (size_t)snprintf(dump->output, OUTPUT_BYTES,
                                  "%" PRIu64 " instructions, %" PRIu64 " data references\n",
                                  dump->insns, dump->references);
}

static const struct dump_format dump_none = {"none", .finish = write_totals};

const struct dump_format *dump_format_at(size_t index)
{
    static const struct dump_format *const formats[] = {
        &dump_text,     &dump_lackey, &dump_din,  &dump_champsim,
        &dump_simpoint, &dump_chrome, &dump_none,
    };
    return index < COUNT_OF(formats) ? formats[index] : NULL;
}

static void take_batch(struct dump *dump, const struct batch *batch)
{
    const struct dump_format *format = dump->options->format;
    if (!window_selects(&dump->options->window, batch)) {
        if (format->skip)
            format->skip(dump, batch);
        return;
    }
    dump->insns += batch->insn_count;
    dump->references += batch->address_count - batch->failed_stores;
    if (format->write)
        format->write(dump, dump->options->physical ? lens_apply(&dump->lens, batch) : batch);
}

static bool write_stream(struct dump *dump, struct regenerator *regenerator, struct error *error)
{
    const struct dump_format *format = dump->options->format;
    if (format->write && isatty(fileno(dump->out))) /* its own lines show that it goes on */
        meter_stop(dump->trace->meter);
    if (format->start && !format->start(dump, error))
        return false;
    for (struct batch batch; !dump->failure && regenerator_next(regenerator, &batch);)
        take_batch(dump, &batch);
    meter_stop(dump->trace->meter);
    bool good = regenerator_check(regenerator, error) &&
                (dump->insns || window_check_empty(&dump->options->window, dump->trace, error));
    if (good && format->finish)
        format->finish(dump);
    dump_flush(dump);
    if (!dump->failure && fflush(dump->out) != 0)
        dump->failure = errno;
    if (dump->failure == EPIPE)
        clearerr(dump->out);
    else if (dump->failure)
        return error_set(error, "cannot write the dump: %s", strerror(dump->failure));
    return good;
}

static bool check_options(const struct trace *trace, const struct dump_options *options, FILE *out,
                          struct error *error)
{
    if (options->physical && !isa_is_system(trace->isa))
        return error_set(
            error, "%s is of a program, which has no physical addresses; leave out --physical",
            trace->container->path);
    if (options->physical && !options->format->has_addresses)
        return error_set(error, "--physical does nothing here; add --format lackey, din or "
                                "champsim, or leave it out, as text has both kinds of address");
    if (options->interval && options->format != &dump_simpoint)
        return error_set(error, "--interval does nothing here; add --format simpoint");
    if (options->shortest && options->format != &dump_chrome)
        return error_set(error, "--shortest does nothing here; add --format chrome");
    if (options->format->binary && isatty(fileno(out)))
        return error_set(error, "%s is a binary format, and this is a terminal; add -o FILE",
                         options->format->name);
    return true;
}

bool dump_trace(const struct trace *trace, const struct dump_options *options, FILE *out,
                struct error *error)
{
    if (!check_options(trace, options, out, error))
        return false;
    struct regenerator *regenerator = window_create_regenerator(&options->window, trace, error);
    if (!regenerator)
        return false;
    struct dump *dump = NEW(struct dump);
    dump->trace = trace;
    dump->options = options;
    dump->out = out;
    dump->lens.kind = LENS_PHYSICAL;
    bool good = write_stream(dump, regenerator, error);
    if (options->format->clear)
        options->format->clear(dump->state);
    lens_clear(&dump->lens);
    free(dump->state);
    free(dump);
    regenerator_destroy(regenerator);
    return good;
}
