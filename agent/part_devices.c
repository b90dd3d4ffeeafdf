/* A part's devices and kernels. */
#include <math.h>
#include <stdlib.h>

#include "agent/part_builder.h"

static double stored_seconds(int64_t ns)
{
    return mproof_storable_seconds(1e-9 * fmax(0, (double)ns));
}

/* Returns whether all its launches were timed. */
static bool add_kernel(struct mproof_part_builder *builder, const struct mproof_part_rank *rank,
                       const struct mproof_record_kernel *kernel)
{
    double timed = (double)kernel->timed_launches, launches = fmax(0, (double)kernel->launches);
    bool has_bytes = timed > 0 && !kernel->has_unknown_bytes;
    mproof_text name = mproof_part_text(builder, rank->record, kernel->name);
    *mproof_profile_add_kernel(builder->part) = (struct mproof_kernel_row){
        .rank = rank->row,
        .name = name,
        .calls = launches,
        .seconds = timed > 0 ? stored_seconds(kernel->ns) : NAN,
        .queued_seconds = timed > 0 ? stored_seconds(kernel->queued_ns) : NAN,
        .read_bytes = has_bytes ? fmax(0, (double)kernel->read_bytes) : NAN,
        .write_bytes = has_bytes ? fmax(0, (double)kernel->write_bytes) : NAN,
    };
    return timed >= launches;
}

void mproof_part_add_devices(struct mproof_part_builder *builder,
                             const struct mproof_part_rank *rank)
{
    const struct mproof_record_devices *devices = &rank->record->devices;
    uint32_t apis = devices->apis & ((1U << MPROOF_API_COUNT) - 1), count = devices->device_count;
    if (!apis)
        return;
    bool is_all_timed = true;
    for (uint32_t i = 0; i < mproof_at_most(devices->kernel_count, MPROOF_RECORD_KERNELS); i++)
        is_all_timed &= add_kernel(builder, rank, &rank->record->kernels[i]);
    if (!is_all_timed)
        mproof_part_warn(builder->part,
                         "some device kernels had failed, had not ended or had no times: they are "
                         "in the launches, but not in the times and bytes",
                         builder->part->ranks.rows[rank->row].rank);

    bool is_measured = !(apis & ~MPROOF_MEASURED_APIS);
    mproof_text name = mproof_part_text(builder, rank->record, devices->name);
    *mproof_profile_add_device(builder->part) = (struct mproof_device_row){
        .rank = rank->row,
        .apis = apis,
        .name = name,
        .is_host = devices->is_host != 0,
        .busy_seconds = is_measured && count && (is_all_timed || devices->busy_ns)
                            ? stored_seconds(devices->busy_ns / count)
                            : NAN,
        .to_bytes = is_measured ? fmax(0, (double)devices->to_bytes) : NAN,
        .from_bytes = is_measured ? fmax(0, (double)devices->from_bytes) : NAN,
    };
}
