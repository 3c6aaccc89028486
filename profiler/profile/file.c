/* A profile as chunks of a container; docs/profile-format.md gives the bytes. Reading checks every
 * order and range that profile.h promises, so that no report need doubt them. */
#include "profiler/profile/parts.h"
#include "sim/base/map.h"

enum { COMPRESSION_LEVEL = 3 };

static void put_run(const struct profile *profile, struct buffer *out)
{
    buffer_put_string(out, profile->command);
    buffer_put_number(out, profile_event_kinds(profile));
    for (enum event_kind kind = 0; kind < profile_event_kinds(profile); kind++) {
        buffer_put_string(out, event_name(kind));
        buffer_put_number(out, profile->events.of[kind]);
    }
}

static void take_run(struct profile *profile, struct reader *in)
{
    profile->command = reader_string(in);
    for (size_t left = reader_count(in); left && !in->failed; left--) {
        char *name = reader_string(in);
        enum event_kind kind = event_find(name);
        free(name);
        uint64_t count = reader_number(in);
        if (kind < EVENT_KINDS)
            profile->events.of[kind] = count;
    }
}

static void put_images(const struct profile *profile, struct buffer *out)
{
    buffer_put_number(out, profile->images.count);
    ARRAY_EACH (image, profile->images) {
        buffer_put_string(out, image->path);
        buffer_put_string(out, image->isa->name);
        buffer_put_number(out, image->symbols.count);
        ARRAY_EACH (symbol, image->symbols)
            buffer_put_string(out, symbol->name);
        guest_addr last = 0;
        ARRAY_EACH (symbol, image->symbols)
            buffer_put_rising(out, &last, symbol->address);
    }
}

/* Earlier releases wrote C++ names mangled. */
static char *take_name(struct reader *in)
{
    char *name = reader_string(in), *demangled = symbol_demangle(name);
    if (!demangled)
        return name;
    free(name);
    return demangled;
}

static void take_images(struct profile *profile, struct reader *in)
{
    for (size_t left = reader_count(in); left && !in->failed; left--) {
        struct profile_image image = {.path = reader_string(in)};
        char *isa_name = reader_string(in);
        image.isa = isa_find(isa_name);
        free(isa_name);
        in->failed |= !image.isa;
        for (size_t names = reader_count(in); names && !in->failed; names--)
            ARRAY_PUSH(image.symbols, (struct profile_symbol){.name = take_name(in)});
        guest_addr last = 0;
        ARRAY_EACH (symbol, image.symbols)
            symbol->address = reader_rising(in, &last);
        ARRAY_PUSH(profile->images, image);
    }
}

static void put_procedures(const struct profile *profile, struct buffer *out)
{
    ARRAY_EACH (image, profile->images) {
        buffer_put_number(out, image->procedures.count);
        guest_addr last = 0;
        ARRAY_EACH (procedure, image->procedures) {
            buffer_put_string(out, procedure->name);
            buffer_put_rising(out, &last, procedure->start);
            buffer_put_rising(out, &last, procedure->end);
            buffer_put_number(out, procedure->calls);
            buffer_put_number(out, procedure->inclusive);
        }
    }
}

static void take_procedures(struct profile *profile, struct reader *in)
{
    ARRAY_EACH (image, profile->images) {
        guest_addr last = 0;
        for (size_t left = reader_count(in); left && !in->failed; left--) {
            struct profile_procedure procedure = {.name = take_name(in), .image = image};
            procedure.start = reader_rising(in, &last);
            procedure.end = reader_rising(in, &last);
            procedure.calls = reader_number(in);
            procedure.inclusive = reader_number(in);
            in->failed |= procedure.start == procedure.end;
            ARRAY_PUSH(profile->procedures, procedure);
        }
    }
}

static void put_insns(const struct profile *profile, struct buffer *out)
{
    ARRAY_EACH (procedure, profile->procedures) {
        buffer_put_number(out, procedure->insns.count);
        guest_addr last = procedure->start;
        ARRAY_EACH (insn, procedure->insns)
            buffer_put_rising(out, &last, insn->address);
    }
    ARRAY_EACH (insn, profile->insns)
        bytes_store(buffer_extend(out, INSN_BYTES), INSN_BYTES, false, insn->word);
    ARRAY_EACH (insn, profile->insns)
        buffer_put_number(out, insn->count);
}

