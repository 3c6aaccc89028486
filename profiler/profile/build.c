/* Makes a profile from a tally, copying what it needs from the images. Each of the profile's arrays
 * is finished before the next points into it. */
#include <string.h>

#include "profiler/cycles.h"
#include "profiler/profile/contexts.h"
#include "profiler/profile/system.h"
#include "profiler/profile/threads.h"
#include "profiler/tally_maps.h"

/* An instruction that ran. */
struct ran {
    struct profile_place place;
    uint32_t word;
    uint64_t count;
};

struct build {
    const struct tally *tally;
    struct profile *profile;
    ARRAY(struct image *) images; /* in step with the profile's */
    ARRAY(struct ran) ran;        /* in the order of the profile's instructions */
    struct map file_copies;       /* from an image's string to the profile's */
};

static struct profile_place place_of(const struct build *build, uint64_t number)
{
    return profile_place_from_run(build->profile, build->tally->places.items[number]);
}

static struct image *original_of(const struct build *build, const struct profile_image *image)
{
    size_t index = (size_t)(image - build->profile->images.items);
    assert(build->images.items && index < build->images.count);
    return build->images.items[index];
}

/* What the counts that stand need to have in the profile. */
enum need { NEED_NOTHING, NEED_IMAGE, NEED_PROCEDURE };

static void note_needs(uint8_t *needs, const struct map *map, enum need first, enum need second)
{
    MAP_EACH (slot, *map) {
        needs[slot->key[0]] = MAX(needs[slot->key[0]], first);
        if (second != NEED_NOTHING)
            needs[slot->key[1]] = MAX(needs[slot->key[1]], second);
    }
}

/* One for each of the tally's places. The caller frees them. */
static uint8_t *find_needs(const struct tally *tally)
{
    uint8_t *needs = alloc_zeroed(tally->places.count, 1);
    note_needs(needs, &tally->rewritten, NEED_PROCEDURE, NEED_NOTHING);
    note_needs(needs, &tally->edges[false], NEED_IMAGE, NEED_IMAGE);
    note_needs(needs, &tally->edges[true], NEED_IMAGE, NEED_IMAGE);
    for (enum cost cost = 0; cost < COSTS; cost++) {
        note_needs(needs, &tally->procedures[cost], NEED_PROCEDURE, NEED_NOTHING);
        note_needs(needs, &tally->arcs[cost], NEED_PROCEDURE, NEED_PROCEDURE);
    }
    return needs;
}

/* Keeps them in order of path, and those of one path in the order met. */
static void insert_image(struct build *build, struct image *image)
{
    ARRAY_EACH (known, build->images)
        if (*known == image)
            return;
    ARRAY_PUSH(build->images, image);
    struct image **at = &build->images.items[build->images.count - 1];
    for (; at > build->images.items && strcmp(image_path(at[-1]), image_path(image)) > 0; at--)
        at[0] = at[-1];
    *at = image;
}

static bool has_counts(const struct tally_page *page)
{
    uint64_t any = 0;
    for (unsigned i = 0; i < TALLY_PAGE_INSNS; i++)
        any |= page->counts[i];
    return any;
}

static void copy_images(struct build *build, const uint8_t *needs)
{
    for (size_t i = 0; i < build->tally->places.count; i++)
        if (needs[i] >= NEED_IMAGE)
            insert_image(build, build->tally->places.items[i].image);
    ARRAY_EACH (page, build->tally->all_pages)
        if (has_counts(*page))
            insert_image(build, (*page)->start.image);

    ARRAY_EACH (image, build->images) {
        struct profile_image copy = {.path = alloc_string(image_path(*image)),
                                     .isa = image_isa(*image)};
        size_t count = 0;
        const struct symbol *symbols = image_symbols(*image, &count);
        for (size_t i = 0; i < count; i++)
            if (symbols[i].is_code)
                ARRAY_PUSH(copy.symbols, (struct profile_symbol){alloc_string(symbols[i].name),
                                                                 symbols[i].address});
        ARRAY_PUSH(build->profile->images, copy);
    }
    ARRAY_EACH (copy, build->profile->images)
        map_put(&build->profile->origins, (uintptr_t)original_of(build, copy), 0, copy);
}

