#include "shell/repl/code.h"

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

bool code_starts_statement(const struct machine *machine, guest_addr address)
{
    struct place place = machine_place_of(machine, address);
    return image_starts_statement(place.image, place.address);
}

bool code_is_in_file(struct machine *machine, guest_addr address)
{
    return memory_allows(machine_memory(machine), address, 1, MEMORY_EXEC) &&
           machine_place_of(machine, address).image != machine_images(machine, &(size_t){0})[0];
}
