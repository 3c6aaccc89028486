#include "shell/repl/location.h"

#include <ctype.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>

#include "shell/number.h"
#include "shell/repl/code.h"
#include "shell/repl/names.h"
#include "shell/repl/scope.h"
#include "shell/repl/show.h"
#include "shell/repl/words.h"
#include "shell/symbols.h"
#include "sim/base/text.h"
#include "sim/mmu.h"

enum { NO_IMAGE = 0, PROGRAM_IMAGE = 1 }; /* in machine_images */

static bool locate_address(struct repl *repl, guest_addr address, struct location *location)
{
    struct view view = repl_view(repl);
    size_t count;
    struct image *const *images = machine_images(view.machine, &count);
    struct place place = view_place(view, address);
    /* An address from objdump or a report is the program's own, and the run has it elsewhere. */
    if (!mmu_flags_at(view_memory(view), address) && count > PROGRAM_IMAGE &&
        image_word_at(images[PROGRAM_IMAGE], address, &(uint32_t){0}))
        place = (struct place){images[PROGRAM_IMAGE], address};

    *location = (struct location){LOCATION_ADDRESS, .address = address};
    if (place.image != images[NO_IMAGE]) {
        location->name = alloc_string(image_path(place.image));
        location->address = place.address;
    }
    return true;
}

static bool parse_address(struct repl *repl, const char *text, struct location *location)
{
    guest_addr address;
    if (!scope_evaluate_address(repl, text, &address))
        return false;
    if (address % INSN_BYTES)
        return REPL_FAIL(repl, text, "0x%" PRIx64 " is not a multiple of %d, as instructions are",
                         address, INSN_BYTES);
    return locate_address(repl, address, location);
}

static bool parse_line(struct repl *repl, const char *file, const char *text,
                       struct location *location)
{
    uint64_t line;
    if (!number_parse_count(text, &line, &repl->error) || line == 0 || line > INT_MAX)
        return REPL_FAIL(repl, text, "expected a line number");
    if (!file)
        return REPL_FAIL(repl, text, "no source file is current; write FILE:%s", text);
    *location = (struct location){LOCATION_LINE, alloc_string(file), .line = (unsigned)line};
    return true;
}

static char *unquote(char *text)
{
    size_t length = strlen(text);
    if (length < 2 || !strchr("'\"", *text) || text[length - 1] != *text)
        return text;
    text[length - 1] = '\0';
    return text + 1;
}

bool location_parse(struct repl *repl, char *text, struct location *location)
{
    text = unquote(words_trim(text));
    if (!*text)
        return locate_address(repl, repl_pc(repl), location);
    if (*text == '*')
        return parse_address(repl, text + 1, location);
    char *colon = strrchr(text, ':');
    if (colon && colon > text && (colon[-1] == ':' || strchr(colon, ']')))
        colon = NULL; /* it is C++'s, as in "ns::f[abi:cxx11]" */
    if (colon == text)
        return REPL_FAIL(repl, text, "expected a file before the ':'");
    if (colon) {
        *colon = '\0';
        return parse_line(repl, unquote(text), words_trim(colon + 1), location);
    }
    if (*text == '$' || strncmp(text, "0x", strlen("0x")) == 0)
        return REPL_FAIL(repl, text, "an address is written with a star: *%s", text);
    if (isdigit((unsigned char)*text))
        return parse_line(repl, show_current_file(repl), text, location);
    if (strpbrk(text, " \t+-") && !strpbrk(text, "(<") && !strstr(text, "operator"))
        return REPL_FAIL(repl, text,
                         "expected FUNCTION, FILE:LINE, LINE or *ADDRESS; see `help break`");
    *location = (struct location){LOCATION_FUNCTION, .name = alloc_string(text)};
    return true;
}

void location_clear(struct location *location)
{
    free(location->name);
    location->name = NULL;
}

static size_t find_address(const struct location *location, struct view view,
                           const struct placement *only, guest_addr **addresses)
{
    struct addresses found = {0};
    size_t count = 1;
    const struct placement *placements = only ? only : view_placements(view, &count);
    for (const struct placement *at = placements; at && at < placements + count; at++) {
        guest_addr address = location->address + (location->name ? at->bias : 0);
        if (address >= at->start && address < at->end &&
            (!location->name || strcmp(location->name, image_path(at->image)) == 0))
            ARRAY_PUSH(found, address);
    }
    if (!found.count && !location->name && !only)
        ARRAY_PUSH(found, location->address);
    *addresses = found.items;
    return found.count;
}

