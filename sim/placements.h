/* A machine's images, and where each lies in the address space. */
#pragma once

#include "sim/observer.h"

struct placements {
    ARRAY(struct image *) images;   /* owned; the first stands for code outside any placement */
    ARRAY(struct placement) placed; /* in address order, without overlap */
};

struct placements *placements_create(const struct isa *isa);
void placements_destroy(struct placements *placements);

/* Replaces whatever lies in its range. */
void placements_add(struct placements *placements, const struct placement *placement);
void placements_remove(struct placements *placements, guest_addr start, guest_addr end);

/* The placement that holds `address`, or else the gap that does, as one of the first image. */
struct placement placements_find(const struct placements *placements, guest_addr address);
