/* pprof's profile.proto: a gzipped protocol buffer of samples, each a stack of locations with
 * values. A profile knows a procedure's cost by context and by line, but not by both. So its lines
 * are dealt out to its contexts in order, which keeps both of the sums exact. */
#include <zlib.h>

#include "profiler/export/export.h"
#include "sim/base/text.h"

/* The numbers of each message's fields. */
enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE,
    PROFILE_MAPPING,
    PROFILE_LOCATION,
    PROFILE_FUNCTION,
    PROFILE_STRING,
    PROFILE_COMMENT = 13,
    PROFILE_DEFAULT_TYPE,
};
enum { TYPE_NAME = 1, TYPE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUE };
enum { MAPPING_FILE = 5, MAPPING_HAS_FUNCTIONS = 7, MAPPING_HAS_FILES, MAPPING_HAS_LINES };
enum { LOCATION_MAPPING = 2, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_NAME = 2, FUNCTION_FILE = 4, FUNCTION_START_LINE };
enum { FIELD_ID = 1 }; /* of a mapping, a location and a function */

enum { WIRE_NUMBER = 0, WIRE_BYTES = 2, WIRE_TYPE_BITS = 3 };
enum { FLUSH_BYTES = 1 << 16, GZIP_WINDOW = MAX_WBITS + 16, GZIP_MEMORY_LEVEL = 8 };

/* How much of a procedure has been dealt out. */
struct deal {
    size_t insn;
    uint64_t used; /* of that instruction's cost */
    uint64_t calls;
};

struct writer {
    const struct profile *profile;
    enum event_kind event;
    FILE *out;
    z_stream gzip;
    struct buffer pending; /* fields of the profile that are not compressed yet */
    struct labels labels;
    /* Numbers: by a string; by a procedure and a file; by a function's number and a line. */
    struct map strings, functions, locations;
    struct deal *deals; /* in step with the procedures */
};

static void put_number(struct buffer *message, unsigned field, uint64_t number)
{
    buffer_put_number(message, field << WIRE_TYPE_BITS | WIRE_NUMBER);
    buffer_put_number(message, number);
}

/* Clears `part`. */
static void put_part(struct buffer *message, unsigned field, struct buffer *part)
{
    buffer_put_number(message, field << WIRE_TYPE_BITS | WIRE_BYTES);
    buffer_put_number(message, part->size);
    buffer_put(message, part->data, part->size);
    buffer_clear(part);
}

static void compress_pending(struct writer *writer, int flush)
{
    writer->gzip.next_in = writer->pending.data;
    writer->gzip.avail_in = (uInt)writer->pending.size;
    do {
        uint8_t packed[BUFSIZ];
        writer->gzip.next_out = packed;
        writer->gzip.avail_out = sizeof packed;
        deflate(&writer->gzip, flush);
        fwrite(packed, 1, sizeof packed - writer->gzip.avail_out, writer->out);
    } while (!writer->gzip.avail_out);
    writer->pending.size = 0;
}

/* `text` must stay where it is. */
static uint64_t string_number(struct writer *writer, const char *text)
{
    if (!map_get_number(&writer->strings, (uintptr_t)text, 0)) {
        char *harmless = text_harmless(text);
        buffer_put_number(&writer->pending, PROFILE_STRING << WIRE_TYPE_BITS | WIRE_BYTES);
        buffer_put_string(&writer->pending, harmless);
        free(harmless);
        map_put_number(&writer->strings, (uintptr_t)text, 0, writer->strings.count + 1);
    }
    return map_get_number(&writer->strings, (uintptr_t)text, 0) - 1;
}

/* With no system name, pprof leaves the name as it is. */
static uint64_t function_number(struct writer *writer, const struct profile_procedure *procedure,
                                const char *file)
{
    uint64_t number = map_get_number(&writer->functions, (uintptr_t)procedure, (uintptr_t)file);
    if (number)
        return number;
    number = writer->functions.count + 1;
    map_put_number(&writer->functions, (uintptr_t)procedure, (uintptr_t)file, number);
    struct buffer function = {0};
    put_number(&function, FIELD_ID, number);
    const char *name = procedure ? label_of(&writer->labels, procedure) : EXPORT_ELIDED;
    put_number(&function, FUNCTION_NAME, string_number(writer, name));
    if (file)
        put_number(&function, FUNCTION_FILE, string_number(writer, file));
    if (procedure && file && export_first_line(procedure)->file == file)
        put_number(&function, FUNCTION_START_LINE, export_first_line(procedure)->line);
    put_part(&writer->pending, PROFILE_FUNCTION, &function);
    return number;
}

