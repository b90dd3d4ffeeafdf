/* What a rank gave its devices to do, as a part of its record. Any thread adds to the figures. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

enum {
    MPROOF_RECORD_KERNELS = 1024 /* the last row sums up the rest */
};

/* The numbers are part of the file format. */
enum mproof_device_api {
    MPROOF_API_OPENCL,
    MPROOF_API_CUDA,
    MPROOF_API_HIP,
    MPROOF_API_LEVEL_ZERO,
    MPROOF_API_COUNT,
};

/* The set of those whose kernels and transfers are measured. Of the others, only waits are. */
#define MPROOF_MEASURED_APIS (1U << MPROOF_API_OPENCL)

struct mproof_record_kernel {
    uint32_t name; /* a string of the record */
    _Atomic int64_t launches;
    /* The rest are sums over the launches that have ended and whose times the device gave. */
    _Atomic int64_t timed_launches, ns, queued_ns;
    _Atomic int64_t read_bytes, write_bytes; /* the sizes of the buffers that were bound to it */
    _Atomic uint8_t has_unknown_bytes;
};

struct mproof_record_devices {
    _Atomic uint32_t apis; /* a bit for each that the rank has used outside MPI */
    _Atomic uint32_t device_count, kernel_count;
    uint32_t name;           /* of the first device; a string of the record */
    uint8_t is_host;         /* that device is the host's own cores */
    _Atomic int64_t busy_ns; /* summed over the devices */
    _Atomic int64_t to_bytes, from_bytes;
};
