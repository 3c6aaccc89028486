#include "traces/lens.h"

#include "traces/regenerate/code.h"
#include "traces/regenerate/pages.h"

enum { SPACE_SHIFT = 32, ASID_BITS = 8 };

void lens_clear(struct lens *lens)
{
    ARRAY_CLEAR(lens->spans);
    ARRAY_CLEAR(lens->order);
    ARRAY_CLEAR(lens->addresses);
}

static guest_addr see(const struct lens *lens, guest_addr address)
{
    struct tlb_answer answer = pages_look_up(lens->batch.pages, address);
    if (lens->kind != LENS_MAPPED)
        return lens->kind == LENS_PHYSICAL || answer.is_cached ? answer.physical : ADDRESS_NONE;
    struct privilege privilege = lens->batch.privilege;
    guest_addr space = ((guest_addr)privilege.era << ASID_BITS | privilege.asid) + 1;
    return !answer.is_mapped  ? ADDRESS_NONE
           : answer.is_global ? address
                              : space << SPACE_SHIFT | address;
}

static void add_span(struct lens *lens, struct span span, guest_addr start)
{
    span.bias += start - span.start;
    span.start = start;
    span.version = 0;
    lens->batch.insn_count -= start == ADDRESS_NONE ? span.length : 0;
    ARRAY_PUSH(lens->spans, span);
}

/* No span is longer than a page, and the next page may lie anywhere. */
static void see_span(struct lens *lens, const struct span *span)
{
    unsigned on_page = (MMU_PAGE_BYTES - span->start % MMU_PAGE_BYTES) / INSN_BYTES;
    struct span rest = *span;
    if (on_page && on_page < span->length) {
        add_span(lens, span_part(span, 0, on_page), see(lens, span->start));
        struct span part = span_part(span, on_page, span->length);
        rest.start = part.start;
        rest.length = part.length;
        rest.references = part.references;
        rest.insns = part.insns;
    }
    add_span(lens, rest, see(lens, rest.start));
}

const struct batch *lens_apply(struct lens *lens, const struct batch *batch)
{
    if (!batch->pages)
        return batch;
    lens->batch = *batch;
    lens->batch.failed_stores = 0;
    lens->spans.count = lens->order.count = lens->addresses.count = 0;
    for (size_t i = 0; i < batch->span_count; i++)
        see_span(lens, batch->spans[i]);
    ARRAY_EACH (span, lens->spans)
        ARRAY_PUSH(lens->order, span);
    for (size_t i = 0; i < batch->address_count; i++) {
        guest_addr address = batch->addresses[i];
        address = address == ADDRESS_NONE ? address : see(lens, address);
        lens->batch.failed_stores += address == ADDRESS_NONE;
        ARRAY_PUSH(lens->addresses, address);
    }
    lens->batch.spans = lens->order.items;
    lens->batch.span_count = lens->order.count;
    lens->batch.addresses = lens->addresses.items;
    return &lens->batch;
}
