// Exceptions through frames with destructors, in two threads.
#include <stdexcept>
#include <thread>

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

SCENARIOS(SCENARIO(exceptions))
