/* Values that are known by construction. Each function named give_... has one instruction whose
 * result, or stored value, the tests look at. */
#define KEEP __attribute__((noipa))

enum { ROUNDS = 2000 };

volatile long cell;
volatile signed char byte;
volatile double real;
volatile float single;

/* 88% 0 and 12% 1. */
KEEP long give_two(void)
{
    return cell;
}

/* Each of 16 values equally often. */
KEEP long give_sixteen(void)
{
    return cell;
}

/* 90% 7, and otherwise a value that never comes again. */
KEEP long give_skewed(void)
{
    return cell;
}

/* 7 from `often`, nine times in ten, and 9 from `seldom`. */
KEEP long give_by_caller(void)
{
    return cell;
}

KEEP void give_byte(long value)
{
    byte = (signed char)value;
}

KEEP double give_double(void)
{
    return real;
}

KEEP void give_stored_double(double value)
{
    real = value;
}

KEEP float give_single(void)
{
    return single;
}

KEEP void nothing(void)
{
}

/* Its load comes after a call, so the return address is only on the stack. */
KEEP long give_after_call(void)
{
    nothing();
    return cell;
}

KEEP long often(void)
{
    cell = 7;
    return give_by_caller() + give_after_call();
}

KEEP long seldom(void)
{
    cell = 9;
    return give_by_caller() - give_after_call();
}

KEEP long give_sum(long argument)
{
    return argument + 0x100;
}

int main(void)
{
    for (long i = 0; i < ROUNDS; i++) {
        cell = i % 25 < 3;
        give_two();
        cell = i % 16 - 1;
        give_sixteen();
        cell = i % 10 ? 7 : 1000 + i;
        give_sum(give_skewed());
        i % 10 ? often() : seldom();
        give_byte(-2);
        give_stored_double(i % 4 ? 1.5 : -0.1);
        give_double();
        single = 2.5F;
        give_single();
    }
    return 0;
}
