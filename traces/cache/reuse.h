/* Reuse distances: how many different lines have been touched since a line last was, itself
 * included. A fully associative LRU cache of N lines hits just where that is at most N. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { REUSE_MAX_LIMITS = 32, REUSE_NEVER = REUSE_MAX_LIMITS + 1, REUSE_LEVELS };

/* The distances that matter, rising from 1 or more. */
struct reuse_limits {
    uint32_t of[REUSE_MAX_LIMITS];
    unsigned count;
};

struct reuse;

struct reuse *reuse_create(const struct reuse_limits *limits);
void reuse_destroy(struct reuse *reuse); /* takes NULL */
/* Returns the level of this use: how many limits its distance exceeds, or REUSE_NEVER for a line's
 * first. */
unsigned reuse_touch(struct reuse *reuse, uint64_t line);
