/* Stands in front of gcov's exit handler, in the coverage build only.
 *
 * Every process rewrites the same files of counts in place. One that a test has given a limit on
 * the size of files would leave them half written, and so lose the counts of all the others. */
#include <sys/resource.h>

void write_counts(void) __asm__("__real___gcov_exit");
void write_counts_if_they_fit(void) __asm__("__wrap___gcov_exit");

void write_counts_if_they_fit(void)
{
    struct rlimit size;
    if (getrlimit(RLIMIT_FSIZE, &size) == 0 && size.rlim_cur == RLIM_INFINITY)
        write_counts();
}
