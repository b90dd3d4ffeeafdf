/*
 * Reading /proc from inside the application. Like everything in this folder, it uses no heap, no
 * lock of the C library and no call at which a thread can be cancelled, and it keeps errno: the
 * software engine may have stopped the application anywhere, also inside malloc.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* Unless it is NULL, the bytes that are read here are added to this. */
extern _Atomic int64_t *mproof_proc_read_bytes;

/* Calls `visit` for each line, cut to 4 KiB, until that returns true. Returns whether it did. */
bool mproof_proc_each_line(const char *path, bool (*visit)(const char *line, void *argument),
                           void *argument);

/*
 * The rest of the first line of /proc/ID/NAME that begins with `label`; empty if there is none.
 * ID is a process or a thread.
 */
void mproof_proc_field(pid_t id, const char *name, const char *label, char *text, size_t size);