static uint64_t mapping_number(const struct writer *writer, const struct profile_image *image)
{
    return (uint64_t)(image - writer->profile->images.items) + 1;
}

/* Of the instruction's line, or with none, of the procedure's first. With no procedure either, it
 * is EXPORT_ELIDED. */
static uint64_t location_number(struct writer *writer, const struct profile_procedure *procedure,
                                const struct profile_insn *insn)
{
    if (!insn && procedure && procedure->insns.count)
        insn = procedure->insns.items;
    uint64_t function = function_number(writer, procedure, insn ? insn->file : NULL);
    unsigned line_number = insn && insn->file ? insn->line : 0;
    uint64_t number = map_get_number(&writer->locations, function, line_number);
    if (number)
        return number;
    number = writer->locations.count + 1;
    map_put_number(&writer->locations, function, line_number, number);
    struct buffer location = {0}, line = {0};
    put_number(&location, FIELD_ID, number);
    if (procedure) {
        put_number(&location, LOCATION_MAPPING, mapping_number(writer, procedure->image));
        put_number(&location, LOCATION_ADDRESS, insn ? insn->address : procedure->start);
    }
    put_number(&line, LINE_FUNCTION, function);
    put_number(&line, LINE_NUMBER, line_number);
    put_part(&location, LOCATION_LINE, &line);
    put_part(&writer->pending, PROFILE_LOCATION, &location);
    return number;
}

/* `callers` are numbers of locations, innermost first. */
static void put_sample(struct writer *writer, uint64_t location, const struct buffer *callers,
                       uint64_t cost, uint64_t calls)
{
    if (!cost && !calls)
        return;
    struct buffer sample = {0}, stack = {0};
    buffer_put_number(&stack, location);
    if (callers->size)
        buffer_put(&stack, callers->data, callers->size);
    put_part(&sample, SAMPLE_LOCATIONS, &stack);
    put_number(&sample, SAMPLE_VALUE, cost);
    put_number(&sample, SAMPLE_VALUE, calls);
    put_part(&writer->pending, PROFILE_SAMPLE, &sample);
    if (writer->pending.size >= FLUSH_BYTES)
        compress_pending(writer, Z_NO_FLUSH);
}

/* Writes at most so much of what is left of a procedure. */
static void deal_out(struct writer *writer, const struct profile_procedure *procedure,
                     const struct buffer *callers, uint64_t cost, uint64_t calls)
{
    struct deal *deal = &writer->deals[procedure - writer->profile->procedures.items];
    calls = MIN(calls, procedure->calls - deal->calls);
    deal->calls += calls;
    uint64_t location = location_number(writer, procedure, NULL), gathered = 0;
    while (cost && deal->insn < procedure->insns.count) {
        const struct profile_insn *insn = &procedure->insns.items[deal->insn];
        uint64_t left = profile_insn_events(insn).of[writer->event] - deal->used;
        uint64_t taken = MIN(left, cost);
        uint64_t here = taken ? location_number(writer, procedure, insn) : location;
        if (here != location) {
            put_sample(writer, location, callers, gathered, calls);
            location = here;
            gathered = calls = 0;
        }
        gathered += taken;
        cost -= taken;
        deal->insn += taken == left;
        deal->used = taken == left ? 0 : deal->used + taken;
    }
    put_sample(writer, location, callers, gathered, calls);
}

/* From a caller and a callee to the location of the calls, if they all have the same. */
static struct map locate_calls(struct writer *writer)
{
    struct map calls = {0};
    call_sites sites = export_call_sites(writer->profile);
    ARRAY_EACH (site, sites) {
        const struct profile_procedure *caller = site->arc->caller, *callee = site->arc->callee;
        uint64_t location = location_number(writer, caller, site->insn);
        uint64_t other = map_get_number(&calls, (uintptr_t)caller, (uintptr_t)callee);
        map_put_number(&calls, (uintptr_t)caller, (uintptr_t)callee,
                       other && other != location ? location_number(writer, caller, NULL)
                                                  : location);
    }
    ARRAY_CLEAR(sites);
    return calls;
}

