/* Prints what would differ from run to run on a real machine. */
#include "check.h"

#include <sys/auxv.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/times.h>
#include <time.h>

int main(int argc, char **argv, char **envp)
{
    unsigned long long drawn = 0, device = 0, given = 0;
    CHECK(getrandom(&drawn, sizeof drawn, 0) == sizeof drawn);
    CHECK(read(open("/dev/urandom", O_RDONLY), &device, sizeof device) == sizeof device);
    memcpy(&given, (void *)getauxval(AT_RANDOM), sizeof given);
    printf("getrandom=%llx\nurandom=%llx\nat_random=%llx\n", drawn, device, given);
    printf("layout=%p %p %p %p\n", (void *)main, (void *)puts, malloc(1), malloc(1 << 20));
    printf("argv=%p\nargc=%d\n", (void *)argv, argc);
    printf("pid=%d\ncpus=%ld\n", getpid(), sysconf(_SC_NPROCESSORS_ONLN));
    printf("environment=%s\nstart=%ld\n", *envp ? *envp : "", (long)time(NULL));
    sleep(86400);
    struct rusage usage;
    struct tms spent;
    CHECK(getrusage(RUSAGE_SELF, &usage) == 0 && usage.ru_utime.tv_sec == 0);
    CHECK(labs(usage.ru_utime.tv_usec - clock()) < 10 && times(&spent) == 86400 * 100);
    printf("end=%ld\nclock=%ld\n", (long)time(NULL), (long)clock());
    return 0;
}
