/* Counts in the file `progress` until a timer's signal ends it. */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

__attribute__((noinline)) static void work(volatile unsigned *count)
{
    for (unsigned i = *count % 5; i < 5; i++)
        if (i != 2)
            ++*count;
}

int main(void)
{
    int fd = open("progress", O_RDWR | O_CREAT, 0666);
    if (ftruncate(fd, sizeof(unsigned)) != 0)
        return 1;
    unsigned *count = mmap(NULL, sizeof *count, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 30000}, NULL);
    for (;;)
        work(count);
}
