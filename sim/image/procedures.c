/* Divides an image into procedures. Symbols, the assembler's procedure descriptors, the unwind
 * table and the entry point give anchors, and only code that those leave in doubt is decoded. */
#include "sim/image/internal.h"

/* Libraries have many scraps between functions, and looking for callers of each would make dividing
 * libc three times slower. */
enum { SCRAP_BYTES = 64 };

/* The assembler writes a descriptor for every function, which opens with the function's address.
 * `strip` leaves them in, so most stripped files need no guessing. */
static void add_descriptor_anchors(const struct image *image, anchor_list *anchors)
{
    enum { DESCRIPTOR_BYTES = 32, ADDRESS_BYTES = 4 };
    GElf_Shdr header;
    Elf_Scn *section = image_find_section(image, ".pdr", &header);
    const Elf_Data *data = section ? elf_rawdata(section, NULL) : NULL;
    /* Even in a 64-bit file a descriptor has only the low half of the address. */
    guest_addr high = image->code.count ? image->code.items->start & ~(guest_addr)UINT32_MAX : 0;
    for (size_t at = 0; data && data->d_buf && at + DESCRIPTOR_BYTES <= data->d_size;
         at += DESCRIPTOR_BYTES) {
        guest_addr address =
            bytes_load((const uint8_t *)data->d_buf + at, ADDRESS_BYTES, image->isa->big_endian);
        ARRAY_PUSH(*anchors, (struct anchor){.address = high | address, .kind = ANCHOR_LISTED});
    }
}

static int compare_anchors(const void *left, const void *right)
{
    return COMPARE(((const struct anchor *)left)->address, ((const struct anchor *)right)->address);
}

/* In order, one for each address, all in code, and with one at the start of each code range. */
static anchor_list find_anchors(struct image *image)
{
    anchor_list anchors = {0};
    image_read_symbols(image, &anchors);
    size_t named = anchors.count;
    add_descriptor_anchors(image, &anchors);
    if (anchors.count == named) /* as on Alpha */
        image_read_unwind_table(image, &anchors);
    GElf_Ehdr header;
    if (gelf_getehdr(image->elf, &header))
        ARRAY_PUSH(anchors, (struct anchor){.address = header.e_entry, .kind = ANCHOR_UNKNOWN});
    ARRAY_EACH (range, image->code)
        ARRAY_PUSH(anchors, (struct anchor){.address = range->start, .kind = ANCHOR_UNKNOWN});
    ARRAY_SORT(anchors, compare_anchors);

    size_t kept = 0;
    ARRAY_EACH (anchor, anchors) {
        struct anchor *last = kept ? &anchors.items[kept - 1] : NULL;
        if (last && last->address == anchor->address) {
            last->size = MAX(last->size, anchor->size);
            last->kind = MAX(last->kind, anchor->kind);
        } else if (anchor->address % INSN_BYTES == 0 && image_code_at(image, anchor->address)) {
            anchors.items[kept++] = *anchor;
        }
    }
    anchors.count = kept;
    return anchors;
}

static void start_procedure(struct image *image, guest_addr start)
{
    const struct symbol *symbol = image_symbol_starting(image, start);
    image_add_procedure(image, start, symbol ? symbol->linkage_name : NULL);
}

/* The code from one anchor that is no mere label up to the next, and the labels in between. */
struct span {
    const struct anchor *head, *labels_end;
    guest_addr end;
};

/* Code with labels was written by hand, and its procedures are the labels that it calls. */
static void divide_at_labels(struct image *image, const struct span *span, guest_addr from,
                             const struct call_targets *targets)
{
    for (const struct anchor *label = span->head + 1; label < span->labels_end; label++)
        if (label->address > from &&
            (sweep_is_called(targets, label->address) || image_skippable_at(image, label->address)))
            start_procedure(image, label->address);
}

static void divide_by_shape(struct image *image, const struct span *span, guest_addr from,
                            const struct call_targets *targets)
{
    address_list starts = sweep_procedures(image, from, span->end, targets);
    ARRAY_EACH (start, starts)
        start_procedure(image, *start);
    ARRAY_CLEAR(starts);
}

static void divide_span(struct image *image, const struct span *span, struct call_targets *targets)
{
    const struct anchor *head = span->head, *last = span->labels_end - 1;
    start_procedure(image, head->address);

    /* A symbol ends at its size, but keeps the padding that follows it. */
    guest_addr from = head->address;
    if (head->size) {
        uint64_t size = MIN(head->size, span->end - from);
        from += ROUND_UP(size, INSN_BYTES);
        from = sweep_padding(image, from, span->end);
        if (from == span->end)
            return;
        start_procedure(image, from);
    }

    bool has_labels = last != head && last->address >= from;
    if (!has_labels && !head->size && head->kind == ANCHOR_LISTED)
        return;
    if (has_labels || span->end - from > SCRAP_BYTES)
        sweep_calls_near(image, from, span->end, targets);
    if (has_labels)
        divide_at_labels(image, span, from, targets);
    else
        divide_by_shape(image, span, from, targets);
}

void image_need_procedures(struct image *image)
{
    if (image->procedures.count)
        return;
    anchor_list anchors = find_anchors(image);
    struct call_targets targets = {0};
    guest_addr covered = 0;
    for (size_t i = 0; i < anchors.count;) {
        struct span span = {.head = &anchors.items[i++]};
        span.end = image_code_at(image, span.head->address)->end;
        while (i < anchors.count && anchors.items[i].kind == ANCHOR_LABEL)
            i++;
        span.labels_end = anchors.items + i;
        if (i < anchors.count)
            span.end = MIN(span.end, anchors.items[i].address);

        if (covered < span.head->address)
            image_add_procedure(image, covered, NOT_CODE_NAME);
        divide_span(image, &span, &targets);
        covered = span.end;
    }
    image_add_procedure(image, covered, NOT_CODE_NAME);
    map_clear(&targets.set);
    ARRAY_CLEAR(anchors);
}
