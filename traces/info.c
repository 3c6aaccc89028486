#include "traces/info.h"

#include <string.h>

#include "profiler/report/report.h"
#include "sim/base/text.h"
#include "sim/inputs.h"
#include "sim/linux/saved/saved.h"
#include "sim/snapshot.h"
#include "traces/regenerate/stretch.h"
#include "traces/saved.h"

static const struct {
    const char *name;
    uint32_t types[3]; /* the later ones may be 0 */
} parts[] = {
    {"addresses", {CHUNK_ADDRESSES}},
    {"code", {CHUNK_CODE}},
    {"images", {CHUNK_TRACE_IMAGE, CHUNK_TRACE_DEBUG}},
    {"snapshot", {CHUNK_MEMORY, CHUNK_PROCESSOR, CHUNK_BOARD}},
    {"inputs", {CHUNK_INPUTS}},
    {"kernel", {CHUNK_LINUX, CHUNK_HOST_FILE}},
};

static FILE *label(FILE *out, const char *name)
{
    fprintf(out, "%-*s", REPORT_LABEL_WIDTH, name);
    return out;
}

static void write_text(FILE *out, const char *name, const char *text)
{
    text_print(label(out, name), text);
    fputc('\n', out);
}

static void write_end(const struct trace *trace, FILE *out)
{
    const struct stop *stop = &trace->stop;
    label(out, "end");
    if (!trace->complete)
        fputs("unknown: the file is incomplete", out);
    else if (stop->reason == STOP_EXITED)
        fprintf(out, "exited with status %d", stop->status);
    else if (stop->reason == STOP_FAULT || stop->reason == STOP_KILLED)
        fprintf(out, "signal %d (%s)", stop->signal, strsignal(stop->signal));
    else
        fputs(stop->reason == STOP_REFUSED ? "could not go on" : "still running", out);
    if (stop->detail[0]) {
        fputs(": ", out);
        text_print(out, stop->detail);
    }
    fputc('\n', out);
}

static bool write_records(const struct trace *trace, FILE *out, struct error *error)
{
    const struct container *container = trace->container;
    struct stretch stretch = {0};
    struct record_counts total = {0};
    uint64_t stretches = 0;
    bool good = true;
    for (size_t i = 0; good && i < container->chunk_count; i++) {
        stretch.chunk = &container->chunks[i];
        if (stretch.chunk->type != CHUNK_ADDRESSES)
            continue;
        good = stretch_read_head(&stretch, trace, error);
        stretches++;
        total.witnesses += stretch.counts.witnesses;
        total.targets += stretch.counts.targets;
        total.values += stretch.counts.values;
    }
    stretch_clear(&stretch);
    if (good) {
        write_text(out, "stretches", text_count(stretches).text);
        write_text(out, "witnesses", text_count(total.witnesses).text);
        write_text(out, "targets", text_count(total.targets).text);
        write_text(out, "values", text_count(total.values).text);
    }
    return good;
}

static void write_size(FILE *out, const char *name, uint64_t bytes, uint64_t insns)
{
    fprintf(label(out, name), "%s bytes", text_count(bytes).text);
    if (insns)
        fprintf(out, ", %.4f bits per instruction", 8.0 * (double)bytes / (double)insns);
    fputc('\n', out);
}

static void write_sizes(const struct container *container, uint64_t insns, FILE *out)
{
    write_size(out, "size", container->file_size, insns);
    uint64_t other = container->file_size;
    for (size_t part = 0; part < COUNT_OF(parts); part++) {
        uint64_t bytes = 0;
        for (size_t i = 0; i < container->chunk_count; i++)
            for (size_t k = 0; k < COUNT_OF(parts->types); k++)
                if (container->chunks[i].type == parts[part].types[k])
                    bytes += container->chunks[i].stored_size;
        char name[REPORT_LABEL_WIDTH];
        snprintf(name, sizeof name, "  %s", parts[part].name);
        if (bytes)
            write_size(out, name, bytes, insns);
        other -= bytes;
    }
    write_size(out, "  other", other, insns);
}

/* Destroys the images. */
static void write_program(const struct trace *trace, struct image **images, FILE *out)
{
    write_text(out, "command", trace->command);
    write_text(out, "isa", trace->isa->name);
    for (size_t i = 1; i < trace->image_count; i++)
        write_text(out, "image", image_path(images[i]));
    trace_destroy_images(images);
}

bool info_write_trace(const struct trace *trace, FILE *out, struct error *error)
{
    static const char *const contents[] = {[TRACE_ADDRESSES] = "addresses",
                                           [TRACE_INPUTS] = "inputs",
                                           [TRACE_ALL] = "addresses and inputs"};
    struct image **images = trace_create_images(trace, error);
    if (!images)
        return false;
    write_text(out, "kind", "trace");
    write_text(out, "content", contents[trace->content]);
    write_program(trace, images, out);

    uint64_t first = trace->first.of[EVENT_INSTRUCTIONS], last = trace->last.of[EVENT_INSTRUCTIONS];
    fprintf(label(out, "events"), "%s to %s\n", text_count(first).text, text_count(last).text);
    for (enum event_kind kind = 0; kind < event_kinds_of(trace->isa); kind++)
        if (trace->complete || kind == EVENT_INSTRUCTIONS)
            write_text(out, event_name(kind),
                       text_count(trace->last.of[kind] - trace->first.of[kind]).text);
    write_end(trace, out);
    if (trace->content & TRACE_ADDRESSES && !write_records(trace, out, error))
        return false;
    write_sizes(trace->container, last - first, out);
    return true;
}

static void write_file(void *out, const char *text)
{
    write_text(out, "opens", text);
}

bool info_write_state(const struct trace *state, FILE *out, struct error *error)
{
    struct image **images = trace_create_images(state, error);
    if (!images)
        return false;
    write_text(out, "kind", "saved state");
    write_program(state, images, out);
    uint64_t event = state->first.of[EVENT_INSTRUCTIONS];
    write_text(out, "event", text_count(event).text);
    if (saved_log_end(state) > event)
        fprintf(label(out, "log"), "to event %s\n", text_count(saved_log_end(state)).text);
    write_text(out, "then", saved_has_kernel(state) ? "runs on" : "ends");
    if (!host_files_describe(state->container, write_file, out, error))
        return false;
    write_sizes(state->container, 0, out);
    return true;
}
