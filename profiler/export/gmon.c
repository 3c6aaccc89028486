/* GNU gprof's gmon.out, as in <sys/gmon_out.h>, in the guest's word size and byte order. It is of
 * one image. A histogram's bin has 16 bits and an arc's count 32, but gprof adds up the records of
 * the same addresses, so a larger count is written as several. */
#include "profiler/export/export.h"
#include "sim/base/text.h"

enum { TAG_HISTOGRAM, TAG_ARC };
enum { VERSION = 1, SPARE_BYTES = 12, DIMENSION_BYTES = 15 };
enum { MOST_GAP = 1024, UNIT_STEP = 1000 }; /* the first is in bytes, within one histogram */

/* gprof sums a bin in an `int`. The other two keep the file small. */
static const uint64_t MOST_IN_BIN = INT32_MAX, MOST_IN_ALL = UINT64_C(1) << 35,
                      MOST_CALLS = UINT64_C(1) << 44;

struct bin {
    guest_addr address;
    uint64_t count;
};
typedef ARRAY(struct bin) bins;

struct writer {
    const struct isa *isa;
    FILE *out;
    char dimension[DIMENSION_BYTES + 1];
};

static const struct profile_image *image_of(const struct profile *profile,
                                            const struct report_options *options)
{
    if (!options->object)
        return export_program(profile);
    ARRAY_EACH (image, profile->images)
        if (!strcmp(image->name, options->object) || !strcmp(image->path, options->object))
            return image;
    return NULL;
}

bool export_check_gmon(const struct profile *profile, const struct report_options *options,
                       struct error *error)
{
    if (image_of(profile, options))
        return true;
    if (!options->object)
        return error_set(error, "the profile is empty: no instruction ran");
    struct suggestion suggestion = {.typed = options->object};
    ARRAY_EACH (image, profile->images)
        text_suggest(&suggestion, image->name);
    error_set(error, "no image is named %s", options->object);
    return error_add_advice(error, suggestion.best, "`qsim report` shows those that ran");
}

static void put(const struct writer *writer, size_t size, uint64_t value)
{
    uint8_t bytes[sizeof value];
    bytes_store(bytes, (unsigned)size, writer->isa->big_endian, value);
    fwrite(bytes, 1, size, writer->out);
}

static bins find_bins(const struct profile_image *image, enum event_kind event)
{
    bins all = {0};
    ARRAY_EACH (procedure, image->procedures) {
        ARRAY_EACH (insn, procedure->insns) {
            uint64_t cost = profile_insn_events(insn).of[event];
            if (all.count &&
                all.items[all.count - 1].address / INSN_BYTES == insn->address / INSN_BYTES)
                all.items[all.count - 1].count += cost;
            else if (cost)
                ARRAY_PUSH(all, (struct bin){insn->address / INSN_BYTES * INSN_BYTES, cost});
        }
    }
    if (!all.count) /* gprof insists on a histogram */
        ARRAY_PUSH(all, (struct bin){0});
    return all;
}

/* Divides the counts by 1,000 until they fit. Returns the unit's prefix. */
static const char *scale_bins(bins *all)
{
    static const char *const prefixes[] = {"", "K", "M", "G", "T"};
    size_t steps = 0;
    for (; steps + 1 < COUNT_OF(prefixes); steps++) {
        uint64_t most = 0, total = 0, carry = 0;
        ARRAY_EACH (bin, *all) {
            most = MAX(most, bin->count);
            total += bin->count;
        }
        if (most <= MOST_IN_BIN && total <= MOST_IN_ALL)
            break;
        ARRAY_EACH (bin, *all) {
            carry += bin->count % UNIT_STEP;
            bin->count = bin->count / UNIT_STEP + carry / UNIT_STEP;
            carry %= UNIT_STEP;
        }
    }
    return prefixes[steps];
}

/* Takes what it writes out of the bins. Returns whether anything is left. */
static bool put_histogram(const struct writer *writer, struct bin *first, const struct bin *last)
{
    guest_addr count = (last->address - first->address) / INSN_BYTES + 1;
    fputc(TAG_HISTOGRAM, writer->out);
    put(writer, writer->isa->word_bytes, first->address);
    put(writer, writer->isa->word_bytes, last->address + INSN_BYTES);
    put(writer, sizeof(uint32_t), count);
    put(writer, sizeof(uint32_t), 1); /* the rate */
    fwrite(writer->dimension, 1, DIMENSION_BYTES, writer->out);
    fputc(writer->dimension[0], writer->out);

    bool more = false;
    struct bin *bin = first;
    for (guest_addr address = first->address; bin <= last; address += INSN_BYTES) {
        uint64_t part = 0;
        if (bin->address == address) {
            part = MIN(bin->count, UINT16_MAX);
            bin->count -= part;
            more |= bin->count != 0;
            bin++;
        }
        put(writer, sizeof(uint16_t), part);
    }
    return more;
}

/* Bins share a histogram if they need as many records, and those are not mostly gaps. */
static bool continues(const struct bin *bin, const struct bin *next)
{
    uint64_t repeats = bin->count / UINT16_MAX;
    return next->count / UINT16_MAX == repeats &&
           next->address - bin->address <= (repeats ? INSN_BYTES : MOST_GAP);
}

static void put_histograms(const struct writer *writer, bins *all)
{
    for (size_t first = 0, last = 0; first < all->count; first = ++last) {
        while (last + 1 < all->count && continues(&all->items[last], &all->items[last + 1]))
            last++;
        while (put_histogram(writer, &all->items[first], &all->items[last]))
            continue;
    }
}

static void put_arc(const struct writer *writer, guest_addr from, guest_addr to, uint64_t calls)
{
    calls = MIN(calls, MOST_CALLS);
    do {
        uint64_t part = MIN(calls, UINT32_MAX);
        fputc(TAG_ARC, writer->out);
        put(writer, writer->isa->word_bytes, from);
        put(writer, writer->isa->word_bytes, to);
        put(writer, sizeof(uint32_t), part);
        calls -= part;
    } while (calls);
}

static void put_arcs(const struct writer *writer, const struct profile *profile,
                     const struct profile_image *image)
{
    put_arc(writer, 0, 0, 0); /* gprof insists on one, and skips this */
    call_sites sites = export_call_sites(profile);
    ARRAY_EACH (site, sites) {
        const struct profile_arc *arc = site->arc;
        if (site->calls && arc->caller->image == image && arc->callee->image == image)
            put_arc(writer, site->insn ? site->insn->address : arc->caller->start,
                    arc->callee->start, site->calls);
    }
    ARRAY_CLEAR(sites);
}

void export_gmon(const struct profile *profile, const struct report_options *options, FILE *out)
{
    const struct profile_image *image = image_of(profile, options);
    if (profile->images.count > 1 && !options->object)
        export_notice(options,
                      "note: gprof reads one image, and this is of %s; --object names "
                      "another",
                      image->name);
    struct writer writer = {.isa = image->isa, .out = out};
    bins all = find_bins(image, options->event);
    snprintf(writer.dimension, sizeof writer.dimension, "%s%s", scale_bins(&all),
             event_name(options->event));

    fputs("gmon", out);
    put(&writer, sizeof(uint32_t), VERSION);
    fwrite((char[SPARE_BYTES]){0}, 1, SPARE_BYTES, out);
    put_histograms(&writer, &all);
    put_arcs(&writer, profile, image);
    ARRAY_CLEAR(all);
}
