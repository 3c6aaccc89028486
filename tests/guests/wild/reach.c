/* Says which of these it can reach: a folder, a port on the loopback address, and a process. */
#include "../linux/check.h"

#include <arpa/inet.h>
#include <signal.h>

int main(int argc, char **argv)
{
    CHECK(argc == 4);
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons(strtol(argv[2], NULL, 0)),
                                  .sin_addr = {htonl(INADDR_LOOPBACK)}};
    if (chdir(argv[1]) == 0)
        puts("folder");
    if (connect(socket(AF_INET, SOCK_STREAM, 0), (struct sockaddr *)&address, sizeof address) == 0)
        puts("port");
    if (kill((pid_t)strtol(argv[3], NULL, 0), 0) == 0)
        puts("process");
    return 0;
}
