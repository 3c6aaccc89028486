/* Has what its argument names open while it calls `here`. */
#include "../linux/check.h"

#include <arpa/inet.h>
#include <sys/file.h>
#include <sys/inotify.h>

__attribute__((noipa)) void here(void)
{
}

static void copy_around_here(int in, int out)
{
    char byte;
    for (int count = 0; read(in, &byte, 1) == 1; count++) {
        CHECK(write(out, &byte, 1) == 1);
        if (count == 2)
            here();
    }
}

int main(int argc, char **argv)
{
    if (!strcmp(argv[1], "files")) {
        int out = create("out", "");
        CHECK(flock(out, LOCK_EX) == 0 && lockf(out, F_LOCK, 2) == 0);
        copy_around_here(open("in", O_RDONLY), out);
    } else if (!strcmp(argv[1], "stdin")) {
        copy_around_here(STDIN_FILENO, STDOUT_FILENO);
    } else if (!strcmp(argv[1], "inotify")) {
        inotify_init();
    } else if (!strcmp(argv[1], "fifo")) {
        CHECK(mkfifo("fifo", 0600) == 0 && open("fifo", O_RDWR) >= 0);
    } else if (argc > 2) {
        struct sockaddr_in to = {AF_INET, htons(atoi(argv[2])), {htonl(INADDR_LOOPBACK)}};
        CHECK(connect(socket(AF_INET, SOCK_STREAM, 0), (void *)&to, sizeof to) == 0);
    }
    here();
    return 0;
}
