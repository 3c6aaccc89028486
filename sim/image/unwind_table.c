/* Reads where functions start and end from .eh_frame, which `strip` leaves in. The Linux Standard
 * Base describes the section. */
#include <dwarf.h>
#include <elfutils/libdw.h>

#include "sim/image/internal.h"

enum { FORMAT_BITS = 0x0f, BASE_BITS = 0x70 };

/* Of a pointer in this encoding; 0 if that varies. */
static unsigned encoded_size(const struct isa *isa, unsigned encoding)
{
    static const uint8_t sizes[DW_EH_PE_signed] = {[DW_EH_PE_udata2] = sizeof(uint16_t),
                                                   [DW_EH_PE_udata4] = sizeof(uint32_t),
                                                   [DW_EH_PE_udata8] = sizeof(uint64_t)};
    unsigned format = encoding & FORMAT_BITS & ~DW_EH_PE_signed;
    return format == DW_EH_PE_absptr ? isa->word_bytes : sizes[format];
}

/* How the entries that share `common` write their addresses. */
static unsigned address_encoding(const struct isa *isa, const Dwarf_CIE *common)
{
    if (common->augmentation[0] != 'z')
        return DW_EH_PE_absptr;
    size_t at = 0;
    for (const char *letter = common->augmentation + 1;
         *letter && at < common->augmentation_data_size; letter++) {
        uint8_t encoding = common->augmentation_data[at];
        if (*letter == 'R')
            return encoding;
        if (*letter == 'L' || *letter == 'P')
            at += 1 + (*letter == 'P' ? encoded_size(isa, encoding) : 0);
    }
    return DW_EH_PE_absptr;
}

/* `here` is the address of the entry's first field. */
static void add_entry(const struct isa *isa, const Dwarf_FDE *entry, unsigned encoding,
                      guest_addr here, anchor_list *anchors)
{
    unsigned size = encoded_size(isa, encoding), base = encoding & BASE_BITS;
    if (!size || entry->end - entry->start < 2 * (ptrdiff_t)size ||
        (base && base != DW_EH_PE_pcrel))
        return;
    guest_addr start = bytes_load(entry->start, size, isa->big_endian);
    if (encoding & DW_EH_PE_signed)
        start = (guest_addr)uop_signed(start, size);
    ARRAY_PUSH(*anchors, (struct anchor){(start + (base ? here : 0)) & isa->address_mask,
                                         bytes_load(entry->start + size, size, isa->big_endian),
                                         ANCHOR_LISTED});
}

void image_read_unwind_table(const struct image *image, anchor_list *anchors)
{
    GElf_Shdr header;
    Elf_Scn *section = image_find_section(image, ".eh_frame", &header);
    Elf_Data *data = section ? elf_rawdata(section, NULL) : NULL;
    const unsigned char *ident = (const unsigned char *)elf_getident(image->elf, NULL);
    if (!data || !data->d_buf || !ident)
        return;
    struct map encodings = {0}; /* from the offset of a common entry to 1 + its encoding */
    Dwarf_CFI_Entry entry;
    for (Dwarf_Off at = 0, next = 0;
         dwarf_next_cfi(ident, data, true, at, &next, &entry) == 0 && next > at; at = next) {
        if (dwarf_cfi_cie_p(&entry)) {
            map_put_number(&encodings, at, 0, 1 + address_encoding(image->isa, &entry.cie));
            continue;
        }
        uint64_t known = map_get_number(&encodings, entry.fde.CIE_pointer, 0);
        guest_addr here = header.sh_addr + (guest_addr)(entry.fde.start - (uint8_t *)data->d_buf);
        if (known)
            add_entry(image->isa, &entry.fde, (unsigned)known - 1, here, anchors);
    }
    map_clear(&encodings);
}
