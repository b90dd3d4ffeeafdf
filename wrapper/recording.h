/* This process's record, and what all its writers share. */
#pragma once

#include "common/record.h"
#include "common/spin_lock.h"

/* A preloaded library has static thread storage, which costs no call and no allocation. */
#define MPROOF_THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

#define MPROOF_INLINE static inline __attribute__((always_inline))

/* NULL before MPI starts, when the job runs unprofiled, and in a forked child. */
extern struct mproof_record *mproof_record;

extern struct mproof_recording {
    _Atomic bool running;
    _Atomic bool paused;
    _Atomic bool concurrent;   /* a second thread has called MPI: see rank/mpi_state.h */
    _Atomic bool follows_main; /* a copy of the record's, which is quicker to read */
    int64_t ticks_per_us;
} mproof_recording;

static inline int64_t mproof_recording_ns(int64_t ticks)
{
    return (int64_t)((__int128)ticks * 1000 / mproof_recording.ticks_per_us);
}

/* Backs a part of the record with memory; false, with a note, if there is none. Takes no lock. */
bool mproof_recording_reserve(void *start, size_t bytes);

/* Copies text into the record; 0 if there is no room. Takes no lock. */
mproof_record_string mproof_recording_text(const char *text);

/* Adds a warning to the profile, unless it is there already. Takes no lock. */
void mproof_record_note(struct mproof_record *record, const char *text);

/* The calling thread's own clock of its time in MPI; NULL until it calls MPI. */
extern MPROOF_THREAD_LOCAL const _Atomic uint64_t *mproof_thread_mpi_clock;

/* The clock as the engine has just read it at a gate, so that an MPI call need not; else 0. */
extern MPROOF_THREAD_LOCAL int64_t mproof_thread_gate_ticks;

/* Of the thread's latest MPI call that moved any. */
extern MPROOF_THREAD_LOCAL int64_t mproof_thread_message_bytes;

/* The calling thread's time in a device's calls that have returned. */
extern MPROOF_THREAD_LOCAL int64_t mproof_thread_device_ticks;

/* With its time in a device's calls, which is not that of the application's code either. */
static inline int64_t mproof_thread_mpi_ticks(int64_t now_ticks)
{
    return mproof_thread_device_ticks +
           (mproof_thread_mpi_clock ? mproof_mpi_clock_ticks(*mproof_thread_mpi_clock, now_ticks)
                                    : 0);
}

/* Brackets a change that readers must see whole; see the `version` fields of the record. */
static inline void mproof_version_step(_Atomic uint32_t *version)
{
    atomic_store_explicit(version, atomic_load_explicit(version, memory_order_relaxed) + 1,
                          memory_order_release);
    atomic_thread_fence(memory_order_release);
}
