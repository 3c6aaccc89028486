/* Runs code that is written at run time: by stores, by read(), and after its page was unmapped and
 * mapped again. Exits with 0 if no stale code ran. */
#include <fcntl.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PAGE = 4096, ROUNDS = 12, WORDS = 2 * ROUNDS };
enum { LI_V0 = 0x24020000, ADDIU_V0 = 0x24420000, JR_RA = 0x03e00008, NOP = 0 };

static uint32_t *map_page(void *where)
{
    return mmap(where, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC,
                MAP_PRIVATE | MAP_ANONYMOUS | (where ? MAP_FIXED : 0), -1, 0);
}

/* A function that returns base + additions, with blocks that end elsewhere each time. */
static void emit(uint32_t *code, int base, int additions)
{
    *code++ = LI_V0 | base;
    for (int i = 0; i < additions; i++)
        *code++ = ADDIU_V0 | 1;
    *code++ = JR_RA;
    *code = NOP;
}

static int returns(uint32_t *code, int expected)
{
    __builtin___clear_cache((char *)code, (char *)(code + WORDS));
    for (int i = 0; i < 3; i++)
        if (((int (*)(void))code)() != expected)
            return 0;
    return 1;
}

int main(void)
{
    uint32_t *code = map_page(0), words[WORDS] = {0};
    int file = open("code", O_RDWR | O_CREAT | O_TRUNC, 0600);
    for (int round = 0; round < ROUNDS; round++) {
        emit(code, 100, round * 5 % ROUNDS);
        if (!returns(code, 100 + round * 5 % ROUNDS))
            return 1;

        emit(words, 200, round);
        if (pwrite(file, words, sizeof words, 0) < 0 || lseek(file, 0, SEEK_SET) < 0 ||
            read(file, code, sizeof words) < 0 || !returns(code, 200 + round))
            return 2;

        munmap(code, PAGE);
        emit(map_page(code), 300 + round, 2);
        if (!returns(code, 302 + round))
            return 3;

        mprotect(code, PAGE, PROT_READ | PROT_WRITE);
        emit(code, 400, round);
        mprotect(code, PAGE, PROT_READ | PROT_EXEC);
        if (!returns(code, 400 + round))
            return 4;
        mprotect(code, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC);
    }
    return 0;
}
