/* A job's totals in a line, and where to find the rest. */
#include "agent/publish.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/memory.h"
#include "common/text.h"

/* Returns how many ranks have finalized. */
static uint32_t print_totals(const struct mproof_profile *profile)
{
    double seconds = 0, rank_seconds = 0, mpi_seconds = 0, flops = 0, bytes = 0, error_bytes = 0;
    uint32_t finalized = 0;
    bool undercounted = false, modelled = false;
    for (size_t i = 0; i < profile->ranks.count; i++) {
        const struct mproof_rank_row *rank = &profile->ranks.rows[i];
        seconds = fmax(seconds, rank->times.seconds);
        rank_seconds += rank->times.seconds;
        mpi_seconds += rank->times.mpi_seconds;
        flops += rank->counts[MPROOF_FLOPS];
        bytes += mproof_both_ways(rank->counts[MPROOF_DRAM_READ_BYTES],
                                  rank->counts[MPROOF_DRAM_WRITE_BYTES], rank->dram_source);
        error_bytes += rank->counts[MPROOF_DRAM_ERROR_BYTES];
        finalized += rank->ending == MPROOF_ENDED_FINALIZED;
        undercounted |= rank->undercounted;
        modelled |= rank->dram_source != MPROOF_SOURCE_UNCORE ||
                    profile->nodes.rows[rank->node].dram_multiplexed;
    }

    char in_mpi[64] = "", work[64] = "", traffic[96] = "";
    if (!isnan(mpi_seconds))
        snprintf(in_mpi, sizeof(in_mpi), ", %s in MPI",
                 mproof_percent(mpi_seconds / rank_seconds).text);
    if (!isnan(flops))
        snprintf(work, sizeof(work), ", %s%s", undercounted ? "at least " : "",
                 mproof_scaled(flops, "FLOP").text);
    if (error_bytes > bytes / 2)
        snprintf(traffic, sizeof(traffic), ", at most about %s to and from DRAM",
                 mproof_scaled(bytes + error_bytes, "B").text);
    else if (!isnan(bytes))
        snprintf(traffic, sizeof(traffic), ", %s%s to and from DRAM", modelled ? "about " : "",
                 mproof_scaled(bytes, "B").text);
    mproof_say("%zu rank%s on %zu node%s, %s%s%s%s", profile->ranks.count,
               mproof_plural(profile->ranks.count), profile->nodes.count,
               mproof_plural(profile->nodes.count), MPROOF_TIME(seconds), in_mpi, work, traffic);
    return finalized;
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
    uint32_t finalized = print_totals(profile);
    if (finalized < profile->world_size)
        mproof_say("incomplete: %u of %u ranks are missing or did not reach MPI_Finalize",
                   profile->world_size - finalized, profile->world_size);
    char *word = shell_word(shortened(path));
    mproof_say("for the roofline%s: mproof merge %s",
               profile->warnings.count ? " and warnings" : "", word);
    free(word);
}
