/* Deals with processes outside, in the way that its first argument names. */
#include "check.h"

#include <arpa/inet.h>
#include <dlfcn.h>
#include <poll.h>
#include <pthread.h>
#include <stdbool.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/un.h>

static void say(const char *text)
{
    puts(text);
    fflush(stdout);
}

static void *speak_later(void *unused)
{
    for (volatile int i = 0; i < 100000; i++)
        ;
    say("waiting");
    return unused;
}

/* Answers a store to the file's first byte with one to its second, and then awaits another. */
static void spin(void)
{
    volatile char *shared = mmap(NULL, 2, PROT_READ | PROT_WRITE, MAP_SHARED, open("f", O_RDWR), 0);
    say("waiting");
    while (shared[0] != 'a')
        ;
    shared[1] = 'b';
    while (shared[0] != 'c')
        usleep(1000);
}

/* Copies a line from a client to the server at that port, and the answer back. */
static void relay(int port)
{
    struct sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
    int listener = socket(AF_INET, SOCK_STREAM, 0), server = socket(AF_INET, SOCK_STREAM, 0);
    CHECK(bind(listener, (void *)&address, sizeof address) == 0 && listen(listener, 1) == 0);
    CHECK(getsockname(listener, (void *)&address, &(socklen_t){sizeof address}) == 0);
    printf("%d", ntohs(address.sin_port));
    say("");
    address.sin_port = htons(port);
    int client = accept(listener, NULL, NULL), epoll = epoll_create(1);
    struct epoll_event event = {EPOLLIN | EPOLLET};
    CHECK(connect(server, (void *)&address, sizeof address) == 0);
    CHECK(epoll_ctl(epoll, EPOLL_CTL_ADD, client, &event) == 0);
    char line[5];
    CHECK(epoll_wait(epoll, &event, 1, -1) == 1 && recv(client, line, 5, MSG_WAITALL) == 5);
    CHECK(write(server, line, 5) == 5 && read(server, line, 5) == 5 && write(client, line, 5) == 5);
}

/* Asks the server at "host" or that port, and then answers it as a client. With datagrams, each
 * answer goes to the address that the question came from. */
static void converse(int family, int type, int port)
{
    union {
        struct sockaddr any;
        struct sockaddr_in ip;
        struct sockaddr_un local;
    } own = {.local = {AF_UNIX, "guest"}}, peer = {.local = {AF_UNIX, "host"}}, from;
    socklen_t size = family == AF_UNIX ? sizeof own.local : sizeof own.ip, from_size = sizeof from;
    if (family == AF_INET) {
        own.ip = peer.ip = (struct sockaddr_in){AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
        peer.ip.sin_port = htons(port);
    }
    int server = socket(family, type, 0), client = server;
    CHECK(bind(server, &own.any, size) == 0);
    CHECK(getsockname(server, &own.any, &(socklen_t){size}) == 0);
    if (type != SOCK_DGRAM) {
        client = socket(family, type, 0);
        CHECK(listen(server, 1) == 0 && connect(client, &peer.any, size) == 0);
    }
    printf("%d", ntohs(own.ip.sin_port));
    say("");
    bool has_names = type == SOCK_DGRAM;
    CHECK(sendto(client, "ask", 3, 0, has_names ? &peer.any : NULL, has_names ? size : 0) == 3);
    CHECK(poll(&(struct pollfd){client, POLLIN}, 1, 60000) == 1 && gives(client, "ASK"));

    int fd = has_names ? server : accept(server, NULL, NULL);
    char text[2];
    CHECK(recv(fd, text, 1, MSG_PEEK | MSG_TRUNC) == (type == SOCK_STREAM ? 1 : 5));
    CHECK(recvfrom(fd, text, 2, 0, &from.any, &from_size) == 2);
    CHECK(sendto(fd, text, 2, 0, has_names ? &from.any : NULL, has_names ? from_size : 0) == 2);
    if (type == SOCK_STREAM)
        CHECK(gives(fd, "llo"));
    FAILS(recv(client, text, 2, MSG_DONTWAIT), EAGAIN);
}

/* Each call waits for the outside, which first waits for the other thread to speak. */
static void wait_beside_thread(const char *what)
{
    pthread_t thread;
    int fd = open("f", O_RDWR);
    CHECK(fcntl(0, F_SETFL, O_NONBLOCK) == 0 && fcntl(0, F_GETFL) & O_NONBLOCK);
    FAILS(read(0, &thread, 1), EAGAIN);
    if (strcmp(what, "stdin") == 0)
        CHECK(fcntl(0, F_SETFL, 0) == 0);
    pthread_create(&thread, NULL, speak_later, NULL);
    if (strcmp(what, "stdin") == 0)
        CHECK(gives(0, "go"));
    else if (strcmp(what, "fifo") == 0)
        CHECK(gives(open("fifo", O_RDONLY), "go"));
    else
        CHECK(strcmp(what, "flock") == 0 ? flock(fd, LOCK_EX) == 0 : lockf(fd, F_LOCK, 0) == 0);
    pthread_join(thread, NULL);
}

static void *read_old(void *fd)
{
    CHECK(gives(*(int *)fd, "old"));
    return NULL;
}

/* A waiting read keeps its pipe open, and does not pass to the next file with that descriptor. */
static void close_under_reader(void)
{
    int old[2] = {0}, new[2] = {0};
    pthread_t thread = 0;
    CHECK(pipe(old) == 0 && pthread_create(&thread, NULL, read_old, old) == 0);
    sleep(1);
    CHECK(close(old[0]) == 0 && pipe(new) == 0 && new[0] == old[0]);
    CHECK(write(new[1], "new", 3) == 3 && write(old[1], "old", 3) == 3);
    pthread_join(thread, NULL);
    signal(SIGPIPE, SIG_IGN);
    FAILS(write(old[1], "x", 1), EPIPE);
}

/* Calls `work` in each library, as many times as its place in the list, and prints its address. */
static void load_in_turn(char **paths)
{
    for (int i = 1; paths[i - 1]; i++) {
        void *library = dlopen(paths[i - 1], RTLD_NOW);
        void (*work)(void) = (void (*)(void))dlsym(library, "work");
        for (int turn = 0; turn < i; turn++)
            work();
        printf("%p\n", (void *)work);
        CHECK(dlclose(library) == 0);
    }
}

void work(void)
{
}

int main(int argc, char **argv)
{
    (void)argc;
    if (strcmp(argv[1], "spin") == 0)
        spin();
    else if (strcmp(argv[1], "relay") == 0)
        relay(atoi(argv[2]));
    else if (strcmp(argv[1], "udp") == 0)
        converse(AF_INET, SOCK_DGRAM, atoi(argv[2]));
    else if (strcmp(argv[1], "datagrams") == 0)
        converse(AF_UNIX, SOCK_DGRAM, 0);
    else if (strcmp(argv[1], "packets") == 0)
        converse(AF_UNIX, SOCK_SEQPACKET, 0);
    else if (strcmp(argv[1], "stream") == 0)
        converse(AF_UNIX, SOCK_STREAM, 0);
    else if (strcmp(argv[1], "close") == 0)
        close_under_reader();
    else if (strcmp(argv[1], "load") == 0)
        load_in_turn(argv + 2);
    else
        wait_beside_thread(argv[1]);
    return finish();
}
