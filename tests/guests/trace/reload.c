/* Calls `work` in each of two libraries, which are loaded in turn at the same address. With
 * -DSTEP=N, it is such a library. */
#ifdef STEP
static volatile int cells[64];

int work(void)
{
    for (int i = 0; i < 64; i += STEP)
        cells[i] += STEP;
    return cells[0];
}
#else
#include <dlfcn.h>

int main(int argc, char **argv)
{
    int total = 0;
    char *first = 0;
    for (int i = 1; i < argc; i++) {
        void *library = dlopen(argv[i], RTLD_NOW);
        int (*work)(void) = (int (*)(void))dlsym(library, "work");
        first = first ? first : (char *)work;
        total += (char *)work == first ? work() : 0;
        dlclose(library);
    }
    return total;
}
#endif
