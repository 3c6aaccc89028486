/* The heap, and mappings of all kinds. */
#include "check.h"

#include <sys/mman.h>

#ifdef __alpha__
enum { PAGE = 8192 };
#else
#include <sys/cachectl.h>
enum { PAGE = 4096 };
#endif

enum { RW = PROT_READ | PROT_WRITE, ANONYMOUS = MAP_PRIVATE | MAP_ANONYMOUS };

static void heap(void)
{
    char *start = sbrk(3 * PAGE);
    start[3 * PAGE - 1] = 1;
    CHECK(sbrk(-3 * PAGE) == start + 3 * PAGE && sbrk(3 * PAGE) == start && !start[3 * PAGE - 1]);
}

static void anonymous(void)
{
    char *first = mmap(NULL, 4 * PAGE, RW, ANONYMOUS, -1, 0), *second = first + PAGE;
    memset(first, 7, 4 * PAGE);
    CHECK(mmap(second, PAGE, RW, ANONYMOUS | MAP_FIXED, -1, 0) == second && !*second &&
          *first == 7);
    CHECK(madvise(second + PAGE, PAGE, MADV_DONTNEED) == 0 && !second[PAGE] && second[2 * PAGE]);
    FAILS(mmap(NULL, 0, RW, ANONYMOUS, -1, 0), EINVAL);
    FAILS(mmap(NULL, PAGE, RW, MAP_PRIVATE, 99, 0), EBADF);
    FAILS(munmap(first + 1, PAGE), EINVAL);
    CHECK(mprotect(second, PAGE, PROT_READ) == 0);
    FAILS(read(open("/dev/zero", O_RDONLY), second, 1), EFAULT);

    FAILS(mremap(first, PAGE, 2 * PAGE, 0), ENOMEM);
    char *moved = mremap(first, PAGE, 9 * PAGE, MREMAP_MAYMOVE);
    CHECK(moved != first && moved[PAGE - 1] == 7 && !moved[9 * PAGE - 1]);
    FAILS(access(first, F_OK), EFAULT);
    /* In shrinking, QEMU 7.2 also destroys as much again past the old end, so nothing is there. */
    CHECK(munmap(moved + 2 * PAGE, 7 * PAGE) == 0);
    CHECK(mremap(moved, 2 * PAGE, PAGE, 0) == moved && mremap(moved, PAGE, 2 * PAGE, 0) == moved);
    CHECK(*moved == 7 && !moved[PAGE]);
}

static void many(void)
{
    static int *pages[5000];
    for (int i = 0; i < 5000; i++) {
        pages[i] = mmap(NULL, PAGE, RW, ANONYMOUS, -1, 0);
        *pages[i] = i;
        if (i % 2)
            CHECK(mprotect(pages[i], PAGE, PROT_READ) == 0);
    }
    for (int i = 0; i < 5000; i++)
        CHECK(*pages[i] == i && munmap(pages[i], PAGE) == 0);
}

static void of_files(void)
{
    int fd = create("m", "abcdef");
    char *copy = mmap(NULL, PAGE, RW, MAP_PRIVATE, fd, 0), byte = 0;
    copy[0] = 'X';
    CHECK(strcmp(copy, "Xbcdef") == 0 && munmap(copy, PAGE) == 0 && holds("m", "abcdef"));
    FAILS(mmap(NULL, PAGE, RW, MAP_SHARED, open("m", O_RDONLY), 0), EACCES);

    char *shared = mmap(NULL, PAGE, RW, MAP_SHARED, fd, 0);
    shared[1] = 'B';
    CHECK(holds("m", "aBcdef") && pwrite(fd, "C", 1, 2) == 1 && shared[2] == 'C');
    CHECK(ftruncate(fd, 3 * PAGE) == 0 && pwrite(fd, "far", 3, 2 * PAGE) == 3);
    shared[3] = 'D';
    shared = mremap(shared, PAGE, 3 * PAGE, MREMAP_MAYMOVE);
    CHECK(shared[3] == 'D' && strcmp(shared + 2 * PAGE, "far") == 0);
    shared[PAGE] = 'm';
    CHECK(munmap(shared + PAGE, PAGE) == 0 && pread(fd, &byte, 1, PAGE) == 1 && byte == 'm');
    shared[2 * PAGE] = 'c';
    CHECK(strcmp(mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, fd, 2 * PAGE), "car") == 0);

    close(create("log", "old"));
    fd = open("log", O_RDWR | O_APPEND);
    shared = mmap(NULL, PAGE, RW, MAP_SHARED, fd, 0);
    shared[0] = 'O';
    CHECK(write(fd, "new", 3) == 3 && strcmp(shared, "Oldnew") == 0 && holds("log", "Oldnew"));
}

static void code(void)
{
    unsigned *words = mmap(NULL, PAGE, RW | PROT_EXEC, ANONYMOUS, -1, 0);
    for (int value = 1; value <= 2; value++) {
#ifdef __alpha__
        words[0] = 0x201f0000 | value; /* lda v0 */
        words[1] = 0x6bfa8001;         /* ret */
        __builtin___clear_cache((char *)words, (char *)&words[2]);
#else
        words[0] = 0x03e00008;         /* jr ra */
        words[1] = 0x24020000 | value; /* li v0 */
        CHECK(cacheflush(words, 8, BCACHE) == 0);
#endif
        CHECK(((int (*)(void))words)() == value);
    }
}

static void exhaustion(void)
{
#ifdef __LP64__
    /* Sizes that would wrap round, or turn negative, if they were rounded up to pages. */
    char *page = mmap(NULL, PAGE, RW, ANONYMOUS, -1, 0);
    FAILS(mmap(NULL, -2L * PAGE, RW, ANONYMOUS, -1, 0), ENOMEM);
    CHECK(mremap(page, PAGE, -2L * PAGE, MREMAP_MAYMOVE) == MAP_FAILED);
    CHECK(munmap(page, -2L * PAGE) == -1 && mprotect(page, -2L * PAGE, PROT_READ) == -1);
    *page = 1;

    const size_t large = 5UL << 30;
    volatile char *block = mmap(NULL, large, RW, ANONYMOUS | MAP_NORESERVE, -1, 0);
    block[1] = 1;
    block[1 + (1UL << 32)] = 2;
    CHECK(block[1] == 1 && !block[large - 1] && munmap((char *)block, large) == 0);
#else
    int blocks = 0;
    for (char *volatile block; blocks < 100 && (block = malloc(64 << 20)); blocks++)
        *block = 1;
    CHECK(blocks > 8 && blocks < 64 && errno == ENOMEM);
#endif
}

int main(void)
{
    heap();
    anonymous();
    many();
    of_files();
    code();
    exhaustion();
    return finish();
}
