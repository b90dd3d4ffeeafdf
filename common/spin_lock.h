/* A lock for code inside the application, which may not use its mutexes. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <unistd.h>

/*
 * It is held for nanoseconds, so a mutex's atomic instruction on unlocking would be much of the
 * cost.
 */
typedef _Atomic bool mproof_lock;

static inline bool mproof_lock_try(mproof_lock *lock)
{
    return !atomic_exchange_explicit(lock, true, memory_order_acquire);
}

static inline void mproof_lock_take(mproof_lock *lock)
{
    for (int spins = 0; !mproof_lock_try(lock);)
        while (atomic_load_explicit(lock, memory_order_relaxed))
            if (spins < 1000)
                spins++;
            else
                syscall(SYS_sched_yield); /* the function is interposed, and may sleep */
}

static inline void mproof_lock_release(mproof_lock *lock)
{
    atomic_store_explicit(lock, false, memory_order_release);
}
