/* The debug log that MPROOF_LOG turns on, and the assertions of test builds. */
#pragma once

#include <assert.h>
#include <stdint.h>

enum mproof_log_part {
    MPROOF_LOG_RANK,
    MPROOF_LOG_MPI,
    MPROOF_LOG_ENGINE,
    MPROOF_LOG_COUNTERS,
    MPROOF_LOG_AGENT,
    MPROOF_LOG_PROFILE,
    MPROOF_LOG_MERGE,
    MPROOF_LOG_PARTS
};
#define MPROOF_LOG_PART_NAMES "rank|mpi|engine|counters|agent|profile|merge"

enum mproof_log_level {
    MPROOF_LOG_OFF,
    MPROOF_LOG_INFO,  /* a few lines in a run: what was chosen, started or given up */
    MPROOF_LOG_DEBUG, /* a line for each thread, library, save or decision */
    MPROOF_LOG_TRACE, /* anything more frequent */
};
#define MPROOF_LOG_LEVEL_NAMES "off|info|debug|trace"

extern uint8_t mproof_log_levels[MPROOF_LOG_PARTS] __attribute__((visibility("hidden")));

void mproof_log_write(enum mproof_log_part part, enum mproof_log_level level, const char *format,
                      ...) __attribute__((cold, format(printf, 3, 4)));
_Noreturn void mproof_assertion_failed(const char *file, int line, const char *condition)
    __attribute__((cold));

/* Unit tests link only the files that they test, so they have no log. */
#ifdef MPROOF_UNIT_TEST
#define mproof_log_is_on(part, level) 0
#else
#define mproof_log_is_on(part, level) \
    __builtin_expect(mproof_log_levels[MPROOF_LOG_##part] >= MPROOF_LOG_##level, 0)
#endif

/*
 * Adds one line, as in mproof_log(ENGINE, DEBUG, "thread %d starts", tid). While the log is off,
 * the arguments are not evaluated. The format takes %d, %u and %x (also with l, ll or z), %p, %c,
 * %s, %.*s and %%. It takes no widths and no floating point: log nanoseconds or percent instead.
 *
 * It may be called anywhere, in a signal handler and in the engine too. It uses no heap, lock or
 * stream, about 1 KiB of stack, and keeps errno. It touches no vector or floating-point register,
 * so the engine need not save them first. The file is opened and closed for each line, so there is
 * no descriptor for the application to close and reuse.
 */
#define mproof_log(part, level, ...)                                            \
    (mproof_log_is_on(part, level)                                              \
         ? mproof_log_write(MPROOF_LOG_##part, MPROOF_LOG_##level, __VA_ARGS__) \
         : (void)0)

/* Ends the process in unit tests and with --enable-assertions. Elsewhere it is not evaluated. */
#if defined MPROOF_UNIT_TEST
#define MPROOF_ASSERT(condition) assert(condition)
#elif defined MPROOF_ASSERTIONS
#define MPROOF_ASSERT(condition) \
    ((condition) ? (void)0 : mproof_assertion_failed(__FILE__, __LINE__, #condition))
#else
#define MPROOF_ASSERT(condition) ((void)(0 && (condition)))
#endif
