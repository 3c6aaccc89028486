/* Finds the landing pads of exceptions, to which the unwinder jumps from outside. They are listed
 * in the call-site tables that .eh_frame points to; the Linux Standard Base describes both. */
#include <dwarf.h>

#include "profiler/rewrite/program.h"

enum { FORMAT_MASK = 0x0f, BASE_MASK = 0x70, LENGTH_BYTES = 4 };

/* What is not in the file reads as 0, which ends every list and number. */
struct place_in_table {
    const struct program *program;
    guest_addr at;
};

/* What a common information entry says of the functions' entries that use it. */
struct common {
    bool has_extras;
    uint8_t address_form, table_form;
};

static uint64_t take(struct place_in_table *in, unsigned size)
{
    in->at += size;
    return program_load(in->program, in->at - size, size);
}

/* No signed one matters here, and those are skipped alike. */
static uint64_t take_leb128(struct place_in_table *in)
{
    enum { BITS = 7, MORE = 1 << BITS };
    uint64_t value = 0, byte = MORE;
    for (unsigned shift = 0; byte & MORE && shift < 8 * sizeof value; shift += BITS) {
        byte = take(in, 1);
        value |= (byte & (MORE - 1)) << shift;
    }
    return value;
}

static guest_addr take_encoded(struct place_in_table *in, unsigned form)
{
    const struct isa *isa = in->program->isa;
    if (form == DW_EH_PE_omit)
        return 0;
    if (form == DW_EH_PE_aligned)
        in->at = (in->at + isa->word_bytes - 1) & -(guest_addr)isa->word_bytes;
    guest_addr base = (form & BASE_MASK) == DW_EH_PE_pcrel ? in->at : 0;
    unsigned format = form & FORMAT_MASK & ~DW_EH_PE_signed;
    unsigned size =
        format == DW_EH_PE_absptr ? isa->word_bytes : 1U << (MIN(format, DW_EH_PE_udata8) - 1);
    uint64_t value = format == DW_EH_PE_uleb128 ? take_leb128(in) : take(in, size);
    if (form & DW_EH_PE_signed && format != DW_EH_PE_uleb128)
        value = (uint64_t)uop_signed(value, size);
    value = value ? (base + value) & isa->address_mask : 0;
    return form & DW_EH_PE_indirect ? program_load(in->program, value, isa->word_bytes) : value;
}

static struct common read_common(const struct program *program, guest_addr at)
{
    enum { MAX_LETTERS = 8 };
    struct common common = {.table_form = DW_EH_PE_omit};
    struct place_in_table in = {program, at + (guest_addr)2 * LENGTH_BYTES + 1};
    char letters[MAX_LETTERS + 1] = "";
    for (size_t i = 0; i < MAX_LETTERS && (letters[i] = (char)take(&in, 1)); i++)
        continue;
    common.has_extras = letters[0] == 'z';
    /* Two alignments, the column of the return address, and the size of the extras. */
    for (int i = 0; i < 4; i++)
        take_leb128(&in);
    for (const char *letter = letters; common.has_extras && *letter; letter++) {
        if (*letter == 'P')
            take_encoded(&in, (unsigned)take(&in, 1));
        else if (*letter == 'L')
            common.table_form = (uint8_t)take(&in, 1);
        else if (*letter == 'R')
            common.address_form = (uint8_t)take(&in, 1);
    }
    return common;
}

/* No function has more call sites than instructions. */
static void read_call_sites(struct place_in_table in, struct span function, struct unwinding *found)
{
    unsigned form = (unsigned)take(&in, 1);
    guest_addr origin = form == DW_EH_PE_omit ? function.start : take_encoded(&in, form);
    if (take(&in, 1) != DW_EH_PE_omit)
        take_leb128(&in);
    form = (unsigned)take(&in, 1);
    uint64_t size = take_leb128(&in);
    guest_addr end = in.at + size;
    for (guest_addr at = function.start; at < function.end && in.at < end; at += INSN_BYTES) {
        guest_addr start = function.start + take_encoded(&in, form);
        guest_addr length = take_encoded(&in, form);
        struct span guarded = {start, MIN(start + length, function.end)};
        guest_addr pad = take_encoded(&in, form);
        take_leb128(&in);
        if (pad)
            ARRAY_PUSH(found->sites, (struct call_site){guarded, origin + pad});
    }
}

/* `room` is how much code the entries may yet claim, which bounds the work on a damaged file. */
static void read_function(struct place_in_table in, const struct common *common, uint64_t *room,
                          struct unwinding *found)
{
    struct span function = {.start = take_encoded(&in, common->address_form)};
    uint64_t size = take_encoded(&in, common->address_form & FORMAT_MASK);
    if (!program_has_code(in.program, function.start) || size > *room)
        return;
    *room -= size;
    function.end = MIN(function.start + size, in.program->text.end);
    ARRAY_PUSH(found->functions, function);
    if (!common->has_extras)
        return;
    take_leb128(&in);
    in.at = take_encoded(&in, common->table_form);
    if (in.at)
        read_call_sites(in, function, found);
}

/* Without sections, the index that the unwinder searches points to the entries. */
static struct span find_entries(const struct program *program)
{
    struct span entries = program_section(program, ".eh_frame");
    const GElf_Phdr *index = elf_file_segment(&program->file, PT_GNU_EH_FRAME);
    if (entries.end || !index)
        return entries;
    struct place_in_table in = {program, index->p_vaddr + LENGTH_BYTES};
    unsigned form = (unsigned)program_load(program, index->p_vaddr + 1, 1);
    return (struct span){take_encoded(&in, form), program->file.end};
}

struct unwinding program_read_unwinding(const struct program *program)
{
    struct unwinding found = {0};
    struct span entries = find_entries(program);
    uint64_t room = 2 * (program->text.end - program->text.start);
    for (guest_addr at = entries.start; at < entries.end;) {
        struct place_in_table in = {program, at};
        uint64_t length = take(&in, LENGTH_BYTES), back = take(&in, LENGTH_BYTES);
        if (!length)
            break;
        if (back) {
            struct common common = read_common(program, at + LENGTH_BYTES - back);
            read_function(in, &common, &room, &found);
        }
        at += LENGTH_BYTES + length;
    }
    return found;
}
