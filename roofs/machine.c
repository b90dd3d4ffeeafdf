/* Joins the cache, the benchmarks and the user's file. */
#include "roofs/machine.h"

#include <errno.h>
#include <stdio.h>

#include "common/memory.h"
#include "common/settings.h"
#include "roofs/cache.h"
#include "roofs/measure.h"
#include "roofs/team.h"

#define NO_DRAM_ROOF "too little free memory to measure the DRAM roof of node type %s"

/* The part of a node on which roofs are measured, and its entry in the cache. */
struct site {
    hwloc_topology_t topology;
    hwloc_cpuset_t candidates;
    struct mproof_roofs untouched; /* just the type */
    char *entry;
};

static unsigned count_covering(const struct site *site, hwloc_obj_type_t type)
{
    unsigned count = 0;
    for (hwloc_obj_t object = NULL;
         (object = hwloc_get_next_obj_by_type(site->topology, type, object));)
        count += hwloc_bitmap_intersects(object->cpuset, site->candidates);
    return count;
}

/* A bit for each kind of core that a hybrid CPU has and the candidates lack. */
static unsigned kinds_left_out(const struct site *site)
{
    unsigned left_out = 0;
#if HWLOC_API_VERSION >= 0x00020400
    hwloc_cpuset_t cpus = hwloc_bitmap_alloc();
    for (unsigned kind = 0;
         hwloc_cpukinds_get_info(site->topology, kind, cpus, NULL, NULL, NULL, 0) == 0; kind++)
        left_out |= (unsigned)!hwloc_bitmap_intersects(cpus, site->candidates) << kind % 32;
    hwloc_bitmap_free(cpus);
#else
    (void)site;
#endif
    return left_out;
}

static struct site open_site(hwloc_topology_t topology, hwloc_const_cpuset_t cpus)
{
    struct site site = {.topology = topology, .candidates = mproof_team_candidates(topology, cpus)};
    snprintf(site.untouched.type, sizeof(site.untouched.type), "%s",
             mproof_node_type_of(topology).name);
    /* The same number of cores has more bandwidth if it spans more caches or memory controllers. */
    site.entry = mproof_format("roofs-%s-%ul3-%unuma%.0x.json", site.untouched.type,
                               count_covering(&site, HWLOC_OBJ_L3CACHE),
                               count_covering(&site, HWLOC_OBJ_NUMANODE), kinds_left_out(&site));
    return site;
}

static void close_site(struct site *site)
{
    hwloc_bitmap_free(site->candidates);
    free(site->entry);
}

/* A damaged entry is as good as none. */
static struct mproof_roofs load_cached(const struct site *site)
{
    struct mproof_roofs roofs = site->untouched;
    struct mproof_roofs_file file = {0};
    json_t *json = mproof_cache_load(site->entry);
    free(mproof_roofs_file_parse(json, &file));
    json_decref(json);
    mproof_roofs_file_apply(&file, &roofs);
    mproof_roofs_file_free(&file);

    for (size_t i = 0; i < roofs.count; i++)
        if (roofs.rows[i].origin == MPROOF_ROOF_CUSTOM)
            roofs.rows[i].origin = MPROOF_ROOF_MEASURED;
    return roofs;
}

/* Another node of the same type may have stored more in the meantime. */
static void store(const struct site *site, const struct mproof_roofs *fresh)
{
    struct mproof_roofs roofs = load_cached(site);
    for (size_t i = 0; i < fresh->count; i++)
        mproof_roofs_improve(&roofs, &fresh->rows[i]);
    json_t *json = mproof_roofs_to_json(&roofs, mproof_roofs_most_cores(&roofs));
    bool stored = mproof_cache_store(site->entry, json);
    int cause = errno;
    json_decref(json);
    mproof_roofs_free(&roofs);
    if (!stored)
        mproof_say("cannot cache the roofs (%s), so each job measures them again; set "
                   "XDG_CACHE_HOME to a writable folder",
                   strerror(cause));
}

mproof_status mproof_roofs_measure(hwloc_topology_t topology, hwloc_const_cpuset_t cpus,
                                   struct mproof_roofs *out)
{
    struct site site = open_site(topology, cpus);
    struct mproof_roofs roofs = site.untouched;
    mproof_status status = MPROOF_OK;
    if (mproof_roofs_complete(topology, site.candidates, &(struct mproof_roofs_file){0}, &roofs)) {
        store(&site, &roofs);
        if (!mproof_roofs_find(&roofs, "DRAM"))
            mproof_say(NO_DRAM_ROOF, roofs.type);
        *out = roofs;
    } else {
        status = mproof_fail(MPROOF_ERR_SYSTEM, "cannot start the threads that measure roofs");
    }
    close_site(&site);
    return status;
}

struct mproof_job_roofs mproof_roofs_for_job(hwloc_topology_t topology, hwloc_const_cpuset_t cpus)
{
    struct site site = open_site(topology, cpus);
    struct mproof_job_roofs job = {.roofs = site.untouched};
    if (mproof_setting_is(MPROOF_SETTING_ROOFS, "none")) {
        close_site(&site);
        return job;
    }

    const char *path = mproof_setting(MPROOF_SETTING_ROOFS);
    if (!mproof_setting_is(MPROOF_SETTING_ROOFS, "auto") &&
        mproof_roofs_file_read(path, &job.file) != MPROOF_OK)
        snprintf(job.warning, sizeof(job.warning),
                 "the roofs file %.300s could not be used, so the roofs are the measured ones",
                 path);

    job.roofs = load_cached(&site);
    if (mproof_roofs_complete(topology, site.candidates, &job.file, &job.roofs))
        store(&site, &job.roofs);
    if (job.file.section_count && !mproof_roofs_file_apply(&job.file, &job.roofs))
        snprintf(
            job.warning, sizeof(job.warning),
            "the roofs file %.200s is not for node type %s, so its roofs are the measured ones",
            path, job.roofs.type);
    else if (!*job.warning && !job.file.section_count && !mproof_roofs_find(&job.roofs, "DRAM"))
        snprintf(job.warning, sizeof(job.warning), NO_DRAM_ROOF, job.roofs.type);
    close_site(&site);
    return job;
}

void mproof_roofs_recheck(hwloc_topology_t topology, hwloc_const_cpuset_t cpus,
                          double dram_gbytes_per_s, struct mproof_roofs *roofs)
{
    const struct mproof_roof *dram = mproof_roofs_find(roofs, "DRAM");
    if (!dram || dram->origin == MPROOF_ROOF_CUSTOM)
        return;
    struct site site = open_site(topology, cpus);
    uint32_t cores = hwloc_bitmap_weight(site.candidates);
    double earlier = mproof_roofs_rate(roofs, "DRAM", cores);
    struct mproof_roofs again = {0};
    if (dram_gbytes_per_s > 1.05 * earlier) /* a job at the roof is often a little above it */
        mproof_roofs_measure_team(topology, site.candidates, cores, MPROOF_LEVEL_DRAM,
                                  &(struct mproof_roofs_file){0}, &again);
    if (again.count && again.rows->rate > earlier) {
        /* Even if it was disturbed, the higher rate is the better roof. */
        again.rows->origin = MPROOF_ROOF_MEASURED;
        mproof_roofs_improve(roofs, again.rows);
        mproof_roofs_fill_dips(roofs);
        store(&site, &again);
    }
    mproof_roofs_free(&again);
    close_site(&site);
}
