/* Which block owns which word of the memory; code.c's half of that is here, the rest in code.h.
 *
 * Behind an MMU one word may be decoded at several addresses, and one address may lead to different
 * words in turn. So owners are kept for each pair of a page of the memory and a `displacement`. */
#pragma once

#include "sim/code.h"

/* What `address` is less than its place in the memory, at present. */
guest_addr code_displacement(const struct code *code, guest_addr address);

void code_claim_words(struct code *code, struct block *block);
void code_release_words(struct code *code, const struct block *block, unsigned first);
void code_clear_words(struct code *code);
