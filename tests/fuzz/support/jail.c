#include "tests/fuzz/support/jail.h"

#include <err.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <net/if.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sim/base/alloc.h"

/* The new root is built over this folder, which every host has and which holds no input. */
#define SITE "/sys"

static void must(bool worked, const char *step)
{
    if (worked)
        return;
    warn("will not fuzz unconfined, and user namespaces are needed for that: %s", step);
    _exit(EXIT_FAILURE);
}

static void map_to_itself(const char *map, unsigned id)
{
    int fd = open(map, O_WRONLY);
    must(fd >= 0 && dprintf(fd, "%u %u 1", id, id) > 0 && close(fd) == 0, map);
}

static void make_namespaces(void)
{
    uid_t user = geteuid();
    gid_t group = getegid();
    must(unshare(CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWNET | CLONE_NEWIPC) == 0,
         "unshare");
    int fd = open("/proc/self/setgroups", O_WRONLY);
    must(fd >= 0 && dprintf(fd, "deny") > 0 && close(fd) == 0, "setgroups");
    map_to_itself("/proc/self/uid_map", user);
    map_to_itself("/proc/self/gid_map", group);
}

/* Only a child is in the new namespace of processes. */
static void go_on_as_child(void)
{
    pid_t child = fork();
    must(child >= 0, "fork");
    if (child) {
        int status = 0;
        must(waitpid(child, &status, 0) == child, "waitpid");
        _exit(WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE);
    }
    must(setpgid(0, 0) == 0, "setpgid"); /* or a signal to its group would get out */
    must(prctl(PR_SET_PDEATHSIG, SIGKILL) == 0, "PR_SET_PDEATHSIG");
}

static void make_read_only(const char *place)
{
    struct mount_attr change = {.attr_set = MOUNT_ATTR_RDONLY};
    must(mount_setattr(AT_FDCWD, place, 0, &change, sizeof change) == 0, place);
}

/* The place may be there already, as part of an earlier share. */
static void show(struct jail_share share)
{
    struct stat status;
    must(stat(share.path, &status) == 0, share.path);
    char *place = alloc_printf(SITE "%s", share.path);
    for (char *slash = place; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(place, S_IRWXU);
        *slash = '/';
    }
    if (S_ISDIR(status.st_mode))
        mkdir(place, S_IRWXU);
    else
        mknod(place, S_IFREG | S_IRUSR, 0);
    must(mount(share.path, place, NULL, MS_BIND, NULL) == 0, share.path);
    if (!share.writable)
        make_read_only(place);
    free(place);
}

static void mount_new(const char *type, const char *place, unsigned long flags, const char *options)
{
    mkdir(place, S_IRWXU);
    must(mount(type, place, type, flags | MS_NOSUID | MS_NODEV, options) == 0, place);
}

static void change_root(const struct jail_share *shares, size_t count)
{
    static const char *const devices[] = {"/dev/null", "/dev/zero", "/dev/urandom"};
    must(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0, "private mounts");
    mount_new("tmpfs", SITE, 0, NULL);
    mount_new("tmpfs", SITE JAIL_SCRATCH, 0, "size=64m,nr_inodes=1k");
    mount_new("proc", SITE "/proc", MS_RDONLY, "subset=pid");
    for (size_t i = 0; i < COUNT_OF(devices); i++)
        show((struct jail_share){.path = devices[i]});
    for (size_t i = 0; i < count; i++)
        show(shares[i]);
    make_read_only(SITE);
    must(chroot(SITE) == 0 && chdir(JAIL_SCRATCH) == 0, "chroot");
}

static void raise_loopback(void)
{
    int fd = socket(AF_INET, SOCK_DGRAM, 0);
    struct ifreq request = {.ifr_name = "lo", .ifr_flags = IFF_UP};
    must(fd >= 0 && ioctl(fd, SIOCSIFFLAGS, &request) == 0 && close(fd) == 0, "loopback");
}

static void drop_privileges(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};
    must(syscall(SYS_capset, &header, none) == 0, "capset");
    must(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0, "PR_SET_NO_NEW_PRIVS");
}

void jail_enter(const struct jail_share *shares, size_t count)
{
    make_namespaces();
    go_on_as_child();
    change_root(shares, count);
    raise_loopback();
    drop_privileges();
}
