/* Programs that rewriting refuses or warns of, one for each macro. */
#include <pthread.h>
#include <string.h>

extern const unsigned char __executable_start[], etext[];
static volatile int seen;

#define OPTIONAL __attribute__((unused))

OPTIONAL static int victim(int number)
{
    return number * 3 + 1;
}

OPTIONAL static int sum(const unsigned char *bytes, int count)
{
    int total = 0;
    while (count--)
        total += *bytes++;
    return total;
}

OPTIONAL static void clean_up(int *number)
{
    seen = *number;
}

int main(OPTIONAL int count, OPTIONAL char **arguments)
{
#if defined INDEXES
    return ((const char *)victim)[count];
#elif defined SUMS
    return sum((const void *)victim, count);
#elif defined COPIES
    memcpy(arguments[0], (const void *)victim, count);
#elif defined POINTS
    arguments[0] = (char *)victim;
#elif defined CHECKS
    return sum(__executable_start, etext - __executable_start);
#elif defined CANCELS
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
#elif defined CATCHES
    __attribute__((cleanup(clean_up))) int guard = count;
    return *arguments[count];
#endif
    return 0;
}
