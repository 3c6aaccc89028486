/* Copy-on-write for checkpoints. Every private page either is MEMORY_CLEAN, and as the tracker's
 * copy has it, or lies in a granule that is listed as dirty. So a checkpoint costs only as much as
 * has been written since the one before. */
#pragma once

#include "sim/copy.h"
#include "sim/memory.h"

/* Makes `copy`, whose `bytes_held` is set, one of the private pages. Returns how many pages it had
 * to look at. */
size_t memory_save(struct memory *memory, struct page_copy *copy);
/* Puts them back, once the mappings are those that the memory had. */
void memory_load_copy(struct memory *memory, const struct page_copy *copy);

/* For memory.c: before bytes change, and after pages have been mapped or unmapped. */
void tracker_note_write(struct memory *memory, guest_addr start, uint64_t size);
void tracker_note_mapping(struct memory *memory, const struct memory_change *change);
void tracker_destroy(struct tracker *tracker); /* takes NULL */