static int compare_ran(const void *left, const void *right)
{
    const struct ran *a = left, *b = right;
    int order = profile_compare_places(a->place, b->place);
    return order ? order : COMPARE(a->word, b->word);
}

struct placed_page {
    struct profile_place start;
    const struct tally_page *page;
};

static int compare_pages(const void *left, const void *right)
{
    const struct placed_page *a = left, *b = right;
    return profile_compare_places(a->start, b->start);
}

static void list_what_ran(struct build *build)
{
    ARRAY(struct placed_page) pages = {0};
    ARRAY_EACH (page, build->tally->all_pages)
        if (has_counts(*page))
            ARRAY_PUSH(pages, (struct placed_page){
                                  profile_place_from_run(build->profile, (*page)->start), *page});
    ARRAY_SORT(pages, compare_pages);
    ARRAY_EACH (each, pages) {
        struct profile_place place = each->start;
        for (unsigned i = 0; i < TALLY_PAGE_INSNS; i++, place.address += INSN_BYTES)
            if (each->page->counts[i])
                ARRAY_PUSH(build->ran,
                           (struct ran){place, each->page->words[i], each->page->counts[i]});
    }
    ARRAY_CLEAR(pages);
    MAP_EACH (slot, build->tally->rewritten)
        ARRAY_PUSH(build->ran, (struct ran){place_of(build, slot->key[0]), (uint32_t)slot->key[1],
                                            slot->number});
    if (build->tally->rewritten.count)
        ARRAY_SORT(build->ran, compare_ran);
}

/* Returns the procedure at the place. */
static const struct procedure *copy_procedure(struct build *build, struct map *copied,
                                              struct profile_place place)
{
    const struct procedure *procedure =
        image_procedure_at(original_of(build, place.image), place.address);
    if (!map_get_number(copied, (uintptr_t)procedure, 0))
        ARRAY_PUSH(build->profile->procedures, (struct profile_procedure){
                                                   .name = alloc_string(procedure->name),
                                                   .image = place.image,
                                                   .start = procedure->start,
                                                   .end = procedure->end,
                                               });
    map_put_number(copied, (uintptr_t)procedure, 0, true);
    return procedure;
}

static void copy_procedures(struct build *build, const uint8_t *needs)
{
    struct map copied = {0};
    for (size_t i = 0; i < build->tally->places.count; i++)
        if (needs[i] >= NEED_PROCEDURE)
            copy_procedure(build, &copied, place_of(build, i));
    struct profile_place end = {0};
    ARRAY_EACH (ran, build->ran)
        if (ran->place.image != end.image || ran->place.address >= end.address)
            end = (struct profile_place){ran->place.image,
                                         copy_procedure(build, &copied, ran->place)->end};
    map_clear(&copied);
    ARRAY_SORT(build->profile->procedures, profile_compare_procedures);
}

static struct profile_procedure *procedure_starting(const struct build *build, uint64_t number)
{
    struct profile_place place = place_of(build, number);
    struct profile_procedure key = {.image = place.image, .start = place.address};
    assert(build->profile->procedures.items);
    struct profile_procedure *found =
        bsearch(&key, build->profile->procedures.items, build->profile->procedures.count,
                sizeof key, profile_compare_procedures);
    assert(found);
    return found;
}

static void copy_costs(struct build *build)
{
    const struct tally *tally = build->tally;
    MAP_EACH (slot, tally->procedures[COST_CALLS])
        procedure_starting(build, slot->key[0])->calls = slot->number;
    MAP_EACH (slot, tally->procedures[COST_INCLUSIVE])
        procedure_starting(build, slot->key[0])->inclusive = slot->number;

    for (enum cost cost = 0; cost < COSTS; cost++) {
        MAP_EACH (slot, tally->arcs[cost]) {
            uint64_t caller = slot->key[0], callee = slot->key[1];
            struct profile_arc arc = {
                procedure_starting(build, caller),
                procedure_starting(build, callee),
                map_get_number(&tally->arcs[COST_CALLS], caller, callee),
                map_get_number(&tally->arcs[COST_INCLUSIVE], caller, callee),
            };
            if (cost == COST_CALLS || !arc.calls)
                ARRAY_PUSH(build->profile->arcs, arc);
        }
    }
    ARRAY_SORT(build->profile->arcs, profile_compare_arcs);
}

