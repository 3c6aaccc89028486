/* The file has no sections, so that no tool takes its old text for code, or strips its plan. */
#include "profiler/rewrite/executable.h"

#include "profiler/rewrite/plan.h"

typedef ARRAY(GElf_Phdr) segment_list;

bool executable_has_room(const struct program *program)
{
    return sizeof(Elf64_Ehdr) + (program->file.segments.count + PIECES + 1) * sizeof(Elf64_Phdr) <=
           HEADERS_BYTES;
}

/* Returns the offset. */
static uint64_t append_aligned(struct buffer *out, const struct buffer *bytes)
{
    size_t gap = -out->size % RECORD_UNIT;
    if (gap)
        memset(buffer_extend(out, gap), 0, gap);
    buffer_put(out, bytes->data, bytes->size);
    return out->size - bytes->size;
}

static GElf_Phdr append_piece(struct buffer *out, const struct piece *pieces, enum piece_kind kind)
{
    static const uint32_t flags[PIECES] = {
        [PIECE_HEADERS] = PF_R | PF_W, [PIECE_RECORD] = PF_R | PF_W, [PIECE_CODE] = PF_R | PF_X};
    const struct piece *piece = &pieces[kind];
    return (GElf_Phdr){.p_type = PT_LOAD,
                       .p_flags = flags[kind],
                       .p_offset = append_aligned(out, &piece->bytes),
                       .p_vaddr = piece->address,
                       .p_paddr = piece->address,
                       .p_filesz = piece->bytes.size,
                       .p_memsz = piece->bytes.size,
                       .p_align = RECORD_UNIT};
}

static void add_old_segments(const struct program *program, uint64_t offset, bool loads,
                             segment_list *segments)
{
    ARRAY_EACH (old, program->file.segments) {
        GElf_Phdr segment = *old;
        segment.p_offset += segment.p_memsz ? offset : 0;
        segment.p_align = loads ? MIN(segment.p_align, RECORD_UNIT) : segment.p_align;
        if ((segment.p_type == PT_LOAD) == loads)
            ARRAY_PUSH(*segments, segment);
    }
}

/* The file has them in the order of their addresses. The record lies below the code, if both are on
 * one side of the old segments. Returns the offset of the old file. */
static uint64_t append_loads(const struct program *program, const struct piece *pieces,
                             struct buffer *out, segment_list *loads)
{
    for (enum piece_kind kind = 0; kind < PIECES; kind++)
        if (pieces[kind].address < program->file.start)
            ARRAY_PUSH(*loads, append_piece(out, pieces, kind));
    uint64_t offset = append_aligned(out, &program->bytes);
    add_old_segments(program, offset, true, loads);
    for (enum piece_kind kind = 0; kind < PIECES; kind++)
        if (pieces[kind].address > program->file.start)
            ARRAY_PUSH(*loads, append_piece(out, pieces, kind));
    return offset;
}

struct header_writer {
    uint8_t *next;
    const struct isa *isa;
};

static void put(struct header_writer *writer, unsigned size, uint64_t value)
{
    bytes_store(writer->next, size, writer->isa->big_endian, value);
    writer->next += size;
}

static void put_segment(struct header_writer *writer, const GElf_Phdr *segment)
{
    const unsigned width = writer->isa->word_bytes;
    const uint64_t fields[] = {segment->p_offset, segment->p_vaddr, segment->p_paddr,
                               segment->p_filesz, segment->p_memsz};
    put(writer, sizeof(Elf32_Word), segment->p_type);
    if (width == sizeof(Elf64_Addr))
        put(writer, sizeof(Elf64_Word), segment->p_flags);
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        put(writer, width, fields[i]);
    if (width == sizeof(Elf32_Addr))
        put(writer, sizeof(Elf32_Word), segment->p_flags);
    put(writer, width, segment->p_align);
}

static void put_headers(const struct program *program, guest_addr entry, segment_list segments,
                        guest_addr address, uint8_t *file)
{
    const GElf_Ehdr *old = &program->file.header;
    const unsigned width = program->isa->word_bytes;
    const uint64_t size = width == sizeof(Elf64_Addr) ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr);
    struct header_writer writer = {file + EI_NIDENT, program->isa};
    memcpy(file, old->e_ident, EI_NIDENT);
    put(&writer, sizeof old->e_type, old->e_type);
    put(&writer, sizeof old->e_machine, old->e_machine);
    put(&writer, sizeof old->e_version, old->e_version);
    put(&writer, width, entry);
    put(&writer, width, size);
    put(&writer, width, 0);
    put(&writer, sizeof old->e_flags, old->e_flags);
    put(&writer, sizeof old->e_ehsize, size);
    put(&writer, sizeof old->e_phentsize, old->e_phentsize);
    put(&writer, sizeof old->e_phnum, segments.count);
    writer.next = file + size;
    ARRAY_EACH (segment, segments) {
        if (segment->p_type == PT_PHDR) {
            segment->p_offset = size;
            segment->p_vaddr = segment->p_paddr = address + size;
            segment->p_filesz = segment->p_memsz = segments.count * old->e_phentsize;
        }
        put_segment(&writer, segment);
    }
}

void executable_write(const struct program *program, const struct piece pieces[PIECES],
                      guest_addr entry, const struct buffer *plan, struct buffer *out)
{
    segment_list loads = {0}, segments = {0};
    add_old_segments(program, append_loads(program, pieces, out, &loads), false, &segments);
    ARRAY_EACH (load, loads)
        ARRAY_PUSH(segments, *load);
    ARRAY_PUSH(segments,
               (GElf_Phdr){
                   .p_type = PT_PLAN, .p_offset = out->size, .p_filesz = plan->size, .p_align = 1});
    buffer_put(out, plan->data, plan->size);
    put_headers(program, entry, segments, pieces[PIECE_HEADERS].address, out->data);
    ARRAY_CLEAR(loads);
    ARRAY_CLEAR(segments);
}
