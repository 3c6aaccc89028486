/* Points the transfers of assembled code at their targets. One that does not reach goes by its
 * veneer, or else hops from island to island. */
#include "profiler/rewrite/assembler.h"

static struct item *item_at(const struct assembler *as, size_t index)
{
    return &as->sections[SECTION_HOT].items.items[index];
}

static guest_addr address_of(const struct assembler *as, size_t index)
{
    return as->start + index * INSN_BYTES;
}

/* A signal on the way finds the transfer behind it. */
static struct progress progress_at(const struct assembler *as, label to, struct progress otherwise)
{
    const struct label_place *place = &as->labels.items[to - 1];
    return place->is_fixed ? otherwise : item_at(as, place->where)->progress;
}

/* Of those that the word reaches and that have room, the nearest to `to`; or NULL. */
static struct island *choose_island(const struct assembler *as, uint32_t word, guest_addr pc,
                                    guest_addr to)
{
    struct island *best = NULL;
    uint64_t least = DISTANCE(pc, to);
    ARRAY_EACH (island, as->islands) {
        guest_addr hop = address_of(as, island->next), end = address_of(as, island->end);
        if (island->next < island->end && MAX(DISTANCE(hop, to), DISTANCE(end, to)) < least &&
            as->target->aim(&word, pc, hop)) {
            best = island;
            least = DISTANCE(hop, to);
        }
    }
    return best;
}

bool asm_aim(struct assembler *as, uint32_t *word, guest_addr pc, label to,
             struct progress progress)
{
    guest_addr address = asm_address(as, to);
    if (as->target->aim(word, pc, address))
        return true;
    struct island *island = choose_island(as, *word, pc, address);
    if (!island)
        return false;
    size_t known = map_get_number(&as->hops, island->end, address);
    if (known && as->target->aim(word, pc, address_of(as, known)))
        return true;
    size_t hop = island->next++;
    map_put_number(&as->hops, island->end, address, hop);
    struct item *item = item_at(as, hop);
    *item =
        (struct item){asm_encode(as, OP_GOTO, 0, 0, 0), .progress = progress_at(as, to, progress)};
    return as->target->aim(word, pc, address_of(as, hop)) &&
           asm_aim(as, &item->word, address_of(as, hop), to, progress);
}

bool asm_place(struct assembler *as, guest_addr start, guest_addr needed_start,
               guest_addr needed_end)
{
    as->start = start;
    for (size_t i = 0; i < as->flushed; i++) {
        struct item *item = item_at(as, i);
        if (!item->to)
            continue;
        guest_addr pc = address_of(as, i), to = asm_address(as, item->to);
        const struct label_place *place = &as->labels.items[item->to - 1];
        if (as->target->aim(&item->word, pc, to))
            continue;
        if (item->veneer && as->target->aim(&item->word, pc, asm_address(as, item->veneer))) {
            struct item *veneer = item_at(as, as->labels.items[item->veneer - 1].where);
            veneer->progress = progress_at(as, item->to, item->progress);
            veneer->rewind = 0;
        } else if (place->is_fixed && (to < needed_start || to >= needed_end)) {
            item->word = asm_encode(as, OP_TRAP, 0, 0, 0);
        } else if (!asm_aim(as, &item->word, pc, item->to, item->progress)) {
            return false;
        }
    }
    return true;
}