static void copy_transfers(struct build *build)
{
    for (int taken = 0; taken < 2; taken++) {
        MAP_EACH (slot, build->tally->edges[taken])
            ARRAY_PUSH(build->profile->transfers,
                       (struct profile_transfer){place_of(build, slot->key[0]),
                                                 place_of(build, slot->key[1]), taken,
                                                 slot->number});
    }
    ARRAY_SORT(build->profile->transfers, profile_compare_transfers);
}

static void add_insn(struct build *build, struct profile_insn insn)
{
    struct source_line line;
    if (image_line_at(original_of(build, insn.procedure->image), insn.address, &line)) {
        char *file = map_get(&build->file_copies, (uintptr_t)line.file, 0);
        if (!file) {
            file = alloc_string(line.file);
            ARRAY_PUSH(build->profile->files, file);
            map_put(&build->file_copies, (uintptr_t)line.file, 0, file);
        }
        insn.file = file;
        insn.line = line.line;
    }
    ARRAY_PUSH(build->profile->insns, insn);
}

/* Adds the image's instructions from `start` up to `end`, as far as it has them. */
static void add_idle_insns(struct build *build, const struct profile_procedure *procedure,
                           guest_addr start, guest_addr end)
{
    const struct image *image = original_of(build, procedure->image);
    struct profile_insn insn = {.procedure = procedure, .address = start};
    for (; insn.address < end && image_word_at(image, insn.address, &insn.word);
         insn.address += INSN_BYTES)
        add_insn(build, insn);
}

/* The procedure has an instruction that ran, which ends the search. */
static void drop_padding(struct profile *profile)
{
    const struct profile_insn *last = &profile->insns.items[profile->insns.count - 1];
    for (; !last->count && !last->word && !(profile_decode(last - 1).flags & INSN_DELAYED); last--)
        profile->insns.count--;
}

static void copy_insns(struct build *build)
{
    size_t next = 0;
    ARRAY_EACH (procedure, build->profile->procedures) {
        size_t first = next;
        guest_addr idle = procedure->start;
        for (; next < build->ran.count; next++) {
            const struct ran *ran = &build->ran.items[next];
            if (ran->place.image != procedure->image || ran->place.address >= procedure->end)
                break;
            add_idle_insns(build, procedure, idle, ran->place.address);
            add_insn(build, (struct profile_insn){.procedure = procedure,
                                                  .address = ran->place.address,
                                                  .count = ran->count,
                                                  .word = ran->word});
            idle = ran->place.address + INSN_BYTES;
        }
        if (next > first) {
            add_idle_insns(build, procedure, idle, procedure->end);
            drop_padding(build->profile);
        }
    }
}

static const struct profile_procedure *find_procedure(const struct profile *profile,
                                                      const void *procedure)
{
    return profile_procedure_from_run(profile, procedure);
}

/* A file that is loaded twice may be two images in a run. */
static struct profile *join_twins(struct profile *profile)
{
    for (size_t i = 1; i < profile->images.count; i++) {
        if (strcmp(profile->images.items[i - 1].path, profile->images.items[i].path) == 0) {
            struct profile *joined = profile_create_merged(&profile, 1);
            profile_destroy(profile);
            return joined;
        }
    }
    return profile;
}

struct profile *profile_create_from_tally(const struct tally *tally, const struct events *events,
                                          const char *command)
{
    struct profile *profile = NEW(struct profile);
    profile->command = alloc_string(command);
    profile->events = *events;

    struct build build = {.tally = tally, .profile = profile};
    uint8_t *needs = find_needs(tally);
    copy_images(&build, needs);
    list_what_ran(&build);
    copy_procedures(&build, needs);
    free(needs);
    copy_costs(&build);
    copy_transfers(&build);
    copy_insns(&build);
    profile_complete(profile);
    profile->events.of[EVENT_CYCLES] = profile_cycles(profile);
    profile_set_contexts(profile, &tally->contexts, find_procedure);
    profile_set_activity(profile, &tally->activity);
    profile_set_system(profile, tally);

    ARRAY_CLEAR(build.images);
    ARRAY_CLEAR(build.ran);
    map_clear(&build.file_copies);
    return join_twins(profile);
}