static void put_contexts(struct writer *writer)
{
    struct map calls = locate_calls(writer);
    struct buffer callers = {0};
    ARRAY_EACH (context, writer->profile->contexts) {
        callers.size = 0;
        for (const struct profile_context *at = context; at->parent; at = at->parent) {
            const struct profile_procedure *caller = at->parent->procedure;
            uint64_t site = map_get_number(&calls, (uintptr_t)caller, (uintptr_t)at->procedure);
            buffer_put_number(&callers, site ? site : location_number(writer, caller, NULL));
        }
        deal_out(writer, context->procedure, &callers, context->self, context->calls);
    }
    buffer_clear(&callers);
    map_clear(&calls);
}

static void put_samples(struct writer *writer, bool has_contexts)
{
    struct buffer callers = {0};
    if (has_contexts) {
        put_contexts(writer);
        buffer_put_number(&callers, location_number(writer, NULL, NULL));
    }
    ARRAY_EACH (procedure, writer->profile->procedures)
        deal_out(writer, procedure, &callers, UINT64_MAX, UINT64_MAX);
    buffer_clear(&callers);
}

static void put_type(struct writer *writer, const char *name)
{
    struct buffer type = {0};
    put_number(&type, TYPE_NAME, string_number(writer, name));
    put_number(&type, TYPE_UNIT, string_number(writer, "count"));
    put_part(&writer->pending, PROFILE_SAMPLE_TYPE, &type);
}

/* Its flags tell pprof that it need not look for the file. */
static void put_mapping(struct writer *writer, const struct profile_image *image)
{
    struct buffer mapping = {0};
    put_number(&mapping, FIELD_ID, mapping_number(writer, image));
    put_number(&mapping, MAPPING_FILE, string_number(writer, image->path));
    for (unsigned flag = MAPPING_HAS_FUNCTIONS; flag <= MAPPING_HAS_LINES; flag++)
        put_number(&mapping, flag, true);
    put_part(&writer->pending, PROFILE_MAPPING, &mapping);
}

static void put_header(struct writer *writer, const char *lacks)
{
    const struct profile *profile = writer->profile;
    const char *cost = event_name(writer->event), *calls = "entries";
    string_number(writer, ""); /* which has to be the first */
    put_type(writer, cost);
    put_type(writer, calls);
    put_number(&writer->pending, PROFILE_DEFAULT_TYPE,
               string_number(writer, profile->lacks & LACKS_INSTRUCTIONS ? calls : cost));
    put_number(&writer->pending, PROFILE_COMMENT, string_number(writer, profile->command));
    if (lacks)
        put_number(&writer->pending, PROFILE_COMMENT, string_number(writer, lacks));

    const struct profile_image *program = export_program(profile);
    if (program)
        put_mapping(writer, program);
    ARRAY_EACH (image, profile->images)
        if (image != program)
            put_mapping(writer, image);
}

void export_pprof(const struct profile *profile, const struct report_options *options, FILE *out)
{
    struct writer writer = {profile, options->event, out, .labels = labels_create(profile),
                            .deals = alloc_zeroed(profile->procedures.count, sizeof(struct deal))};
    int status = deflateInit2(&writer.gzip, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW,
                              GZIP_MEMORY_LEVEL, Z_DEFAULT_STRATEGY);
    assert(status == Z_OK);
    char *lacks = profile_describe_lacks(profile);
    char *comment = lacks ? alloc_printf("This profile lacks %s", lacks) : NULL;
    put_header(&writer, comment);
    put_samples(&writer, export_has_contexts(profile, options));
    compress_pending(&writer, Z_FINISH);

    deflateEnd(&writer.gzip);
    free(comment);
    free(lacks);
    free(writer.deals);
    map_clear(&writer.strings);
    map_clear(&writer.functions);
    map_clear(&writer.locations);
    buffer_clear(&writer.pending);
    labels_destroy(&writer.labels);
}
