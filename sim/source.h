/* The lines of a source file. Its path comes from an untrusted image or profile, so only regular
 * files of a sane size are read. */
#pragma once

#include "sim/base/alloc.h"
#include "sim/base/map.h"

struct source;

/* If `path` cannot be read, ever shorter tails of it are tried in the current folder, which finds
 * the files of a tree that has moved. NULL if there is none. */
struct source *source_create(const char *path);
void source_destroy(struct source *source); /* takes NULL */

/* The path or tail that could be read. */
const char *source_found_at(const struct source *source);
unsigned source_line_count(const struct source *source);
/* Counted from 1, without its line end; NULL if there is no such line. Show it with text_print. */
const char *source_line(const struct source *source, unsigned number);

/* Files that are read once each. It is empty when zeroed. */
struct source_cache {
    ARRAY(struct source *) sources; /* NULL where a file cannot be read */
    struct map numbers;             /* from a path's address to 1 + an index into `sources` */
};

/* As source_create. A path is known by its address, so it must outlive the cache. */
const struct source *source_cache_get(struct source_cache *cache, const char *path);
void source_cache_clear(struct source_cache *cache);
