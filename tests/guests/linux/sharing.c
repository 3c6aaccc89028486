/* Memory that mappings and processes share, and the forms of mremap. */
#include "check.h"

#include <sched.h>
#include <sys/mman.h>
#include <sys/shm.h>

#define PAGE ((size_t)getpagesize())
#define RW (PROT_READ | PROT_WRITE)

/* A child and its parent take turns through the word, with no system call to help. */
static void take_turns(volatile int *parents, volatile int *childs)
{
    pid_t child = IN_CHILD(for (int turn = 1; turn < 6; turn += 2) {
        while (*childs != turn)
            ;
        *childs = turn + 1;
    });
    for (int turn = 0; turn < 6; turn += 2) {
        *parents = turn + 1;
        while (*parents != turn + 2)
            ;
    }
    CHECK(reap(child) == 0 && *childs == 6);
}

static void through_file(int fd)
{
    int word = 0;
    CHECK(ftruncate(fd, 2 * PAGE) == 0);
    int *whole = mmap(NULL, 2 * PAGE, RW, MAP_SHARED, fd, 0);
    int *second = mmap(NULL, PAGE, RW, MAP_SHARED, fd, PAGE);
    take_turns(whole + PAGE / sizeof word, second);
    CHECK(pread(fd, &word, sizeof word, PAGE) == sizeof word && word == 6);
    CHECK(reap(IN_CHILD(*(int *)mmap(NULL, PAGE, RW, MAP_SHARED, fd, 0) = 8)) == 0 && *whole == 8);
    CHECK(ftruncate(fd, 0) == 0 && ftruncate(fd, 2 * PAGE) == 0 && !*whole && !*second);
    CHECK(munmap(whole, 2 * PAGE) == 0 && munmap(second, PAGE) == 0);
}

static void system_v(void)
{
    struct shmid_ds status;
    int id = shmget(IPC_PRIVATE, 5000, IPC_CREAT | 0600);
    int *first = shmat(id, NULL, 0), *second = shmat(id, NULL, 0);
    CHECK(shmctl(id, IPC_STAT, &status) == 0 && shmctl(id, IPC_RMID, NULL) == 0);
    if (!getenv("QEMU")) /* whose layout of it is not the kernel's on every ABI */
        CHECK(status.shm_segsz == 5000 && status.shm_nattch == 2 && status.shm_cpid == getpid());
    take_turns(first, second);
    CHECK(shmdt(first) == 0 && *second == 6 && shmdt(second) == 0);
    FAILS(shmdt(second), EINVAL);
    FAILS(shmat(id, NULL, 0), EINVAL);
}

/* QEMU 7.2 has few of these forms. */
static void remapping(void)
{
    char *shared = mmap(NULL, PAGE, RW, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    char *twin = mremap(shared, 0, PAGE, MREMAP_MAYMOVE);
    *shared = 't';
    CHECK(twin != shared && *(volatile char *)twin == 't');

    int fd = create("grown", "start");
    CHECK(pwrite(fd, "far", 3, 2 * PAGE) == 3);
    char *copy = mmap(NULL, PAGE, RW, MAP_PRIVATE, fd, 0);
    CHECK(close(fd) == 0);
    *copy = 'S';
    copy = mremap(copy, PAGE, 3 * PAGE, MREMAP_MAYMOVE);
    CHECK(strcmp(copy, "Start") == 0 && strcmp(copy + 2 * PAGE, "far") == 0);
    CHECK(madvise(copy, PAGE, MADV_DONTNEED) == 0 && strcmp(copy, "start") == 0);

    char *own = mmap(NULL, PAGE, RW, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *own = 'o';
    char *moved = mremap(own, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_DONTUNMAP, NULL);
    CHECK(*moved == 'o' && !*(volatile char *)own);
    CHECK(mremap(moved, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, twin) == twin);
    CHECK(*(volatile char *)twin == 'o' && *shared == 't');
    FAILS(mremap(own, 0, PAGE, MREMAP_MAYMOVE), EINVAL);

    fd = memfd_create("sealed", MFD_ALLOW_SEALING);
    CHECK(write(fd, "x", 1) == 1 && fcntl(fd, F_ADD_SEALS, F_SEAL_WRITE) == 0);
    FAILS(mmap(NULL, PAGE, RW, MAP_SHARED, fd, 0), EPERM);
}

int main(void)
{
    int *anonymous = mmap(NULL, PAGE, RW, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    take_turns(anonymous, anonymous);
    through_file(create("shared", ""));
    through_file(memfd_create("shared", 0));

    char name[32];
    struct stat here;
    stat(".", &here);
    sprintf(name, "/qsim-test-%lu", (unsigned long)here.st_ino);
    int fd = shm_open(name, O_RDWR | O_CREAT, 0600);
    CHECK(shm_unlink(name) == 0);
    through_file(fd);

    system_v();
    if (!getenv("QEMU"))
        remapping();
    return finish();
}
