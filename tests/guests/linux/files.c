/* Descriptors, transfers, locks and pipes. */
#include "check.h"

#include <poll.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/select.h>
#include <sys/sendfile.h>
#include <sys/uio.h>

static char data[3 << 20];

static void open_flags(void)
{
    int fd = create("a", "one");
    FAILS(open("a", O_WRONLY | O_CREAT | O_EXCL, 0600), EEXIST);
    FAILS(open("a", O_RDONLY | O_DIRECTORY), ENOTDIR);
    FAILS(open("a/", O_RDONLY), ENOTDIR);
    FAILS(open("", O_RDONLY), ENOENT);
    FAILS(syscall(SYS_open, 16, O_RDONLY), EFAULT);
    int tail = open("a", O_WRONLY | O_APPEND | O_NONBLOCK | O_CLOEXEC);
    CHECK((fcntl(tail, F_GETFL) & 0x1fff) == (O_WRONLY | O_APPEND | O_NONBLOCK));
    CHECK(fcntl(tail, F_GETFD) == FD_CLOEXEC && fcntl(fd, F_GETFD) == 0);
    CHECK(write(tail, "two", 3) == 3 && holds("a", "onetwo"));
    FAILS(read(tail, data, 1), EBADF);
    CHECK(close(tail) == 0 && close(fd) == 0);
    FAILS(close(fd), EBADF);
    CHECK(creat("a", 0600) == fd && holds("a", ""));
    close(fd);
}

static void duplicates(void)
{
    int fd = create("d", "abcdef"), copy = dup(fd);
    CHECK(copy == fd + 1 && lseek(fd, 2, SEEK_SET) == 2 && lseek(copy, 0, SEEK_CUR) == 2);
    CHECK(dup2(fd, 100) == 100 && fcntl(fd, F_DUPFD_CLOEXEC, 100) == 101);
    CHECK(fcntl(101, F_GETFD) == FD_CLOEXEC && dup2(fd, fd) == fd);
    FAILS(dup3(fd, fd, 0), EINVAL);
    FAILS(dup2(fd, -2), EBADF);
    CHECK(close(fd) == 0 && read(100, data, 9) == 4 && dup(copy) == fd);
}

static void wide_arguments(void)
{
    const off64_t far = 0x100000002;
    struct stat64 status;
    int fd = open64("big", O_RDWR | O_CREAT, 0600);
    CHECK(pwrite64(fd, "xyz", 3, far) == 3 && pread64(fd, data, 9, far + 1) == 2 && *data == 'y');
    CHECK(lseek64(fd, -1, SEEK_END) == far + 2);
    struct iovec part = {data, 1};
    CHECK(preadv64(fd, &part, 1, far + 2) == 1 && *data == 'z');
    CHECK(ftruncate64(fd, 2 * far) == 0 && fstat64(fd, &status) == 0 && status.st_size == 2 * far);
    CHECK(truncate64("big", far) == 0 && stat64("big", &status) == 0 && status.st_size == far);
#ifndef __LP64__
    /* Through syscall(), every argument moves along by one. */
    CHECK(syscall(SYS_pwrite64, fd, "q", 1, 0, 1, 1) == 1);
    CHECK(pread64(fd, data, 1, 0x100000001) == 1 && *data == 'q');
#endif
    CHECK(ftruncate(fd, 0) == 0 && posix_fallocate64(fd, 5, 7) == 0 &&
          lseek(fd, 0, SEEK_END) == 12);
}

static void vectors_and_copies(void)
{
    int fd = create("v", ""), to = create("w", "");
    struct iovec out[] = {{"ab", 2}, {NULL, 0}, {"cde", 3}}, in[] = {{data, 1}, {data + 8, 9}};
    CHECK(writev(fd, out, 3) == 5 && lseek(fd, 0, SEEK_SET) == 0);
    CHECK(readv(fd, in, 2) == 5 && *data == 'a' && memcmp(data + 8, "bcde", 4) == 0);
    off_t offset = 1;
    CHECK(sendfile(to, fd, &offset, 2) == 2 && offset == 3 && lseek(fd, 3, SEEK_SET) == 3);
    CHECK(sendfile64(to, fd, NULL, 9) == 2 && lseek(fd, 0, SEEK_CUR) == 5 && holds("w", "bcde"));
    off64_t from_at = 0, to_at = 3;
    CHECK(copy_file_range(fd, &from_at, to, &to_at, 2, 0) == 2 && to_at == 5 &&
          holds("w", "bcdab"));

    data[sizeof data - 1] = 'e';
    CHECK(pwrite(fd, data, sizeof data, 0) == sizeof data && fsync(fd) == 0);
    data[sizeof data - 1] = 0;
    CHECK(pread(fd, data, sizeof data, 0) == sizeof data && data[sizeof data - 1] == 'e');
}

static void locks(void)
{
    int fd = create("l", "locked"), other = open("l", O_RDWR);
    struct flock64 held = {.l_type = F_WRLCK, .l_start = 0x100000003, .l_len = 5};
    struct flock64 asked = {.l_type = F_RDLCK};
    CHECK(fcntl64(fd, F_OFD_SETLK, &held) == 0 && fcntl64(other, F_GETLK64, &asked) == 0);
    CHECK(asked.l_type == F_WRLCK && asked.l_start == held.l_start && asked.l_len == 5);
    CHECK(asked.l_pid == -1);
    FAILS(fcntl64(other, F_SETLK64, &held), EAGAIN);

    held.l_start = 7;
    struct flock narrow = {.l_type = F_WRLCK, .l_start = 9, .l_len = 1};
    CHECK(fcntl64(fd, F_OFD_SETLK, &held) == 0 && fcntl(other, F_GETLK, &narrow) == 0);
    CHECK(narrow.l_start == 7 && narrow.l_len == 5 && narrow.l_pid == -1);
    CHECK(flock(fd, LOCK_EX) == 0);
    FAILS(flock(other, LOCK_SH | LOCK_NB), EWOULDBLOCK);
}

static void pipes(void)
{
    int ends[2], waiting = 0;
    CHECK(pipe2(ends, O_NONBLOCK) == 0);
    FAILS(read(ends[0], data, 1), EAGAIN);
    CHECK(pipe(ends) == 0 && dup2(ends[0], 70) == 70);
    struct pollfd asked[] = {{70, POLLIN, 0}, {ends[1], POLLOUT, 0}, {-1, POLLIN, 0}, {99, 0, 0}};
    CHECK(poll(asked, 1, 1) == 0 && poll(asked, 4, -1) == 2);
    CHECK(!asked[0].revents && asked[1].revents == POLLOUT && asked[3].revents == POLLNVAL);
    CHECK(write(ends[1], "abc", 3) == 3 && ioctl(70, FIONREAD, &waiting) == 0 && waiting == 3);

    fd_set readable;
    FD_ZERO(&readable);
    FD_SET(70, &readable);
    FD_SET(ends[1], &readable);
    CHECK(select(71, &readable, NULL, NULL, NULL) == 1);
    CHECK(FD_ISSET(70, &readable) && !FD_ISSET(ends[1], &readable));
    FAILS(lseek(70, 0, SEEK_SET), ESPIPE);
    CHECK(close(ends[1]) == 0 && read(70, data, 9) == 3 && read(70, data, 9) == 0);
}

int main(void)
{
    open_flags();
    duplicates();
    wide_arguments();
    vectors_and_copies();
    locks();
    pipes();
    return finish();
}
