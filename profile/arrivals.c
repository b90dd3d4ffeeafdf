/*
 * A call waits until the last of its partners has arrived, and the rest of it is transfer. Ranks of
 * one node share a clock, so there this is exact. Nodes have no common clock, but the node that
 * arrives last waits for no other: the least time that any node took is the transfer.
 */
#include "profile/arrivals.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "common/memory.h"
#include "common/record.h"

/* What the other side shows about a call. */
struct verdict {
    bool is_matched;
    uint32_t awaited; /* a row of ranks; only where the call has waited */
    double transfer_seconds;
};

struct matching {
    struct mproof_profile *profile;
    struct mproof_arrival_row *rows;
    struct verdict *verdicts; /* of each row */
    struct moment {
        double seconds;
        uint32_t rank;
    } * moments; /* room for two of each row */
};

static double duration(const struct mproof_arrival_row *row)
{
    return fmax(row->left_seconds - row->entered_seconds, 0);
}

static uint32_t node_of(const struct matching *matching, uint32_t row)
{
    return matching->profile->ranks.rows[matching->rows[row].rank].node;
}

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static int by_operation_and_node(const void *left, const void *right, void *argument)
{
    const struct matching *matching = argument;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return ORDER(matching->rows[a].operation, matching->rows[b].operation)
               ?: ORDER(node_of(matching, a), node_of(matching, b))
                      ?: ORDER(a, b);
}

static int by_seconds(const void *left, const void *right)
{
    const struct moment *a = left, *b = right;
    return ORDER(a->seconds, b->seconds) ?: ORDER(a->rank, b->rank);
}

/* The rows of one operation on one node. */
struct side {
    const uint32_t *rows;
    size_t count;
    double posted, entered, left; /* the latest of each */
    uint32_t last_rank;
    bool is_large;
};

static struct side side_at(const struct matching *matching, const uint32_t *rows,
                           const uint32_t *end)
{
    struct side side = {rows, .entered = -INFINITY, .left = INFINITY};
    for (; rows < end && node_of(matching, *rows) == node_of(matching, *side.rows); rows++) {
        const struct mproof_arrival_row *row = &matching->rows[*rows];
        side.count++;
        if (!row->members)
            continue;
        side.posted = fmax(side.posted, row->posted_seconds);
        side.left = isinf(side.left) ? row->left_seconds : fmax(side.left, row->left_seconds);
        if (row->entered_seconds > side.entered) {
            side.entered = row->entered_seconds;
            side.last_rank = row->rank;
            side.is_large = row->is_large;
        }
    }
    return side;
}

static void shorten(struct verdict *verdict, double transfer_seconds, uint32_t awaited)
{
    if (transfer_seconds < verdict->transfer_seconds)
        *verdict = (struct verdict){true, awaited, transfer_seconds};
}

/*
 * A partner arrives when it posts the operation, and again when it comes to complete it, since MPI
 * may move nothing in between. One that came only after a call had returned may still have held it
 * up, until it entered some other call. That is not recorded, but a small message is never slow.
 */
static void judge_within_node(struct matching *matching, const struct side *side)
{
    struct moment *moments = matching->moments;
    size_t count = 0;
    for (size_t i = 0; i < side->count; i++) {
        const struct mproof_arrival_row *row = &matching->rows[side->rows[i]];
        if (row->members) {
            moments[count++] = (struct moment){row->posted_seconds, row->rank};
            moments[count++] = (struct moment){row->entered_seconds, row->rank};
        }
    }
    qsort(moments, count, sizeof(*moments), by_seconds);
    for (size_t i = 0; i < side->count; i++) {
        const struct mproof_arrival_row *row = &matching->rows[side->rows[i]];
        struct verdict *verdict = &matching->verdicts[side->rows[i]];
        *verdict = (struct verdict){true, MPROOF_NO_ROW, duration(row)};
        size_t before = 0;
        for (size_t after = count; before < after;) {
            size_t middle = (before + after) / 2;
            if (moments[middle].seconds < row->left_seconds)
                before = middle + 1;
            else
                after = middle;
        }
        if (before)
            shorten(verdict, row->left_seconds - moments[before - 1].seconds,
                    moments[before - 1].rank);
        if (before < count && !row->is_large)
            shorten(verdict, fmax(row->guessed_seconds, 1e-6 * MPROOF_SLOWEST_HOP_US),
                    moments[before].rank);
    }
}

/*
 * The last node may have moved data before it came to complete the operation, and left a small
 * message on its way. As far as that leaves the transfer open, the rank's own guess stands.
 */
