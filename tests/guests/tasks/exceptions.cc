/* C++ threads that throw: within a thread, across threads, and out of a signal's handler. */
#include <atomic>
#include <condition_variable>
#include <csignal>
#include <cstdio>
#include <future>
#include <stdexcept>
#include <thread>
#include <vector>

static std::atomic<int> destroyed;

struct Guard {
    ~Guard()
    {
        destroyed++;
    }
};

__attribute__((noinline)) static void descend(int depth, int value)
{
    Guard guard;
    if (depth == 0)
        throw value;
    descend(depth - 1, value);
}

static int work(int index)
{
    thread_local int sum;
    for (int i = 1; i <= 2; i++) {
        try {
            descend(2, index * i);
        } catch (int value) {
            sum += value;
        }
    }
    if (index == 3)
        throw std::range_error("three");
    return sum;
}

static void throw_signal(int number)
{
    throw number;
}

static void wait_to_be_cancelled(std::promise<void> *ready)
{
    Guard guard;
    ready->set_value();
    for (;;)
        pause();
}

int main()
{
    std::vector<std::future<int>> results;
    for (int index = 1; index <= 3; index++)
        results.push_back(std::async(std::launch::async, work, index));
    for (auto &result : results) {
        try {
            printf("%d ", result.get());
        } catch (const std::exception &error) {
            printf("%s ", error.what());
        }
    }

    signal(SIGSEGV, throw_signal);
    try {
        Guard guard;
        static int *volatile nowhere;
        *nowhere = 1;
    } catch (int number) {
        printf("%d ", number);
    }

    std::promise<void> ready;
    std::thread victim(wait_to_be_cancelled, &ready);
    ready.get_future().wait();
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    pthread_cancel(victim.native_handle());
    victim.join();
    printf("%d\n", destroyed.load());
}
