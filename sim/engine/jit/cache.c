/* The code cache: its memory, which regions it holds, and the links between them. Code is never
 * freed piecemeal. When the cache is full, it is emptied. */
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "sim/base/reserve.h"
#include "sim/engine/jit/jit.h"

enum {
    PAGE = 4096,
    HUGE_PAGE = 2 << 20,
    DATA_BYTES = (sizeof(struct jit_data) + PAGE - 1) / PAGE * PAGE,
    STACK_BYTES = 8 << 20, /* a frame for each instruction that the fuel allows, and to spare */
    AREA_BYTES = 32 << 20, /* hot, and again cold */
    MAPPING_BYTES = STACK_BYTES + DATA_BYTES + 2 * AREA_BYTES,
    STUB_BYTES = PAGE,
    BLOCK_MOST_BYTES = 256 << 10,
    HEAP_ROOM = 1 << 30,
};

struct unit {
    size_t count;
    guest_addr starts[];
};

struct jit_target *jit_target_for(const struct jit *jit, guest_addr pc)
{
    return &jit->data->targets[pc / INSN_BYTES % JIT_TARGETS];
}

/* An address that belongs in another slot matches no lookup. */
static void forget_target(struct jit *jit, guest_addr pc)
{
    struct jit_target *target = jit_target_for(jit, pc);
    if (target->pc == pc)
        target->pc = ~pc;
}

bool jit_cache_create(struct jit *jit, struct error *error)
{
    /* Near the heap, one instruction reaches a counter. Anywhere else works too. */
    uintptr_t hint =
        ((uintptr_t)sbrk(0) + HEAP_ROOM) / HUGE_PAGE * HUGE_PAGE - STACK_BYTES - DATA_BYTES;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    uint8_t *mapping = reserve_pages((void *)hint, MAPPING_BYTES, PROT_READ | PROT_WRITE,
                                     MAP_PRIVATE, "translated code", error);
    if (!mapping)
        return false;
    jit->mapping = mapping;
    jit->data = (struct jit_data *)(mapping + STACK_BYTES);
    uint8_t *code = mapping + STACK_BYTES + DATA_BYTES;
    if (mprotect(code, (size_t)2 * AREA_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
        return error_set(error, "this host does not allow translated code: %s", strerror(errno));

    madvise(code, AREA_BYTES, MADV_HUGEPAGE);
    jit->data->empty_stack = (struct jit_frame *)(mapping + STACK_BYTES) - 1;
    jit->hot.next = code;
    jit->hot_start = code + STUB_BYTES;
    jit->cold_start = code + AREA_BYTES;
    jit_write_stubs(jit);
    assert(jit->hot.next <= jit->hot_start);
    forget_target(jit, 0);
    jit_cache_empty(jit);
    return true;
}

void jit_cache_empty(struct jit *jit)
{
    MAP_EACH (slot, jit->host_code)
        forget_target(jit, slot->key[0]);
    map_clear(&jit->host_code);
    map_clear(&jit->last_links);
    map_clear_and_free(&jit->units);
    ARRAY_CLEAR(jit->links);
    ARRAY_CLEAR(jit->accesses);
    jit->hot.next = jit->hot_start;
    jit->cold.next = jit->cold_start;
}

void jit_cache_destroy(struct jit *jit)
{
    if (!jit->mapping)
        return;
    jit_cache_empty(jit);
    munmap(jit->mapping, MAPPING_BYTES);
}

bool jit_cache_has_room(const struct jit *jit)
{
    return jit->cold_start - jit->hot.next > BLOCK_MOST_BYTES &&
           jit->cold_start + AREA_BYTES - jit->cold.next > BLOCK_MOST_BYTES;
}

bool jit_cache_holds(const struct jit *jit, const uint8_t *code)
{
    return (uintptr_t)code >= (uintptr_t)jit->hot_start &&
           (uintptr_t)code < (uintptr_t)jit->hot.next;
}

static void set_code(struct jit *jit, guest_addr address, const uint8_t *code)
{
    map_put(&jit->host_code, address, 0, (void *)code);
    forget_target(jit, address);
    for (size_t next = map_get_number(&jit->last_links, address, 0); next;) {
        const struct link *link = &jit->links.items[next - 1];
        x86_patch(link->jump, code ? code : link->stub);
        next = link->earlier;
    }
}

/* Links from code that has gone are dropped too, or each rewriting would cost more than the last.
 */
static void remove_code(struct jit *jit, guest_addr address)
{
    size_t last = map_get_number(&jit->last_links, address, 0);
    for (size_t *next = &last; *next;) {
        struct link *link = &jit->links.items[*next - 1];
        if (map_get(&jit->host_code, link->from, 0) == link->code)
            next = &link->earlier;
        else
            *next = link->earlier;
    }
    map_put_number(&jit->last_links, address, 0, last);
    set_code(jit, address, NULL);
}

void jit_cache_add_block(struct jit *jit, const struct block *block, const uint8_t *code)
{
    set_code(jit, block->start, code);
}

void jit_cache_add_region(struct jit *jit, const struct region *region, const uint8_t *const *code)
{
    struct unit *unit = alloc_zeroed(1, sizeof *unit + region->blocks.count * sizeof(guest_addr));
    ARRAY_EACH (block, region->blocks) {
        unit->starts[unit->count++] = (*block)->start;
        set_code(jit, (*block)->start, code[(*block)->index]);
    }
    map_put(&jit->units, (uintptr_t)region, 0, unit);
}

bool jit_cache_has_region(const struct jit *jit, const struct region *region)
{
    return map_get(&jit->units, (uintptr_t)region, 0) != NULL;
}

void jit_cache_remove(struct jit *jit, const struct block *block)
{
    struct unit *unit = map_get(&jit->units, (uintptr_t)block->region, 0);
    if (map_get(&jit->host_code, block->start, 0))
        remove_code(jit, block->start);
    if (!unit)
        return;
    for (size_t i = 0; i < unit->count; i++)
        remove_code(jit, unit->starts[i]);
    map_put(&jit->units, (uintptr_t)block->region, 0, NULL);
    free(unit);
}

void jit_cache_link(struct jit *jit, struct link link, guest_addr address)
{
    const uint8_t *code = map_get(&jit->host_code, address, 0);
    x86_patch(link.jump, code ? code : link.stub);
    link.earlier = map_get_number(&jit->last_links, address, 0);
    ARRAY_PUSH(jit->links, link);
    map_put_number(&jit->last_links, address, 0, jit->links.count);
}
