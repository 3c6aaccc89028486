/* Takes in the host's state by every route, and changes that state too. Its exit status is the sum
 * of every 4096th byte of the file "data", by reading and by mapping, and of stdin's first byte. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { PAGE = 4096 };

struct {
    struct timespec time;
    unsigned random;
    struct stat status;
} seen;

static unsigned sum_pages(const unsigned char *bytes, size_t size)
{
    unsigned sum = 0;
    for (size_t i = 0; i < size; i += PAGE)
        sum += bytes[i];
    return sum;
}

int main(void)
{
    int fd = open("data", O_RDONLY);
    if (fd < 0 || fstat(fd, &seen.status) != 0)
        abort();
    size_t size = seen.status.st_size;
    unsigned char *copy = malloc(size);
    unsigned char *mapped = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (read(fd, copy, size) != (ssize_t)size || mapped == MAP_FAILED ||
        mprotect(mapped, PAGE, PROT_READ | PROT_WRITE) != 0 ||
        getrandom(&seen.random, sizeof seen.random, 0) < 0)
        abort();
    mapped[1] = 1;
    unsigned sum = sum_pages(copy, size) + sum_pages(mapped, size) + getchar();
    munmap(mapped, size);
    free(copy);
    clock_gettime(CLOCK_REALTIME, &seen.time);

    FILE *made = fopen("made", "w");
    fprintf(made, "%u\n", sum);
    fclose(made);
    unlink("victim");
    printf("guest output\n");
    return sum % 128;
}
