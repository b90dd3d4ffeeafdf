/* Writes a synthetic job through the real writer: as one profile, or as a folder of parts. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/memory.h"
#include "profile/parts.h"
#include "tests/agent/synthetic.h"

static const char usage[] =
    "usage: generate [-r RANKS] [-n NODES] [-p PHASES] [-t TYPES] [-s SEED] [-d] [-c] [-T] OUTPUT\n"
    "  OUTPUT ending in / is a folder of parts, one for each node\n"
    "  -d adds threads, call sites, messages, a time series and code; -c deals ranks in turn\n"
    "  -T gives a call tree in place of the phases\n";

static mproof_status write_parts(const struct synthetic_job *job, const char *folder)
{
    mproof_status status = MPROOF_OK;
    mkdir(folder, 0777);
    for (uint32_t node = 0; node < job->nodes && status == MPROOF_OK; node++) {
        struct mproof_profile *part = synthetic_part(job, node);
        char *path = mproof_part_path(folder, part->ranks.rows[0].rank, true);
        status = mproof_profile_write(part, path);
        free(path);
        mproof_profile_free(part);
    }
    return status;
}

static mproof_status write_whole(const struct synthetic_job *job, const char *path)
{
    struct mproof_join join = {0};
    struct mproof_refusal why;
    for (uint32_t node = 0; node < job->nodes; node++)
        if (!mproof_join_add(&join, synthetic_part(job, node), MPROOF_OVERLAP_REFUSED, &why))
            abort();
    struct mproof_profile *whole = mproof_join_finish(&join);
    mproof_status status = mproof_profile_write(whole, path);
    mproof_profile_free(whole);
    return status;
}

int main(int argc, char **argv)
{
    static const char letters[] = "rnpts";
    struct synthetic_job job = {.ranks = 8, .nodes = 2, .phases = 3, .types = 1, .seed = 1};
    uint32_t *const numbers[] = {&job.ranks, &job.nodes, &job.phases, &job.types, &job.seed};
    int letter;
    while ((letter = getopt(argc, argv, "r:n:p:t:s:dcT")) != -1 && letter != '?') {
        if (strchr(letters, letter))
            *numbers[strchr(letters, letter) - letters] = (uint32_t)strtoul(optarg, NULL, 10);
        job.has_tree |= letter == 'T';
        job.details |= letter == 'd';
        job.round_robin |= letter == 'c';
    }
    if (letter == '?' || optind != argc - 1 || !job.nodes || job.nodes > job.ranks || !job.types) {
        fputs(usage, stderr);
        return 2;
    }
    const char *output = argv[optind];
    return (*basename(output) ? write_whole : write_parts)(&job, output) != MPROOF_OK;
}
