/* Records a board's paging: the changes to its TLB and mode, and which code each page holds. */
#pragma once

#include "sim/base/map.h"
#include "sim/board/paging.h"
#include "traces/record/timeline.h"

/* Set the first three, and zero the rest. */
struct pager {
    const struct machine *machine;
    struct timeline *marks, *changes;

    struct paging said;
    struct map bound;   /* by page: the frame that the file last gave it */
    struct map planned; /* the pairs of a page and a frame that have blocks */
};

void pager_clear(struct pager *pager);
/* Records what has changed; for the start of a stretch, everything. */
void pager_note(struct pager *pager, bool everything);

/* These go around the definitions of a region's blocks. The first returns the frame that tells them
 * from others at the same addresses, which is 0 if there can be none. */
uint64_t pager_begin_region(struct pager *pager, const struct region *region);
void pager_end_region(struct pager *pager, const struct region *region);
