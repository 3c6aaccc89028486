// Exceptions that pass through destructors and through a library, and a cancelled thread.
#include <cstdio>
#include <cstdlib>
#include <pthread.h>
#include <stdexcept>
#include <unistd.h>

static int destroyed;

struct Guard {
    int weight;
    ~Guard()
    {
        destroyed += weight;
    }
};

__attribute__((noinline)) static void descend(int depth)
{
    Guard outer{1};
    if (depth == 0)
        throw std::runtime_error("bottom");
    Guard inner{100};
    if (depth == 7)
        throw depth;
    descend(depth - 1);
}

static int compare(const void *, const void *)
{
    throw 1000;
}

#ifdef CANCEL
static void *sleeper(void *)
{
    Guard guard{1000000};
    for (;;)
        pause();
}
#endif

int main()
{
    int caught = 0;
    for (int depth = 0; depth < 10; depth++) {
        try {
            int pair[2] = {};
            if (depth == 5)
                qsort(pair, 2, sizeof *pair, compare);
            descend(depth);
        } catch (const std::exception &) {
            caught++;
        } catch (int number) {
            caught += number;
        }
    }
#ifdef CANCEL
    pthread_t thread;
    pthread_create(&thread, nullptr, sleeper, nullptr);
    usleep(50000);
    pthread_cancel(thread);
    pthread_join(thread, nullptr);
#endif
    printf("%d %d\n", caught, destroyed);
}
