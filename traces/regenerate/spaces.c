#include "traces/regenerate/spaces.h"

#include "traces/regenerate/translator.h"

static void destroy_code(struct code *code)
{
    translator_destroy(code->translator);
    code_clear(code);
    free(code);
}

void spaces_clear(struct spaces *spaces)
{
    MAP_EACH (slot, spaces->codes)
        destroy_code(slot->pointer);
    map_clear(&spaces->codes);
    ARRAY_CLEAR(spaces->gone);
    ARRAY_CLEAR(spaces->pool.free_numbers);
}

bool spaces_change(struct spaces *spaces, struct reader *in)
{
    enum change_kind kind = reader_below(in, CHANGE_KINDS);
    uint64_t address = reader_number(in);
    size_t size = reader_size(in);
    const uint8_t *body = reader_take(in, size);
    if (in->failed)
        return false;
    if (kind == CHANGE_SPACE) {
        spaces->changing = address;
        return true;
    }
    uint64_t space = kind == CHANGE_SPACE_GONE ? address : spaces->changing;
    struct code *code = map_get(&spaces->codes, space, 0);
    if (kind == CHANGE_SPACE_GONE) {
        if (code) {
            destroy_code(code);
            ARRAY_PUSH(spaces->gone, (unsigned)space);
        }
        map_put(&spaces->codes, space, 0, NULL);
        return true;
    }
    if (!code) {
        code = alloc_copy(&(struct code){.pool = &spaces->pool}, sizeof *code);
        map_put(&spaces->codes, space, 0, code);
    }
    return spaces->codes.count <= MACHINE_MAX_LIVE_SPACES &&
           code_change(code, kind, address, (struct reader){.next = body, .end = body + size});
}

struct code *spaces_code(struct spaces *spaces, unsigned space)
{
    struct code *code = map_get(&spaces->codes, space, 0);
    if (code && !code->translator && !spaces->interprets) {
        code->translator = translator_create(spaces->pool.trace->isa);
        spaces->interprets = !code->translator;
    }
    return code;
}
