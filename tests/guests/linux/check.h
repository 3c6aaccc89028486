/* For guests that check what Linux promises. Each failed check prints a line and the run ends with
 * "ok", so the same guest under qemu-user checks the checks. */
#pragma once

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition) check(condition, #condition, __LINE__)
#define FAILS(call, number) \
    check((errno = 0, (long)(call) == -1 && errno == (number)), #call, __LINE__)

static inline void check(int holds, const char *text, int line)
{
    if (!holds)
        printf("line %d: %s (errno %d)\n", line, text, errno);
}

static inline int finish(void)
{
    puts("ok");
    return 0;
}

/* Opens a new file for reading and writing, with the position at the end of `text`. */
static inline int create(const char *path, const char *text)
{
    int fd = open(path, O_RDWR | O_CREAT | O_TRUNC, 0666);
    CHECK(write(fd, text, strlen(text)) == (ssize_t)strlen(text));
    return fd;
}

static inline int holds(const char *path, const char *text)
{
    char data[256] = "";
    int fd = open(path, O_RDONLY);
    ssize_t size = read(fd, data, sizeof data - 1);
    close(fd);
    return size >= 0 && strcmp(data, text) == 0;
}

/* Runs the statements in a child process, which then ends. Gives its id. */
#define IN_CHILD(...)         \
    ({                        \
        fflush(stdout);       \
        pid_t child = fork(); \
        if (!child) {         \
            __VA_ARGS__;      \
            exit(0);          \
        }                     \
        child;                \
    })

/* Waits for a child, and gives its status as wait does. */
static inline int reap(pid_t child)
{
    int status = -1;
    waitpid(child, &status, 0);
    return status;
}

/* Whether one read gives just that text. */
static inline int gives(int fd, const char *text)
{
    char data[256] = "";
    return read(fd, data, sizeof data - 1) >= 0 && strcmp(data, text) == 0;
}
