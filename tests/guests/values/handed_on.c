/* An argument that two functions hand on without touching it. */
#define KEEP __attribute__((noipa))

KEEP long use(long argument)
{
    return argument + 1;
}

KEEP long inner(long argument)
{
    return use(argument) + 1;
}

KEEP long outer(long argument)
{
    return inner(argument) + 1;
}

int main(void)
{
    return outer(42) != 45;
}
