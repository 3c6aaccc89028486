/* The least program with a struct and a local. It has no C library, and ends with a trap. */
static const struct pair {
    int first;
    short second;
} both = {3, -4};

static int sum(const struct pair *pair)
{
    return pair->first + pair->second;
}

int main(void)
{
    volatile int total = 10;
    total += sum(&both);
    __builtin_trap();
    return total;
}