static void judge_across_nodes(struct matching *matching, const struct side *side,
                               const struct side *last)
{
    for (size_t i = 0; i < side->count; i++) {
        const struct mproof_arrival_row *row = &matching->rows[side->rows[i]];
        double most = row->is_large ? last->left - last->posted : INFINITY;
        double seconds = fmax(fmin(row->guessed_seconds, most), last->left - last->entered);
        if (row->is_large != last->is_large) /* one side moves the data in a later call */
            seconds = row->guessed_seconds;
        shorten(&matching->verdicts[side->rows[i]], fmax(seconds, 0), last->last_rank);
    }
}

static void judge_operation(struct matching *matching, const uint32_t *first, const uint32_t *end)
{
    size_t members = 0, expected = 0;
    for (const uint32_t *row = first; row < end; row++) {
        members += matching->rows[*row].members != 0;
        expected = expected ?: matching->rows[*row].members;
    }
    if (!members || members != expected)
        return;
    struct side side, last = side_at(matching, first, end);
    for (const uint32_t *rows = first; rows < end; rows += side.count) {
        side = side_at(matching, rows, end);
        judge_within_node(matching, &side);
        if (side.left - side.entered < last.left - last.entered)
            last = side;
    }
    for (const uint32_t *rows = first; rows < end; rows += side.count) {
        side = side_at(matching, rows, end);
        if (side.rows != last.rows)
            judge_across_nodes(matching, &side, &last);
    }
}

static void judge_operations(struct matching *matching, size_t count)
{
    uint32_t *order = mproof_allocate(count, sizeof(*order));
    for (uint32_t i = 0; i < count; i++)
        order[i] = i;
    qsort_r(order, count, sizeof(*order), by_operation_and_node, matching);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count &&
               matching->rows[order[end]].operation == matching->rows[order[first]].operation)
            end++;
        judge_operation(matching, order + first, order + end);
    }
    free(order);
}

/* Leaves one verdict for a call that completed several operations, in its first row. */
static void judge_calls(struct matching *matching, size_t count)
{
    const struct mproof_arrival_row *rows = matching->rows;
    for (size_t first = 0, end = 0; first < count; first = end) {
        struct verdict call = {false, MPROOF_NO_ROW, duration(&rows[first])};
        uint32_t matched = 0;
        for (; end < count && rows[end].rank == rows[first].rank &&
               rows[end].site == rows[first].site &&
               rows[end].left_seconds == rows[first].left_seconds;
             end++) {
            struct verdict *part = &matching->verdicts[end];
            if (part->is_matched)
                shorten(&call, part->transfer_seconds, part->awaited);
            matched += part->is_matched;
            part->is_matched = false;
        }
        /* A partner that was not sampled may have been later still. */
        if (matched < rows[first].parts)
            call.transfer_seconds = fmin(call.transfer_seconds, rows[first].guessed_seconds);
        call.is_matched = matched && rows[first].parts;
        matching->verdicts[first] = call;
    }
}

/* The matched calls of one rank at one site, each times its stride. */
struct sample {
    double seconds, guessed, transfer, transfer_squares, wait_squares;
    uint32_t partner; /* the first rank that was waited for, plus 1 */
    bool has_other_partners;
};

static void add_to_sample(struct sample *sample, const struct mproof_arrival_row *row,
                          const struct verdict *verdict)
{
    double transfer = verdict->transfer_seconds;
    if (verdict->awaited != MPROOF_NO_ROW && verdict->awaited != row->rank) {
        sample->partner = sample->partner ?: verdict->awaited + 1;
        sample->has_other_partners |= row->members > 2 || sample->partner != verdict->awaited + 1;
    }
    sample->seconds += row->stride * duration(row);
    sample->guessed += row->stride * row->guessed_seconds;
    sample->transfer += row->stride * transfer;
    sample->transfer_squares += pow(row->stride * transfer, 2);
    sample->wait_squares += pow(row->stride * (duration(row) - transfer), 2);
}

/* How many times more the whole site has than its sample. The guesses go by size, and vary little.
 */
static double scale_of(const struct sample *sample, const struct mproof_arrival_row *row)
{
    return sample->guessed > 0 ? row->site_guessed_seconds / sample->guessed : 1;
}

/*
 * The site's whole time is known. What the sample lacks of it are rare long calls, which wait. What
 * it has too much comes from a long call that stands for too many, in whichever part has those.
 */
static double transfer_of_site(const struct sample *sample, const struct mproof_arrival_row *row)
{
    double scale = scale_of(sample, row), transfer = scale * sample->transfer;
    double excess = scale * sample->seconds - row->site_seconds;
    if (excess > 0)
        transfer -=
            excess * sample->transfer_squares / (sample->transfer_squares + sample->wait_squares);
    return fmin(fmax(transfer, 0), row->site_seconds);
}

