/* Writes and calls the given number of long functions. Function i returns i. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { PAGES = 16, PAGE_WORDS = 1024, ACCESSES = 1000 };
static const uint32_t LI_V0 = 0x24020000, LW_V1 = 0x8fa30000, SW_V1 = 0xafa30000,
                      JR_RA = 0x03e00008;

int main(int argc, char **argv)
{
    uint32_t *pages = mmap(NULL, sizeof *pages * PAGES * PAGE_WORDS,
                           PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    long count = strtol(argv[argc - 1], NULL, 0), total = 0;
    for (long i = 0; i < count; i++) {
        uint32_t *code = pages + i % PAGES * PAGE_WORDS;
        for (int k = 0; k < ACCESSES; k++)
            code[k] = k % 2 ? SW_V1 : LW_V1;
        code[ACCESSES] = JR_RA;
        code[ACCESSES + 1] = LI_V0 | i;
        __builtin___clear_cache((char *)code, (char *)(code + PAGE_WORDS));
        total += ((int (*)(void))code)();
    }
    printf("%ld\n", total);
    return 0;
}
