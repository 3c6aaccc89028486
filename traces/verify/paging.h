/* For verify.c: checks that a board's replay has the paging that the address stream gives each
 * batch. Then the modes and physical addresses agree wherever the virtual ones do. */
#pragma once

#include "traces/regenerate/pages.h"
#include "traces/regenerator.h"

struct paging_check {
    struct observer observer;
    struct machine *machine;
    struct paging latest, at_start; /* of the batch */
    uint64_t first, end;            /* its events */
    bool changed_within;
};

/* It must not move until it is stopped. */
void paging_check_start(struct paging_check *check, struct machine *machine);
void paging_check_stop(struct paging_check *check);
/* These go before and after the replay runs the batch. */
void paging_check_expect(struct paging_check *check, const struct batch *batch);
bool paging_check_holds(const struct paging_check *check, const struct batch *batch);
