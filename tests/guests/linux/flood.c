/* Writes more to stderr than a pipe holds, in one call, and fails if that write is short. */
#include <unistd.h>

static unsigned char data[2000000];

int main(void)
{
    for (size_t i = 0; i < sizeof data; i++)
        data[i] = i % 251;
    return write(2, data, sizeof data) != sizeof data;
}
