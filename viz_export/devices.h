/* A job's devices in words, for the terminal and the page alike. */
#pragma once

#include "merge/results.h"

/* Each is one clause with no full stop, or NULL if there is nothing to say. */
struct mproof_device_summary {
    const char *use;         /* which device, how busy, and the bytes to and from it */
    const char *not_counted; /* the work that the FLOPs and the roofline leave out */
};

struct mproof_device_summary mproof_summarise_devices(const struct mproof_analysis *analysis);
