/* Unoptimised code describes an argument by its place on the stack, where it is not yet when a
 * breakpoint on the function stops. So the rest of the prologue is run on the side. */
#pragma once

#include "shell/view.h"

enum { PROLOGUE_MAX_STORES = 64 };

struct prologue {
    struct view view;
    struct pending_store {
        guest_addr address;
        unsigned size;
        uint64_t value;
        unsigned origin; /* the register that the value comes from now, or UOP_NONE */
    } stores[PROLOGUE_MAX_STORES];
    size_t count;
};

/* Finds no stores if the pc is past the prologue. */
void prologue_foresee(struct view view, struct prologue *prologue);
bool prologue_store_touches(const struct pending_store *store, guest_addr address, uint64_t size);
/* Memory as it will be. */
bool prologue_peek(const struct prologue *prologue, guest_addr address, uint8_t *bytes,
                   uint64_t size);