static void add_waiting(double *wait_seconds, double seconds, double most)
{
    if (!isnan(*wait_seconds))
        *wait_seconds = fmin(fmax(*wait_seconds + seconds, 0), most);
}

/* What is needed for one rank at a time, and is left all zeros after it. */
struct scratch {
    struct sample *samples; /* by site */
    double *more_waiting;   /* by phase */
};

/* Corrects the rank's calls, and returns how much more the rank itself has waited. */
static double correct_calls(struct matching *matching, size_t first, size_t end,
                            struct scratch *scratch)
{
    struct mproof_profile *profile = matching->profile;
    for (size_t i = first; i < end; i++)
        if (matching->verdicts[i].is_matched)
            add_to_sample(&scratch->samples[matching->rows[i].site], &matching->rows[i],
                          &matching->verdicts[i]);
    double of_rank = 0;
    for (size_t i = first; i < end; i++) {
        struct mproof_arrival_row *row = &matching->rows[i];
        const struct verdict *verdict = &matching->verdicts[i];
        const struct sample *sample = &scratch->samples[row->site];
        if (!verdict->is_matched || !(sample->seconds > 0) || row->call == MPROOF_NO_ROW)
            continue;
        double transfer = transfer_of_site(sample, row);
        double more =
            (row->site_transfer_seconds - transfer) * row->stride * duration(row) / sample->seconds;
        struct mproof_call_row *call = &profile->calls.rows[row->call];
        add_waiting(&call->wait_seconds, more, call->seconds);
        if (!row->is_ranks_time)
            continue;
        of_rank += more;
        for (uint32_t phase = row->phase; phase != MPROOF_NO_ROW;
             phase = profile->phases.rows[phase].parent)
            scratch->more_waiting[phase] += more;
        if (verdict->awaited != MPROOF_NO_ROW && verdict->awaited != row->rank) {
            /* Whom the long calls that were not sampled waited for is known only of a pair. */
            double scale = (row->site_seconds - transfer) / (sample->seconds - sample->transfer);
            if (sample->has_other_partners)
                scale = fmin(scale, scale_of(sample, row));
            row->awaited_rank = profile->ranks.rows[verdict->awaited].rank;
            double seconds = scale * row->stride * (duration(row) - verdict->transfer_seconds);
            row->awaited_seconds = fmin(fmax(seconds, 0), row->site_seconds);
        }
    }
    for (struct mproof_arrival_row *row = &matching->rows[first]; row < &matching->rows[end]; row++)
        if (scratch->samples[row->site].seconds > 0)
            row->site_transfer_seconds = transfer_of_site(&scratch->samples[row->site], row);
    return of_rank;
}

static void correct_ranks(struct matching *matching, size_t count)
{
    struct mproof_profile *profile = matching->profile;
    size_t sites = 0;
    for (size_t i = 0; i < count; i++)
        sites = MAX(sites, matching->rows[i].site + 1);
    struct scratch room = {mproof_allocate(sites, sizeof(struct sample)),
                           mproof_allocate(profile->phases.count, sizeof(double))},
                   *scratch = &room;
    size_t phase_row = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        uint32_t rank = matching->rows[first].rank;
        while (end < count && matching->rows[end].rank == rank)
            end++;
        double more = correct_calls(matching, first, end, scratch);
        struct mproof_times *times = &profile->ranks.rows[rank].times;
        for (; phase_row < profile->rank_phases.count &&
               profile->rank_phases.rows[phase_row].rank <= rank;
             phase_row++) {
            struct mproof_rank_phase_row *row = &profile->rank_phases.rows[phase_row];
            if (row->rank == rank)
                add_waiting(&row->times.wait_seconds, scratch->more_waiting[row->phase],
                            row->times.mpi_seconds);
        }
        add_waiting(&times->wait_seconds, more, times->mpi_seconds);
        for (const struct mproof_arrival_row *row = &matching->rows[first];
             row < &matching->rows[end]; row++) {
            scratch->samples[row->site] = (struct sample){0};
            for (uint32_t phase = row->phase; phase != MPROOF_NO_ROW;
                 phase = profile->phases.rows[phase].parent)
                scratch->more_waiting[phase] = 0;
        }
    }
    free(room.samples);
    free(room.more_waiting);
}

void mproof_arrivals_match(struct mproof_profile *profile)
{
    size_t count = profile->arrivals.count;
    if (!count)
        return;
    struct matching matching = {
        profile,
        profile->arrivals.rows,
        mproof_allocate(count, sizeof(*matching.verdicts)),
        mproof_allocate(2 * count, sizeof(*matching.moments)),
    };
    judge_operations(&matching, count);
    judge_calls(&matching, count);
    correct_ranks(&matching, count);
    free(matching.verdicts);
    free(matching.moments);
}
