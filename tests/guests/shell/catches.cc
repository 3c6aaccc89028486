// An exception that passes through a call.
static void fail()
{
    throw 4;
}

int main()
{
    try {
        fail();       /* throws */
    } catch (int e) { /* catches */
        return e;
    }
}
