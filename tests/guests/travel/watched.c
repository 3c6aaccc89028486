/* Uses a few variables in known ways, with busy ones beside them. */
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static struct {
    long before, total, after;
    unsigned low : 3, high : 3;
    char typed;
} data;

static int *shared;

static int count_up(int from)
{
    int own = from;
    own++;
    own++;
    return own;
}

static void share(void)
{
    if (fork() == 0) {
        *shared = 42;
        _exit(0);
    }
    wait(NULL);
}

int main(void)
{
    for (int i = 0; i < 4; i++) {
        for (int k = 0; k < 300; k++)
            data.before = data.after++;
        data.total += i;
    }
    data.low = 1;
    data.high = 5;
    data.low = 2;
    if (read(0, &data.typed, 1) < 0)
        return 1;
    count_up(10);
    count_up(20);
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    share();
    return 0;
}
