/* The one status type, and messages to the user on standard error. */
#pragma once

#include <stdbool.h>

/* The function that understands a failure reports it, once; its callers only pass it up. */
typedef enum {
    MPROOF_OK,
    MPROOF_ERR_INPUT, /* a file or value that makes no sense */
    MPROOF_ERR_USAGE, /* a bad command line */
    MPROOF_ERR_SYSTEM,
    MPROOF_ERR_NOMEM,
    MPROOF_ERR_REGRESSION, /* a run is slower than the user allows */
} mproof_status;

/*
 * Prints "mproof: <text>" as one line in one write, with control characters replaced. It uses
 * neither stdio's streams nor the heap and keeps errno, so it is safe inside an application.
 */
void mproof_say(const char *format, ...) __attribute__((format(printf, 1, 2)));

/*
 * An application may close descriptor 2 and open a data file in its place. After this call,
 * mproof_say prints only while that descriptor leads where it does now.
 */
void mproof_stderr_remember(void);
bool mproof_stderr_is_unchanged(void);

/* Says why, and yields `status`. */
#define mproof_fail(status, ...) (mproof_say(__VA_ARGS__), (status))
