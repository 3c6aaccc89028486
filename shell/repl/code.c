#include "shell/repl/code.h"

#include "shell/symbols.h"

bool code_fetch(struct machine *machine, guest_addr address, struct insn *insn)
{
    const struct isa *isa = machine_isa(machine);
    uint8_t bytes[INSN_BYTES];
    if (!memory_peek(machine_memory(machine), address, bytes, INSN_BYTES))
        return false;
    isa->decode(isa, (uint32_t)bytes_load(bytes, INSN_BYTES, isa->big_endian), address, insn);
    return true;
}

struct procedure code_procedure_at(const struct machine *machine, guest_addr address)
{
    struct place place = machine_place_of(machine, address);
    struct procedure procedure = *image_procedure_at(place.image, place.address);
    size_t count;
    const struct placement *placements = machine_placements(machine, &count);
    for (size_t i = 0; i < count; i++) {
        const struct placement *at = &placements[i];
        if (address >= at->start && address < at->end) {
            procedure.start = MAX(procedure.start, at->start - at->bias) + at->bias;
            procedure.end = MIN(procedure.end, at->end - at->bias) + at->bias;
        }
    }
    return procedure;
}

bool code_statement_at(const struct machine *machine, guest_addr address, struct source_line *line)
{
    struct place place = machine_place_of(machine, address);
    return image_statement_at(place.image, place.address, line);
}

struct source_line code_stop_line(const struct machine *machine, guest_addr address)
{
    struct source_line line;
    bool known =
        code_statement_at(machine, address, &line) || symbols_line_at(machine, address, &line);
    return known ? line : (struct source_line){0};
}

bool code_is_in_file(const struct machine *machine, guest_addr address)
{
    struct place place = machine_place_of(machine, address);
    return image_word_at(place.image, place.address - place.address % INSN_BYTES, &(uint32_t){0});
}
