/* Maps and unmaps at random among many live mappings, some of a file. Each must land as high as it
 * fits, and the file's must come back after MADV_DONTNEED. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PAGES = 600, ROUNDS = 1500, MOST_PAGES = 20 };

static char used[PAGES]; /* from the top down: 1 for zeros, 2 for the start of the file */

static int highest_fit(int count)
{
    for (int page = 0, run = 0; page < PAGES; page++) {
        run = used[page] ? 0 : run + 1;
        if (run == count)
            return page;
    }
    return -1;
}

int main(int argc, char **argv)
{
    long size = sysconf(_SC_PAGESIZE);
    int fd = open(argv[argc - 1], O_RDONLY), flags = MAP_PRIVATE | MAP_ANONYMOUS;
    char *top = mmap(NULL, size, PROT_READ, flags, -1, 0);
    munmap(top, size);
    for (int round = 0; round < ROUNDS; round++) {
        int count = 1 + rand() % (round % 3 ? 3 : MOST_PAGES), last = highest_fit(count);
        if (last >= 0 && rand() % 3) {
            int of_file = rand() % 2, access = PROT_READ | PROT_WRITE;
            char *start = mmap(NULL, count * size, access, of_file ? MAP_PRIVATE : flags, fd, 0);
            if (start != top - last * size)
                return 1;
            for (int i = 0; i < count; i++)
                used[last - i] = (char)(i || !of_file ? 1 : 2);
            continue;
        }
        last = count + rand() % (PAGES - count);
        char *start = top - last * size;
        if (used[last] == 2 && (*start = 0, madvise(start, size, MADV_DONTNEED), *start != 0x7f))
            return 2;
        munmap(start, count * size);
        for (int i = 0; i < count; i++)
            used[last - i] = 0;
    }
    return 0;
}
