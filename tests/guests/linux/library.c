/* A shared library with code, data and bss. */
int factor = 3;
int results[4096];

int triple(int value)
{
    return results[4095] = factor * value;
}
