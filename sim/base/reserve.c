#include "sim/base/reserve.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/resource.h>

enum { MB = 1 << 20 };

uint8_t *reserve_pages(void *hint, uint64_t size, int protection, int sharing, const char *purpose,
                       struct error *error)
{
    uint8_t *pages = mmap(hint, size, protection, sharing | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pages != MAP_FAILED)
        return pages;
    reserve_report(size, purpose, error);
    return NULL;
}

static bool is_limited(int resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

bool reserve_report(uint64_t size, const char *purpose, struct error *error)
{
    const char *cause = strerror(errno);
    const char *cure = is_limited(RLIMIT_AS)     ? "raise `ulimit -v`"
                       : is_limited(RLIMIT_DATA) ? "raise `ulimit -d`"
                                                 : "the host has no more, or does not overcommit";
    return error_set_kind(error, ERROR_NO_ROOM,
                          "cannot reserve %" PRIu64 " MB of address space for %s: %s; %s",
                          (size + MB / 2) / MB, purpose, cause, cure);
}