static size_t find_line(const struct location *location, struct view view,
                        const struct placement *only, guest_addr **addresses)
{
    guest_addr *lowest;
    struct source_line wanted = {location->name, location->line};
    size_t count = symbols_find_line(view, only, &wanted, &lowest);
    struct addresses found = {0};
    for (size_t i = 0; i < count; i++) {
        struct source_line line = location_line(location, view, lowest[i]);
        code_add_line_entries(view, lowest[i], &line, &found);
    }
    free(lowest);
    *addresses = found.items;
    return found.count;
}

/* A function's cold part is no entry to it, unless it is asked for by name. */
static size_t drop_cold_parts(struct view view, const char *name, guest_addr *addresses,
                              size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        struct placed_symbol found;
        if (strstr(name, ".cold") || !symbols_at(view, addresses[i], &found) ||
            !strstr(found.symbol->name, ".cold"))
            addresses[kept++] = addresses[i];
    }
    return kept;
}

size_t location_find(const struct location *location, struct view view,
                     const struct placement *only, guest_addr **addresses)
{
    *addresses = NULL;
    if (location->kind == LOCATION_ADDRESS)
        return find_address(location, view, only, addresses);
    if (location->kind == LOCATION_LINE)
        return find_line(location, view, only, addresses);
    size_t count = symbols_find_function(view, only, location->name, addresses);
    return drop_cold_parts(view, location->name, *addresses, count);
}

static bool consider_file(void *suggestion, const struct placed_symbol *placed)
{
    struct source_line line;
    if (placed->symbol->is_code && image_line_at(placed->image, placed->symbol->address, &line))
        text_suggest(suggestion, text_base_name(line.file));
    return true;
}

bool location_explain(const struct location *location, struct view view, struct error *error)
{
    const char *name = location->name;
    if (location->kind == LOCATION_ADDRESS)
        return error_set(error, "%s has no code at 0x%" PRIx64, name, location->address);
    if (location->kind == LOCATION_FUNCTION) {
        if (symbols_find(view, name, &(struct placed_symbol){0}))
            return error_set(error, "'%s' is data, not a function", name);
        error_set(error, "no function '%s'%s", name,
                  names_hint(view.machine, NAMES_FUNCTIONS, name).text);
        return true;
    }
    guest_addr *addresses;
    size_t count = symbols_find_line(view, NULL, &(struct source_line){name, 1}, &addresses);
    free(addresses);
    if (count)
        return error_set(error, "%s has no code at or after line %u", text_base_name(name),
                         location->line);
    struct suggestion suggestion = {.typed = text_base_name(name)};
    symbols_each(view, consider_file, &suggestion);
    error_set(error, "no source file '%s'%s", name, suggestion.best ? "" : " (lines need -g)");
    error_add_advice(error, suggestion.best, NULL);
    return true;
}

struct source_line location_line(const struct location *location, struct view view,
                                 guest_addr address)
{
    struct source_line line = {location->name, location->line};
    struct image *image = view_place(view, address).image;
    guest_addr *addresses = NULL;
    bool chosen = location->kind == LOCATION_LINE && image_find_line(image, &line, &addresses);
    free(addresses);
    return chosen ? line : code_stop_line(view, address);
}

size_t location_resolve(struct repl *repl, char *text, guest_addr **addresses)
{
    struct location location;
    if (!location_parse(repl, text, &location))
        return 0;
    size_t count = location_find(&location, repl_view(repl), NULL, addresses);
    if (!count) {
        location_explain(&location, repl_view(repl), &repl->error);
        free(*addresses);
    }
    location_clear(&location);
    return count;
}

void location_print(const struct location *location)
{
    if (location->kind == LOCATION_ADDRESS)
        printf("*0x%" PRIx64 "%s", location->address, location->name ? " of " : "");
    if (location->name)
        text_print(stdout, text_base_name(location->name));
    if (location->kind == LOCATION_LINE)
        printf(":%u", location->line);
}
