/* Rewrites a megabyte again and again, so that no checkpoint shares it with another. */
static volatile int words[1 << 18];
static int pass;

int main(void)
{
    for (pass = 0; pass < 100; pass++)
        for (unsigned i = 0; i < sizeof words / sizeof *words; i++)
            words[i] = pass;
    return 0;
}