static void take_insns(struct profile *profile, struct reader *in)
{
    ARRAY_EACH (procedure, profile->procedures) {
        guest_addr last = procedure->start;
        for (size_t left = reader_count(in); left && !in->failed; left--) {
            struct profile_insn insn = {.procedure = procedure,
                                        .address = reader_rising(in, &last)};
            /* Each has a word still to come, which bounds the memory that a file can ask for. */
            in->failed |= insn.address >= procedure->end ||
                          profile->insns.count > (size_t)(in->end - in->next) / INSN_BYTES;
            ARRAY_PUSH(profile->insns, insn);
        }
    }
    ARRAY_EACH (insn, profile->insns) {
        const uint8_t *word = reader_take(in, INSN_BYTES);
        insn->word = word ? (uint32_t)bytes_load(word, INSN_BYTES, false) : 0;
    }
    ARRAY_EACH (insn, profile->insns)
        insn->count = reader_number(in);
}

static void put_lines(const struct profile *profile, struct buffer *out)
{
    struct map numbers = {0};
    buffer_put_number(out, profile->files.count);
    ARRAY_EACH (file, profile->files) {
        buffer_put_string(out, *file);
        map_put_number(&numbers, (uintptr_t)*file, 0, numbers.count + 1);
    }
    unsigned last = 0;
    ARRAY_EACH (insn, profile->insns) {
        buffer_put_number(out, map_get_number(&numbers, (uintptr_t)insn->file, 0));
        if (insn->file) {
            buffer_put_signed(out, (int64_t)insn->line - last);
            last = insn->line;
        }
    }
    map_clear(&numbers);
}

static void take_lines(struct profile *profile, struct reader *in)
{
    for (size_t left = reader_count(in); left && !in->failed; left--)
        ARRAY_PUSH(profile->files, reader_string(in));
    unsigned last = 0;
    ARRAY_EACH (insn, profile->insns) {
        size_t number = reader_below(in, profile->files.count + 1);
        if (number) {
            insn->file = profile->files.items[number - 1];
            insn->line = last += (unsigned)reader_signed(in);
        }
    }
}

static void put_transfers(const struct profile *profile, struct buffer *out)
{
    ARRAY_EACH (image, profile->images) {
        buffer_put_number(out, image->transfers.count);
        guest_addr last = 0;
        ARRAY_EACH (transfer, image->transfers) {
            buffer_put_rising(out, &last, transfer->from.address);
            buffer_put_number(out, transfer->taken);
            buffer_put_number(out, (size_t)(transfer->to.image - profile->images.items));
            buffer_put_signed(out, (int64_t)(transfer->to.address - last));
            buffer_put_number(out, transfer->count);
        }
    }
}

static void take_transfers(struct profile *profile, struct reader *in)
{
    ARRAY_EACH (image, profile->images) {
        guest_addr last = 0;
        for (size_t left = reader_count(in); left && !in->failed; left--) {
            struct profile_transfer transfer = {.from = {image, reader_rising(in, &last)}};
            transfer.taken = reader_below(in, 2);
            transfer.to.image = TAKE_ITEM(in, profile->images);
            transfer.to.address = last + (uint64_t)reader_signed(in);
            transfer.count = reader_number(in);
            ARRAY_PUSH(profile->transfers, transfer);
        }
    }
    for (size_t i = 1; i < profile->transfers.count && !in->failed; i++)
        in->failed = profile_compare_transfers(&profile->transfers.items[i - 1],
                                               &profile->transfers.items[i]) >= 0;
}

static void put_arcs(const struct profile *profile, struct buffer *out)
{
    buffer_put_number(out, profile->arcs.count);
    ARRAY_EACH (arc, profile->arcs) {
        buffer_put_number(out, (size_t)(arc->caller - profile->procedures.items));
        buffer_put_number(out, (size_t)(arc->callee - profile->procedures.items));
        buffer_put_number(out, arc->calls);
        buffer_put_number(out, arc->inclusive);
    }
}

