/* Markers whose end does not repeat the name. Each thread has its own stack of them. */
#pragma once

/*
 * `scope` keeps apart the markers of different libraries, domains or objects: a pop ends the latest
 * push with the same scope, and does nothing if there is none. A NULL name makes no phase.
 */
void mproof_marker_push(const void *scope, const char *name);
void mproof_marker_pop(const void *scope);

/* How many pushes of this thread are open. */
unsigned mproof_marker_depth(void);
