// An exception leaves a signal handler, which runs on a stack above the interrupted one.
#include <csignal>

static volatile int sink;

extern "C" {
static void on_signal(int number)
{
    throw number;
}

__attribute__((noipa)) static void interrupted(int *nowhere)
{
    sink = *nowhere;
}

__attribute__((noipa)) static void afterwards()
{
    for (int i = 0; i < 1000; i++)
        sink = i;
}

__attribute__((noipa)) static void survive()
{
    try {
        interrupted(nullptr);
    } catch (int number) {
        sink = number;
    }
    afterwards();
    sink = 0;
}
}

int main()
{
    char memory[1 << 16];
    stack_t stack = {};
    stack.ss_sp = memory;
    stack.ss_size = sizeof memory;
    sigaltstack(&stack, nullptr);
    for (int flags : (int[]){0, SA_ONSTACK}) {
        struct sigaction action = {};
        action.sa_handler = on_signal;
        action.sa_flags = flags | SA_NODEFER;
        sigaction(SIGSEGV, &action, nullptr);
        survive();
    }
}
