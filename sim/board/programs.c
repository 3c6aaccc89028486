#include "sim/board/programs.h"

#include <string.h>

#include "sim/board/malta.h"

enum { LEAST_CODE_BYTES = 32, PAGE_MASK = -MMU_PAGE_BYTES };

static struct image *image_of(const struct board *board, unsigned number)
{
    return machine_images(board->machine, &(size_t){0})[number];
}

/* The index. */

static uint64_t hash_start(const uint8_t *code)
{
    uint64_t words[2];
    memcpy(words, code, sizeof words);
    return words[0] * MAP_GOLDEN + words[1];
}

static void index_page(struct page_index *index, unsigned number, const struct image *image,
                       struct extent code)
{
    unsigned offset = code.start % MMU_PAGE_BYTES;
    if (MIN(code.end - code.start, MMU_PAGE_BYTES - offset) < 2 * sizeof(uint64_t))
        return;
    uint64_t hash = hash_start(image_code_bytes(image, code.start));
    if (!hash) /* any cleared page starts like that */
        return;
    ARRAY_PUSH(index->pages, (struct known_page){(uint16_t)number, (uint32_t)code.start - offset,
                                                 map_get_number(&index->starts, offset, hash)});
    map_put_number(&index->starts, offset, hash, index->pages.count);
    ARRAY_EACH (known, index->offsets)
        if (*known == offset)
            return;
    ARRAY_PUSH(index->offsets, offset);
}

static void build_index(struct board *board)
{
    struct page_index *index = &board->page_index;
    size_t count;
    struct image *const *images = machine_images(board->machine, &count);
    for (unsigned number = 0; number < MIN(count, UINT16_MAX); number++) {
        struct extent code = image_code_after(images[number], 0);
        bool is_user = number >= IMAGE_FIRST_GIVEN && code.end && code.end <= KSEG0;
        ARRAY_PUSH(index->extents, is_user
                                       ? image_extent_after(images[number], code.start & PAGE_MASK)
                                       : (struct extent){0});
        for (; is_user && code.end && code.end <= KSEG0;
             code = image_code_after(images[number], (code.start & PAGE_MASK) + MMU_PAGE_BYTES))
            index_page(index, number, images[number], code);
    }
    index->is_built = true;
}

void programs_clear_index(struct page_index *index)
{
    ARRAY_CLEAR(index->pages);
    ARRAY_CLEAR(index->offsets);
    ARRAY_CLEAR(index->extents);
    map_clear(&index->starts);
}

/* How many bytes of code the image has in its page, or -1 if they are not these. */
static int compare_page(const struct image *image, guest_addr page, const uint8_t *bytes)
{
    int same = 0;
    guest_addr end = page + MMU_PAGE_BYTES;
    for (struct extent code = image_code_after(image, page); code.end && code.start < end;
         code = image_code_after(image, code.end)) {
        size_t size = MIN(code.end, end) - code.start;
        if (memcmp(image_code_bytes(image, code.start), bytes + (code.start - page), size) != 0)
            return -1;
        same += (int)size;
    }
    return same;
}

/* Of two with the same page, the one that is at its own address is the likelier. */
static const struct known_page *identify(const struct board *board, uint32_t page,
                                         const uint8_t *bytes)
{
    const struct page_index *index = &board->page_index;
    const struct known_page *found = NULL;
    ARRAY_EACH (offset, index->offsets) {
        for (size_t at = map_get_number(&index->starts, *offset, hash_start(bytes + *offset));
             at;) {
            const struct known_page *known = &index->pages.items[at - 1];
            if ((!found || known->address == page) &&
                compare_page(image_of(board, known->image), known->address, bytes) >=
                    LEAST_CODE_BYTES)
                found = known;
            at = known->next;
        }
    }
    return found;
}

/* Layouts. */

/* It is empty for a slot that is, and for what only a damaged file could say. */
static struct placement placement_of(const struct board *board, const struct user_layout *layout,
                                     size_t slot)
{
    const struct page_index *index = &board->page_index;
    unsigned number = layout->images[slot];
    struct extent own =
        number < index->extents.count ? index->extents.items[number] : (struct extent){0};
    uint64_t bias = (uint64_t)(int32_t)layout->biases[slot], start = own.start + bias;
    if (!own.end || start >= KSEG0)
        return (struct placement){0};
    return (struct placement){start, MIN(own.end + bias, KSEG0), bias, image_of(board, number)};
}