static void take_arcs(struct profile *profile, struct reader *in)
{
    for (size_t left = reader_count(in); left && !in->failed; left--) {
        struct profile_arc arc = {.caller = TAKE_ITEM(in, profile->procedures)};
        arc.callee = TAKE_ITEM(in, profile->procedures);
        arc.calls = reader_number(in);
        arc.inclusive = reader_number(in);
        ARRAY_PUSH(profile->arcs, arc);
    }
    for (size_t i = 1; i < profile->arcs.count && !in->failed; i++)
        in->failed =
            profile_compare_arcs(&profile->arcs.items[i - 1], &profile->arcs.items[i]) >= 0;
}

/* Each refers only to those before it. */
static const struct profile_part required[] = {
    {CHUNK_TYPE('P', 'R', 'U', 'N'), "event counts", .put = put_run, .take = take_run},
    {CHUNK_TYPE('P', 'I', 'M', 'G'), "images", .put = put_images, .take = take_images},
    {CHUNK_TYPE('P', 'P', 'R', 'C'), "procedures", .put = put_procedures, .take = take_procedures},
    {CHUNK_TYPE('P', 'I', 'N', 'S'), "instructions", .put = put_insns, .take = take_insns},
    {CHUNK_TYPE('P', 'L', 'I', 'N'), "source lines", .put = put_lines, .take = take_lines},
    {CHUNK_TYPE('P', 'X', 'F', 'R'), "branch counts", .put = put_transfers, .take = take_transfers},
    {CHUNK_TYPE('P', 'A', 'R', 'C'), "call graph", .put = put_arcs, .take = take_arcs},
};

static void write_part(const struct profile *profile, struct container_writer *writer,
                       const struct profile_part *part)
{
    struct buffer payload = {0};
    part->put(profile, &payload);
    if (payload.size || !part->clear)
        container_write(writer, part->type, 0, &payload, COMPRESSION_LEVEL);
    buffer_clear(&payload);
}

bool profile_write(const struct profile *profile, const char *path, struct error *error)
{
    struct container_writer *writer = container_writer_create(path, CONTAINER_PROFILE, error);
    if (!writer)
        return false;
    for (size_t i = 0; i < COUNT_OF(required); i++)
        write_part(profile, writer, &required[i]);
    for (const struct profile_part *const *part = profile_parts; *part; part++)
        write_part(profile, writer, *part);
    bool written = container_writer_finish(writer, error);
    container_writer_destroy(writer);
    return written;
}

static bool read_part(struct profile *profile, const struct container *container,
                      const struct profile_part *part, struct error *error)
{
    const struct chunk *chunk = NULL;
    for (size_t i = 0; i < container->chunk_count && !chunk; i++)
        if (container->chunks[i].type == part->type)
            chunk = &container->chunks[i];
    if (!chunk && part->clear)
        return true;
    if (!chunk)
        return error_set_kind(
            error, ERROR_DAMAGED, "%s is %s: it lacks the %s; profile the program again",
            container->path, container->complete ? "damaged" : "cut short", part->name);

    struct buffer payload = {0};
    bool good = container_read(container, chunk, &payload, error);
    if (good) {
        struct reader in = reader_of(&payload);
        part->take(profile, &in);
        if (in.failed || in.next != in.end)
            good = container_refuse(container, chunk, &in, error);
    }
    buffer_clear(&payload);
    return good;
}

struct profile *profile_create_from_container(const struct container *container,
                                              struct error *error)
{
    struct profile *profile = NEW(struct profile);
    bool good = true;
    for (size_t i = 0; i < COUNT_OF(required) && good; i++)
        good = read_part(profile, container, &required[i], error);
    if (good)
        profile_complete(profile);
    for (const struct profile_part *const *part = profile_parts; *part && good; part++)
        good = read_part(profile, container, *part, error);
    if (good)
        return profile;
    profile_destroy(profile);
    return NULL;
}
