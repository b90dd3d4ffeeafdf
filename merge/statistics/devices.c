/* The use of devices, and their kernels joined over ranks. */
#include <stdlib.h>
#include <string.h>

#include "common/names.h"
#include "merge/statistics/steps.h"

static const char *list_apis(uint32_t apis)
{
    static const char *const names[MPROOF_API_COUNT] = {
        [MPROOF_API_OPENCL] = "OpenCL",
        [MPROOF_API_CUDA] = "CUDA",
        [MPROOF_API_HIP] = "HIP",
        [MPROOF_API_LEVEL_ZERO] = "Level Zero",
    };
    const char *list = NULL;
    for (int api = 0; api < MPROOF_API_COUNT; api++)
        if (apis >> api & 1)
            list = list ? mproof_kept_text("%s and %s", list, names[api]) : names[api];
    return list;
}

/* `ranks` counts those that the sum's busy share is the mean of. */
static void add_use(struct mproof_device_use *sum, double ranks, struct mproof_device_use use)
{
    sum->to_device_bytes += use.to_device_bytes;
    sum->from_device_bytes += use.from_device_bytes;
    sum->busy_share =
        ranks > 1 ? sum->busy_share + (use.busy_share - sum->busy_share) / ranks : use.busy_share;
}

static void analyse_use(struct mproof_analysis *analysis)
{
    const struct mproof_profile *profile = analysis->profile;
    double no_bytes = profile->devices.count ? 0 : NAN;
    struct mproof_device_use unused = {no_bytes, no_bytes, NAN};
    analysis->job.device_use = unused;
    for (size_t i = 0; i < analysis->nodes.count; i++)
        analysis->nodes.rows[i].device_use = unused;
    for (size_t i = 0; i < analysis->ranks.count; i++)
        analysis->ranks.rows[i].device_use = unused;

    struct mproof_devices *all = &analysis->job.devices;
    double *node_ranks = mproof_kept_array(analysis->nodes.count, double);
    uint32_t apis = 0, hosts = 0;
    for (size_t i = 0; i < profile->devices.count; i++) {
        const struct mproof_device_row *row = &profile->devices.rows[i];
        struct mproof_rank *rank = &analysis->ranks.rows[row->rank];
        rank->device_use = (struct mproof_device_use){
            row->to_bytes, row->from_bytes,
            mproof_at_most(mproof_ratio(row->busy_seconds, mproof_own_seconds(&rank->dot)), 1)};
        add_use(&analysis->nodes.rows[rank->node_row].device_use, ++node_ranks[rank->node_row],
                rank->device_use);
        add_use(&analysis->job.device_use, ++all->ranks, rank->device_use);
        all->busy_seconds += row->busy_seconds;
        all->wait_seconds += rank->time_split.device;
        all->name = all->name ?: mproof_analysis_text(analysis, row->name);
        apis |= row->apis;
        hosts += row->is_host && !(row->apis & ~MPROOF_MEASURED_APIS);
    }
    all->busy_seconds = mproof_ratio(all->busy_seconds, all->ranks);
    all->wait_seconds = mproof_ratio(all->wait_seconds, all->ranks);
    all->apis = list_apis(apis);
    all->unmeasured_apis = list_apis(apis & ~MPROOF_MEASURED_APIS);
    all->are_hosts = hosts && hosts == profile->devices.count;
}

/* For each rank, the bandwidth of its node type that is named after its device, or "device". */
static double *find_roofs(const struct mproof_analysis *analysis)
{
    const struct mproof_profile *profile = analysis->profile;
    double *rates = mproof_kept_array(profile->ranks.count, double);
    for (size_t i = 0; i < profile->devices.count; i++) {
        const struct mproof_device_row *row = &profile->devices.rows[i];
        uint32_t type = profile->nodes.rows[profile->ranks.rows[row->rank].node].type;
        const struct mproof_roofs *roofs = &analysis->workspace->curves[type];
        const struct mproof_roof *roof =
            mproof_roofs_find(roofs, mproof_profile_text(profile, row->name))
                ?: mproof_roofs_find(roofs, "device");
        rates[row->rank] = roof && roof->kind == MPROOF_ROOF_BANDWIDTH ? roof->rate : NAN;
    }
    return rates;
}

