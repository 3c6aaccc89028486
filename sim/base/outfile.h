/* A file being written. It grows under another name, NAME.partial, so an earlier file is replaced
 * only by one that is finished. Devices, pipes and "-", which is stdout, are written directly. */
#pragma once

#include "sim/base/error.h"

struct outfile {
    char *path; /* as the user gave it */
    int fd;
    /* Absolute paths. Both are NULL when the destination is written directly, and `partial` also
     * once the file is finished. */
    char *destination, *partial;
    bool keep_partial; /* may be set by the caller, if even an unfinished file is of use */
};

struct outfile *outfile_create(const char *path, struct error *error);
/* Fails if the file is a terminal. */
bool outfile_check_binary(const struct outfile *file, struct error *error);
/* Closes the file and gives it its name. Returns 0, or an errno. */
int outfile_finish(struct outfile *file);
/* Removes what was written, unless it was finished. Takes NULL. */
void outfile_destroy(struct outfile *file);

/* The absolute path that a chain of symbolic links ends at. No file need be there yet. The caller
 * frees this and the next. */
char *outfile_destination(const char *path);
/* The newest file that a writer of `path` has not finished, if none has been finished since. */
char *outfile_find_unfinished(const char *path);

/* Puts the errno of a failed write into words. Returns false. */
bool outfile_report(const struct outfile *file, int failure, struct error *error);
