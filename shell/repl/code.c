#include "shell/repl/code.h"

#include "shell/symbols.h"
#include "sim/base/map.h"
#include "sim/mmu.h"

bool code_fetch(struct view view, guest_addr address, struct insn *insn)
{
    const struct isa *isa = view_isa(view);
    uint8_t bytes[INSN_BYTES];
    if (!mmu_peek(view_memory(view), address, bytes, INSN_BYTES))
        return false;
    isa->decode(isa, (uint32_t)bytes_load(bytes, INSN_BYTES, isa->big_endian), address, insn);
    return true;
}

bool code_fetch_from_file(struct view view, guest_addr address, struct insn *insn)
{
    const struct isa *isa = view_isa(view);
    struct place place = view_place(view, address);
    uint32_t word;
    if (!image_word_at(place.image, place.address, &word))
        return false;
    isa->decode(isa, word, address, insn);
    return true;
}

struct procedure code_procedure_at(struct view view, guest_addr address)
{
    struct place place = view_place(view, address);
    struct procedure procedure = *place_procedure(place);
    size_t count;
    const struct placement *placements = view_placements(view, &count);
    for (size_t i = 0; i < count; i++) {
        const struct placement *at = &placements[i];
        if (address >= at->start && address < at->end) {
            procedure.start = MAX(procedure.start, at->start - at->bias) + at->bias;
            procedure.end = MIN(procedure.end, at->end - at->bias) + at->bias;
        }
    }
    return procedure;
}

bool code_statement_at(struct view view, guest_addr address, struct source_line *line)
{
    struct place place = view_place(view, address);
    return image_statement_at(place.image, place.address, line);
}

struct source_line code_stop_line(struct view view, guest_addr address)
{
    struct source_line line;
    bool known = code_statement_at(view, address, &line) || symbols_line_at(view, address, &line);
    return known ? line : (struct source_line){0};
}

bool code_is_in_file(struct view view, guest_addr address)
{
    return code_fetch_from_file(view, address - address % INSN_BYTES, &(struct insn){0});
}

struct line_search {
    struct view view;
    const struct source_line *line;
    struct addresses *entries, to_visit;
    struct map visited, added;
    bool incomplete; /* a jump table hides some paths */
};

static void add_entry(struct line_search *search, guest_addr address)
{
    address = symbols_past_skippable(search->view, address);
    if (!map_get_number(&search->added, address, 0))
        ARRAY_PUSH(*search->entries, address);
    map_put_number(&search->added, address, 0, true);
}

static bool ends_path(struct line_search *search, guest_addr address)
{
    struct place place = view_place(search->view, address);
    bool starts_line = image_starts_line(place.image, place.address, search->line);
    if (starts_line)
        add_entry(search, address);
    return starts_line;
}

static void visit(struct line_search *search, guest_addr pc)
{
    struct insn insn;
    if (map_get_number(&search->visited, pc, 0) || ends_path(search, pc) ||
        !code_fetch_from_file(search->view, pc, &insn))
        return;
    map_put_number(&search->visited, pc, 0, true);
    bool delayed = insn.flags & INSN_DELAYED;
    bool slot_ends = delayed && ends_path(search, pc + INSN_BYTES);
    bool leaves = insn.flow == FLOW_JUMP || insn.flow == FLOW_RETURN;
    if ((!leaves || insn.flags & INSN_CONDITIONAL) && (!slot_ends || insn.flags & INSN_ANNULS))
        ARRAY_PUSH(search->to_visit, pc + (1 + delayed) * INSN_BYTES);
    if (insn.flow != FLOW_JUMP || slot_ends)
        return;
    if (insn.flags & INSN_INDIRECT)
        search->incomplete |= !(insn.flags & INSN_TAIL_CALL);
    else
        ARRAY_PUSH(search->to_visit, insn.target);
}

void code_add_line_entries(struct view view, guest_addr lowest, const struct source_line *line,
                           struct addresses *entries)
{
    struct procedure procedure = code_procedure_at(view, lowest);
    struct line_search search = {.view = view, .line = line, .entries = entries};
    ARRAY_PUSH(search.to_visit, procedure.start);
    while (search.to_visit.count) {
        guest_addr pc = search.to_visit.items[--search.to_visit.count];
        if (pc >= procedure.start && pc < procedure.end)
            visit(&search, pc);
    }
    if (search.incomplete || !search.added.count)
        add_entry(&search, lowest);
    ARRAY_CLEAR(search.to_visit);
    map_clear(&search.visited);
    map_clear(&search.added);
}
