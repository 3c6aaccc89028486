/* Where images lie in one address space. */
#pragma once

#include "sim/observer.h"

struct placements {
    struct image *elsewhere;        /* stands for code outside any placement */
    ARRAY(struct placement) placed; /* in address order, without overlap */
};

/* It owns no image. */
struct placements *placements_create(struct image *elsewhere);
void placements_destroy(struct placements *placements);

/* Replaces whatever lies in its range. */
void placements_add(struct placements *placements, const struct placement *placement);
void placements_remove(struct placements *placements, guest_addr start, guest_addr end);

/* The placement that holds `address`, or else the gap that does, as one of `elsewhere`. */
struct placement placements_find(const struct placements *placements, guest_addr address);
