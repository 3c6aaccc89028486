/* A library with lines, or with -DCALLER a program that calls it through a lazily bound stub. */
int triple(int n);

#ifdef CALLER
int main(void)
{
    int result = triple(5); /* call triple */
    return triple(result);  /* call again */
}
#else
int triple(int n)
{ /* triple */
    return 3 * n;
}
#endif
