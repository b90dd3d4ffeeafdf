/* A job's totals in a line, and where to find the rest. */
#include "agent/summary.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/memory.h"
#include "common/text.h"

struct totals {
    double seconds, rank_seconds, mpi_seconds, flops, dram_bytes;
    uint32_t finalized;
    bool undercounted, modelled;
};

static struct totals add_up(const struct mproof_profile *profile)
{
    struct totals totals = {0};
    for (size_t i = 0; i < profile->ranks.count; i++) {
        const struct mproof_rank_row *rank = &profile->ranks.rows[i];
        totals.seconds = fmax(totals.seconds, rank->times.seconds);
        totals.rank_seconds += rank->times.seconds;
        totals.mpi_seconds += rank->times.mpi_seconds;
        totals.flops += rank->counts[MPROOF_FLOPS];
        totals.dram_bytes +=
            mproof_both_ways(rank->counts[MPROOF_DRAM_READ_BYTES],
                             rank->counts[MPROOF_DRAM_WRITE_BYTES], rank->dram_source);
        totals.finalized += rank->ending == MPROOF_ENDED_FINALIZED;
        totals.undercounted |= rank->undercounted;
        totals.modelled |= rank->dram_source != MPROOF_SOURCE_UNCORE;
    }
    return totals;
}

static void print_totals(const struct mproof_profile *profile, const struct totals *totals)
{
    char mpi[64] = "", flops[64] = "", bytes[64] = "";
    if (!isnan(totals->mpi_seconds))
        snprintf(mpi, sizeof(mpi), ", %s in MPI",
                 mproof_percent(totals->mpi_seconds / totals->rank_seconds).text);
    if (!isnan(totals->flops))
        snprintf(flops, sizeof(flops), ", %s%s", totals->undercounted ? "at least " : "",
                 mproof_scaled(totals->flops, "FLOP").text);
    if (!isnan(totals->dram_bytes))
        snprintf(bytes, sizeof(bytes), ", %s%s to and from DRAM", totals->modelled ? "about " : "",
                 mproof_scaled(totals->dram_bytes, "B").text);
    mproof_say("%zu rank%s on %zu node%s, %s%s%s%s", profile->ranks.count,
               mproof_plural(profile->ranks.count), profile->nodes.count,
               mproof_plural(profile->nodes.count), mproof_scaled(totals->seconds, "s").text, mpi,
               flops, bytes);
}

/* The agent works in the folder where the job began. */
static const char *shortened(const char *path)
{
    char *folder = getcwd(NULL, 0);
    size_t length = folder ? strlen(folder) : 0;
    bool is_inside = folder && !strncmp(path, folder, length) && path[length] == '/';
    free(folder);
    return is_inside ? path + length + 1 : path;
}

/* The path as one would type it for a shell. The caller frees it. */
static char *shell_word(const char *path)
{
    bool is_plain = true;
    char *inside = mproof_allocate(4 * strlen(path) + 1, 1), *end = inside;
    for (const char *c = path; *c; c++) {
        is_plain &= isalnum((unsigned char)*c) || !isascii(*c) || strchr("%+,-./:=@_", *c);
        end = *c == '\'' ? stpcpy(end, "'\\''") : mempcpy(end, c, 1);
    }
    const char *quote = is_plain ? "" : "'";
    char *word = mproof_format("%s%s%s%s", *path == '-' ? "./" : "", quote, inside, quote);
    free(inside);
    return word;
}

void mproof_summary_print(const struct mproof_profile *profile, const char *path)
{
    if (!mproof_summary_is_wanted())
        return;
    struct totals totals = add_up(profile);
    print_totals(profile, &totals);
    if (totals.finalized < profile->world_size)
        mproof_say("incomplete: %u of %u ranks are missing or did not reach MPI_Finalize",
                   profile->world_size - totals.finalized, profile->world_size);
    char *word = shell_word(shortened(path));
    mproof_say("for the roofline%s: mproof merge %s",
               profile->warnings.count ? " and warnings" : "", word);
    free(word);
}
