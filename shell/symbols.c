#include "shell/symbols.h"

#include <string.h>

#include "sim/base/text.h"

typedef bool (*symbol_visitor)(void *context, const struct placed_symbol *symbol);
typedef ARRAY(guest_addr) address_list;

struct image *symbols_program(struct view view)
{
    size_t count;
    const struct placement *placements = view_placements(view, &count), *lowest = NULL;
    for (size_t i = 0; i < count; i++)
        if (!lowest || placements[i].start < lowest->start)
            lowest = &placements[i];
    return lowest ? lowest->image : NULL;
}

typedef ARRAY(struct placement) placement_list;

static void add_placements(struct view view, const struct image *image, placement_list *list)
{
    size_t count;
    const struct placement *placements = view_placements(view, &count);
    for (size_t i = 0; i < count; i++)
        if (placements[i].image == image)
            ARRAY_PUSH(*list, placements[i]);
}

struct placement *symbols_search_order(struct view view, const struct image *first, size_t *count)
{
    placement_list ordered = {0};
    const struct image *program = symbols_program(view);
    add_placements(view, first, &ordered);
    if (program != first)
        add_placements(view, program, &ordered);
    struct image *const *images = machine_images(view.machine, count);
    for (size_t i = 0; i < *count; i++)
        if (images[i] != first && images[i] != program)
            add_placements(view, images[i], &ordered);
    *count = ordered.count;
    return ordered.items;
}

/* The caller frees them. */
static struct placement *placements_to_search(struct view view, const struct placement *only,
                                              size_t *count)
{
    *count = 1;
    return only ? alloc_copy(only, sizeof *only) : symbols_search_order(view, NULL, count);
}

static bool holds(const struct placement *placement, guest_addr address)
{
    return address >= placement->start && address < placement->end;
}

static bool visit_placement(const struct placement *placement, symbol_visitor visit, void *context)
{
    size_t count;
    const struct symbol *symbols = image_symbols(placement->image, &count);
    for (size_t i = 0; i < count; i++) {
        struct placed_symbol placed = {&symbols[i], placement->image,
                                       symbols[i].address + placement->bias};
        if (holds(placement, placed.address) && !visit(context, &placed))
            return false;
    }
    return true;
}

void symbols_each(struct view view, symbol_visitor visit, void *context)
{
    size_t count;
    struct placement *placements = placements_to_search(view, NULL, &count);
    for (size_t i = 0; i < count; i++)
        if (!visit_placement(&placements[i], visit, context))
            break;
    free(placements);
}

struct name_search {
    const char *name;
    struct placed_symbol best;
};

static bool consider_symbol(void *context, const struct placed_symbol *placed)
{
    struct name_search *search = context;
    bool exact = strcmp(placed->symbol->name, search->name) == 0 ||
                 strcmp(placed->symbol->linkage_name, search->name) == 0;
    if (exact || (!search->best.symbol && symbol_name_matches(placed->symbol->name, search->name)))
        search->best = *placed;
    return !exact;
}

bool symbols_find(struct view view, const char *name, struct placed_symbol *found)
{
    struct name_search search = {.name = name};
    symbols_each(view, consider_symbol, &search);
    *found = search.best;
    return found->symbol != NULL;
}

bool symbols_at(struct view view, guest_addr address, struct placed_symbol *found)
{
    struct place place = view_place(view, address);
    const struct symbol *symbol = image_symbol_at(place.image, place.address);
    if (symbol)
        *found = (struct placed_symbol){symbol, place.image,
                                        address - (place.address - symbol->address)};
    return symbol != NULL;
}

bool symbols_line_at(struct view view, guest_addr address, struct source_line *line)
{
    struct place place = view_place(view, address);
    return image_line_at(place.image, place.address, line);
}

static void add_address(address_list *list, guest_addr address)
{
    ARRAY_EACH (known, *list)
        if (*known == address)
            return;
    ARRAY_PUSH(*list, address);
}

struct function_search {
    const char *name;
    address_list found;
};

static bool consider_function(void *context, const struct placed_symbol *placed)
{
    struct function_search *search = context;
    if (placed->symbol->is_code && symbol_name_matches(placed->symbol->name, search->name))
        add_address(&search->found, placed->address);
    return true;
}

static void consider_unnamed(struct function_search *search, const struct placement *placement)
{
    if (strncmp(search->name, UNNAMED_PREFIX, strlen(UNNAMED_PREFIX)) != 0)
        return;
    guest_addr start = strtoull(search->name + strlen(UNNAMED_PREFIX), NULL, HEXADECIMAL);
    if (holds(placement, start + placement->bias) &&
        strcmp(image_procedure_at(placement->image, start)->name, search->name) == 0)
        add_address(&search->found, start + placement->bias);
}

guest_addr symbols_past_skippable(struct view view, guest_addr address)
{
    struct place place = view_place(view, address);
    return address + image_skippable_at(place.image, place.address);
}

size_t symbols_find_function(struct view view, const struct placement *only, const char *name,
                             guest_addr **addresses)
{
    struct function_search search = {.name = name};
    size_t count;
    struct placement *placements = placements_to_search(view, only, &count);
    for (size_t i = 0; i < count; i++) {
        visit_placement(&placements[i], consider_function, &search);
        consider_unnamed(&search, &placements[i]);
    }
    free(placements);
    ARRAY_EACH (address, search.found)
        *address = symbols_past_skippable(view, *address);
    *addresses = search.found.items;
    return search.found.count;
}

size_t symbols_find_line(struct view view, const struct placement *only, struct source_line *line,
                         guest_addr **addresses)
{
    const struct source_line wanted = *line;
    address_list found = {0};
    size_t count;
    struct placement *placements = placements_to_search(view, only, &count);
    for (const struct placement *placement = placements; count--; placement++) {
        struct source_line chosen = wanted;
        guest_addr *own = NULL;
        size_t own_count = image_find_line(placement->image, &chosen, &own);
        for (size_t i = 0; i < own_count; i++) {
            if (!holds(placement, own[i] + placement->bias))
                continue;
            if (found.count == 0)
                *line = chosen;
            add_address(&found, own[i] + placement->bias);
        }
        free(own);
    }
    free(placements);
    *addresses = found.items;
    return found.count;
}

struct suggestion_search {
    struct suggestion suggestion;
    bool code_only;
};

static bool consider_suggestion(void *context, const struct placed_symbol *placed)
{
    struct suggestion_search *search = context;
    if (placed->symbol->is_code || !search->code_only)
        text_suggest(&search->suggestion, placed->symbol->name);
    return true;
}

const char *symbols_suggest(struct view view, const char *name, bool code_only)
{
    struct suggestion_search search = {{.typed = name}, code_only};
    symbols_each(view, consider_suggestion, &search);
    return search.suggestion.best;
}
