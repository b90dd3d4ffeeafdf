/* The results about devices. See merge/results.h for what holds of all results. */
#pragma once

#include <stdbool.h>

/* What some ranks gave their devices to do. All unknown in a job that used none. */
struct mproof_device_use {
    double to_device_bytes, from_device_bytes;
    double
        busy_share; /* of the time in which a rank's device ran its commands; a mean over ranks */
};

struct mproof_devices {
    const char *name;                  /* of the first rank's; NULL if not known */
    const char *apis;                  /* as in "OpenCL and CUDA"; NULL without devices */
    const char *unmeasured_apis;       /* those whose kernels are not timed, or NULL */
    double ranks;                      /* that used one */
    double busy_seconds, wait_seconds; /* of the mean of those ranks */
    bool are_hosts;                    /* all are the hosts' own cores */
};

/* A device kernel, joined over the ranks that launched it. */
struct mproof_kernel {
    const char *name;
    double ranks;
    double calls;                        /* summed over ranks, as the bytes are */
    double seconds;                      /* on the device, for the rank with the most */
    double time_share;                   /* of the job's */
    double mean_seconds, queued_seconds; /* of the mean rank; the latter from launch to start */
    double load_balance, slowest_rank;
    double bytes, read_bytes, write_bytes; /* estimated from the sizes of its buffers */
    bool bytes_estimated;
    double gbytes_per_s, read_gbytes_per_s, write_gbytes_per_s; /* of one device, while it runs */
    double roof_gbytes_per_s;                                   /* from a roofs file */
    double roof_share, read_share, write_share;                 /* of that roof */
};