/* Until finish_kernel, the means are sums and the roof is the gigabytes that it would have moved.
 */
static void add_rank(const struct mproof_analysis *analysis, const struct mproof_kernel_row *row,
                     double roof, struct mproof_kernel *kernel)
{
    if (!kernel->ranks++ || row->seconds > kernel->seconds) {
        kernel->seconds = row->seconds;
        kernel->slowest_rank = analysis->profile->ranks.rows[row->rank].rank;
    }
    kernel->calls += row->calls;
    kernel->mean_seconds += row->seconds;
    kernel->queued_seconds += row->queued_seconds;
    kernel->read_bytes += row->read_bytes;
    kernel->write_bytes += row->write_bytes;
    kernel->roof_gbytes_per_s += roof * row->seconds;
}

static void finish_kernel(const struct mproof_analysis *analysis, struct mproof_kernel *kernel)
{
    double all_seconds = kernel->mean_seconds;
    if (isnan(all_seconds))
        kernel->seconds = kernel->slowest_rank = NAN;
    kernel->time_share = mproof_ratio(kernel->seconds, mproof_own_seconds(&analysis->job.dot));
    kernel->mean_seconds /= kernel->ranks;
    kernel->queued_seconds /= kernel->ranks;
    kernel->load_balance = mproof_ratio(kernel->mean_seconds, kernel->seconds);
    kernel->bytes = kernel->read_bytes + kernel->write_bytes;
    kernel->bytes_estimated = !isnan(kernel->bytes);
    kernel->read_gbytes_per_s = mproof_ratio(kernel->read_bytes / 1e9, all_seconds);
    kernel->write_gbytes_per_s = mproof_ratio(kernel->write_bytes / 1e9, all_seconds);
    kernel->gbytes_per_s = kernel->read_gbytes_per_s + kernel->write_gbytes_per_s;
    kernel->roof_gbytes_per_s = mproof_ratio(kernel->roof_gbytes_per_s, all_seconds);
    kernel->read_share = mproof_ratio(kernel->read_gbytes_per_s, kernel->roof_gbytes_per_s);
    kernel->write_share = mproof_ratio(kernel->write_gbytes_per_s, kernel->roof_gbytes_per_s);
    kernel->roof_share = kernel->read_share + kernel->write_share;
    mproof_name_introduce(kernel->name);
}

static int compare_kernels(const void *a, const void *b)
{
    const struct mproof_kernel *first = a, *second = b;
    return mproof_larger_first(first->seconds, second->seconds)
               ?: strcmp(first->name, second->name);
}

static void warn_above_roof(struct mproof_analysis *analysis)
{
    for (size_t i = 0; i < analysis->kernels.count; i++)
        if (analysis->kernels.rows[i].roof_share > 1) {
            MPROOF_WARN(analysis,
                        "kernel %s is above the device's roof: it probably touches only a part of "
                        "its buffers, or finds them in a cache",
                        analysis->kernels.rows[i].name);
            return;
        }
}

void mproof_analyse_devices(struct mproof_analysis *analysis)
{
    const struct mproof_profile *profile = analysis->profile;
    analyse_use(analysis);
    if (!profile->kernels.count)
        return;
    const double *roofs = find_roofs(analysis);
    struct mproof_keys names = {0};
    for (size_t i = 0; i < profile->kernels.count; i++) {
        const struct mproof_kernel_row *row = &profile->kernels.rows[i];
        uint32_t number = mproof_keys_number(&names, &row->name, sizeof(row->name));
        if (number >= analysis->kernels.count)
            MPROOF_APPEND(analysis->kernels, (struct mproof_kernel){.name = mproof_analysis_name(
                                                                        analysis, row->name)});
        add_rank(analysis, row, roofs[row->rank], &analysis->kernels.rows[number]);
    }
    mproof_keys_clear(&names);
    for (size_t i = 0; i < analysis->kernels.count; i++)
        finish_kernel(analysis, &analysis->kernels.rows[i]);
    qsort(analysis->kernels.rows, analysis->kernels.count, sizeof(struct mproof_kernel),
          compare_kernels);
    warn_above_roof(analysis);
}
