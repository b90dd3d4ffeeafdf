// Exceptions through frames with destructors, in two threads.
#include <atomic>
#include <stdexcept>
#include <thread>
#include <unistd.h>

#include "guest.h"

struct Guard {
    ~Guard()
    {
        work(7);
    }
};

__attribute__((noinline)) static void descend(int depth)
{
    Guard guard;
    if (depth)
        descend(depth - 1);
    throw std::runtime_error("bottom");
}

static void throw_often()
{
    for (int i = 0; i < 1000; i++) {
        try {
            descend(i % 5);
        } catch (const std::exception &error) {
            CHECK(!strcmp(error.what(), "bottom"));
        }
    }
}

static void exceptions()
{
    std::thread other(throw_often);
    throw_often();
    other.join();
}

static pthread_t sleeper;
static std::atomic<bool> asleep;

static void *sleep_with_guard(void *)
{
    Guard guard;
    for (asleep = true;;)
        pause();
}

static void cancel_sleeper()
{
    long before = flops_done;
    CHECK(!pthread_cancel(sleeper) && !pthread_join(sleeper, nullptr) && flops_done == before + 7);
}

// The thread is still in the call that it began under the engine, and is unwound from there.
static void cancelled_after_finalize()
{
    CHECK(!pthread_create(&sleeper, nullptr, sleep_with_guard, nullptr) && !atexit(cancel_sleeper));
    while (!asleep)
        usleep(1000);
}

SCENARIOS(SCENARIO(exceptions), SCENARIO(cancelled_after_finalize))
