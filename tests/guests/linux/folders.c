/* Names, links, the current folder and a file's status. */
#define _FILE_OFFSET_BITS 64
#include "check.h"

#include <dirent.h>
#include <limits.h>
#include <sys/statvfs.h>
#include <sys/sysmacros.h>
#include <sys/time.h>

#ifdef __alpha__
enum { NOT_EMPTY = 66, TOO_LONG = 63, LOOP = 62 };
#else
enum { NOT_EMPTY = 93, TOO_LONG = 78, LOOP = 90 };
#endif

static struct stat status;
static char text[PATH_MAX];

static void folders(void)
{
    umask(027);
    CHECK(mkdir("d/", 0777) == 0 && stat("d", &status) == 0 && status.st_mode == (S_IFDIR | 0750));
    CHECK(umask(0) == 027 && fstat(create("d/f", "text"), &status) == 0);
    CHECK(status.st_mode == (S_IFREG | 0666) && status.st_size == 4 && status.st_nlink == 1);
    FAILS(rmdir("d"), NOT_EMPTY);
    FAILS(mkdir("d", 0777), EEXIST);
    FAILS(unlink("d"), EISDIR);
    memset(text, 'n', 300);
    FAILS(mkdir(text, 0777), TOO_LONG);

    int top = open(".", O_RDONLY), folder = open("d", O_RDONLY | O_DIRECTORY);
    CHECK(renameat(top, "d", top, "e") == 0 && faccessat(folder, "f", R_OK, 0) == 0);
    CHECK(chdir("e") == 0 && holds("f", "text") && holds("../e/./f", "text"));
    CHECK(getcwd(text, sizeof text) && strcmp(strrchr(text, '/'), "/e") == 0);
    CHECK(!getcwd(text, 2) && errno == ERANGE);
    FAILS(chdir("f"), ENOTDIR);
    FAILS(openat(99, "f", O_RDONLY), EBADF);
    CHECK(fchdir(top) == 0 && unlinkat(folder, "f", 0) == 0);
    CHECK(unlinkat(top, "e", AT_REMOVEDIR) == 0);
    CHECK(mkfifo("p", 0600) == 0 && stat("p", &status) == 0 && S_ISFIFO(status.st_mode));
}

static void links(void)
{
    create("f", "target");
    CHECK(symlink("f", "s") == 0 && holds("s", "target") && readlink("s", text, 9) == 1);
    CHECK(lstat("s", &status) == 0 && S_ISLNK(status.st_mode));
    FAILS(open("s", O_RDONLY | O_NOFOLLOW), LOOP);
    FAILS(readlink("f", text, 9), EINVAL);
    CHECK(symlink("loop", "loop") == 0);
    FAILS(stat("loop", &status), ELOOP);
    CHECK(linkat(AT_FDCWD, "s", AT_FDCWD, "hard", AT_SYMLINK_FOLLOW) == 0);
    CHECK(lstat("f", &status) == 0 && status.st_nlink == 2);
    CHECK(symlink("new", "dangling") == 0 && close(create("dangling", "x")) == 0);
    CHECK(holds("new", "x") && unlink("s") == 0 && holds("f", "target"));
    CHECK(realpath("dangling", text) && symlink(text, "absolute") == 0 && holds("absolute", "x"));
    CHECK(mkdir("real", 0777) == 0 && mkdir("real/in", 0777) == 0 && symlink("real/in", "in") == 0);
    CHECK(access("in/../in", F_OK) == 0 && lstat("in/", &status) == 0 && S_ISDIR(status.st_mode));
    FAILS(rmdir("in/"), ENOTDIR);
    FAILS(renameat2(AT_FDCWD, "f", AT_FDCWD, "new", RENAME_NOREPLACE), EEXIST);
}

static void statuses(void)
{
    int fd = create("t", "12345");
    CHECK(utimes("t", (struct timeval[]){{1000, 1}, {2000, 2}}) == 0 && stat("t", &status) == 0);
    CHECK(status.st_atime == 1000 && status.st_mtime == 2000 && status.st_mtim.tv_nsec == 2000);
    CHECK(futimens(fd, (struct timespec[]){{0, UTIME_OMIT}, {3000, 3}}) == 0);
    CHECK(fchmod(fd, 0640) == 0 && fchown(fd, -1, getegid()) == 0 && fstat(fd, &status) == 0);
    CHECK(status.st_atime == 1000 && status.st_mtim.tv_nsec == 3 && status.st_uid == geteuid());

#ifndef __LP64__
    /* glibc asks only statx. The older calls are read as words at the kernel's offsets. */
    unsigned old[36] = {0}, wide[26] = {0};
    unsigned long long size = 0;
    CHECK(syscall(SYS_fstat, fd, old) == 0 && syscall(SYS_stat64, "t", wide) == 0);
    memcpy(&size, &wide[14], sizeof size);
    CHECK(old[5] == (S_IFREG | 0640) && old[12] == 5 && old[16] == 3000);
    CHECK(wide[6] == (S_IFREG | 0640) && size == 5 && wide[18] == 3000);
#endif

    CHECK(stat("/dev/null", &status) == 0 && status.st_rdev == makedev(1, 3));
    struct statvfs system;
    CHECK(statvfs(".", &system) == 0 && system.f_namemax == 255 && system.f_bsize % 512 == 0);
}

static void listing(void)
{
    enum { NAMES = 300 };
    CHECK(mkdir("many", 0777) == 0);
    for (int i = 1; i <= NAMES; i++) {
        snprintf(text, sizeof text, "many/%0*d", i % 250 + 3, i);
        close(create(text, ""));
    }
    DIR *folder = opendir("many");
    int sum = 0, count = 0;
    for (struct dirent *entry; (entry = readdir(folder)); count++) {
        sum += (int)strtol(entry->d_name, NULL, 10);
        CHECK(entry->d_reclen % 8 == 0);
        CHECK(entry->d_type == (entry->d_name[0] == '.' ? DT_DIR : DT_REG));
    }
    CHECK(count == NAMES + 2 && sum == NAMES * (NAMES + 1) / 2);
    close(create("many/late", ""));
    rewinddir(folder);
    for (count = 0; readdir(folder);)
        count++;
    CHECK(count == NAMES + 3);
}

int main(void)
{
    folders();
    links();
    statuses();
    listing();
    return finish();
}