static bool has_code_at(const struct board *board, const struct user_layout *layout, uint32_t pc)
{
    for (size_t slot = 0; slot < LAYOUT_IMAGES && layout->images[slot]; slot++) {
        struct placement placed = placement_of(board, layout, slot);
        if (placed.image && image_word_at(placed.image, pc - placed.bias, &(uint32_t){0}))
            return true;
    }
    return false;
}

/* A new ASID mostly goes to a process that has just forked, or to its child. So it starts with the
 * latest layout that could be running here, which lasts until a page says otherwise. */
static struct user_layout guess_layout(const struct board *board, uint32_t pc)
{
    static const struct user_layout empty;
    const struct user_layout *best = &empty;
    for (size_t asid = 0; asid <= ENTRY_HI_ASID; asid++) {
        const struct user_layout *layout = &board->state.programs.layouts[asid];
        if (layout->used > best->used && has_code_at(board, layout, pc))
            best = layout;
    }
    return *best;
}

static void learn_page(struct board *board, struct user_layout *layout, uint32_t page, bool is_run)
{
    uint32_t physical, place;
    enum tlb_result result = tlb_translate(&board->state.tlb, &board->state.cp0, page, &physical);
    if (page >= KSEG0 || !(result == TLB_CLEAN || (is_run && result == TLB_WRITABLE)) ||
        !bus_find_memory(board, physical, &place))
        return;
    const uint8_t *bytes = memory_view(machine_memory(board->machine), place, MMU_PAGE_BYTES, 0);
    size_t slot = 0;
    for (; bytes && slot < LAYOUT_IMAGES && layout->images[slot]; slot++) {
        struct placement placed = placement_of(board, layout, slot);
        int same = placed.image ? compare_page(placed.image, page - placed.bias, bytes) : 0;
        if (same > 0)
            return;
        if (same < 0) {
            *layout = (struct user_layout){0};
            slot = 0;
            break;
        }
    }
    const struct known_page *known = bytes ? identify(board, page, bytes) : NULL;
    if (known && slot < LAYOUT_IMAGES) {
        layout->images[slot] = known->image;
        layout->biases[slot] = page - known->address;
    }
}

static void place_layout(struct board *board, const struct user_layout *layout)
{
    struct user_layout *placed = &board->state.programs.placed;
    if (!memcmp(placed->images, layout->images, sizeof layout->images) &&
        !memcmp(placed->biases, layout->biases, sizeof layout->biases))
        return;
    for (size_t slot = 0; slot < LAYOUT_IMAGES; slot++) {
        struct placement old = placement_of(board, placed, slot);
        if (old.image)
            machine_place_image(board->machine,
                                &(struct placement){old.start, old.end, 0, image_of(board, 0)});
    }
    *placed = *layout;
    for (size_t slot = 0; slot < LAYOUT_IMAGES; slot++) {
        struct placement next = placement_of(board, placed, slot);
        if (next.image)
            machine_place_image(board->machine, &next);
    }
}

/* A page comes into the TLB for a miss, with its neighbour, and the handler then returns here. */
void programs_follow(struct board *board, uint32_t pc)
{
    if (!board->page_index.is_built)
        build_index(board);
    if (!board->page_index.pages.count)
        return;
    struct privilege privilege = exceptions_privilege(&board->mmu);
    struct user_layout *layout = &board->state.programs.layouts[privilege.asid];
    if (!layout->used || layout->era != privilege.era)
        *layout = guess_layout(board, pc);
    uint32_t missed = board->state.cp0.regs[CP0_BAD_VADDR] & ENTRY_HI_PAGES;
    learn_page(board, layout, pc & (uint32_t)PAGE_MASK, true);
    learn_page(board, layout, missed, false);
    learn_page(board, layout, missed + MMU_PAGE_BYTES, false);
    layout->era = privilege.era;
    layout->used = 1 + machine_now(board->machine);
    place_layout(board, layout);
}
