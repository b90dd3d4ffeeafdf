/*
 * A phase belongs to the whole rank. It is open while its begins outnumber its ends, so recursion,
 * overlap and threads that all mark the same stretch count nothing twice.
 */
#include "wrapper/rank/phases.h"

#include <stdio.h>
#include <string.h>

#include "common/hash.h"
#include "common/phase_parents.h"
#include "wrapper/rank/call_timing.h"
#include "wrapper/rank/timeline.h"

enum {
    BUCKET_BITS = 14,
    CACHE_LINE = 64,
    EARLY_PHASES = 16,
};

/* A hash table of the names. It holds rows plus 1, so that zeroed memory is an empty table. */
static uint16_t buckets[1 << BUCKET_BITS], next_in_bucket[MPROOF_RECORD_PHASES];
static uint16_t successors[MPROOF_RECORD_PHASES], last_begun; /* to guess the next phase */
static uint32_t overflow_phase = MPROOF_NO_PHASE;

/* In the order in which they began. */
static struct open_phase {
    uint16_t phase;
    bool may_stay_open; /* it began before MPI did, or is borrowed */
    bool may_overlap;   /* it is borrowed, or was entered again while it was open */
    const void *thread;
    int64_t depth;
} open_phases[MPROOF_RECORD_OPEN_PHASES];
static int open_count;

/* Free rows of the record's `openings`. Those from `fresh_opening` on have never been used. */
static uint16_t free_openings[MPROOF_RECORD_OPEN_PHASES];
static int free_count, fresh_opening;

enum marker_kind {
    CERTAIN,
    DOUBTFUL, /* see mproof_phases_begin */
    BORROWED, /* see mproof_phases_open */
};

/* Those that were open when MPI started. A later phase's ticket is its row plus 1. */
static struct early_phase {
    char name[MPROOF_PHASE_NAME_BYTES];
    enum marker_kind kind;
    mproof_phase_ticket ticket;
} early_phases[EARLY_PHASES];
static int early_count;
static bool lost_early_phases;

static MPROOF_THREAD_LOCAL char this_thread; /* its address identifies the thread */
static const void *main_thread;

__attribute__((cold)) static void complain(const char *name, const char *problem)
{
    static bool complained;
    char text[MPROOF_NOTE_BYTES];
    if (complained)
        return;
    complained = true;
    snprintf(text, sizeof text, "phase \"%.100s\" %s", name, problem);
    mproof_record_note(mproof_record, text);
}

static const char *name_of(uint32_t phase)
{
    return mproof_record->text + mproof_record->phases[phase].name;
}

static uint32_t find_parent(void)
{
    for (int i = open_count - 1; i >= 0; i--)
        if (open_phases[i].thread == &this_thread || open_phases[i].thread == main_thread)
            return open_phases[i].phase;
    return MPROOF_NO_PHASE;
}

__attribute__((cold)) static uint32_t add_phase(const char *name, uint16_t *bucket)
{
    char cut[MPROOF_PHASE_NAME_BYTES];
    *(char *)mempcpy(cut, name, strnlen(name, sizeof cut - 1)) = '\0';
    struct mproof_record_phase fields = {.parent = find_parent(), .kind = MPROOF_PHASE_UNCONFIRMED};
    uint32_t phase = mproof_timeline_add_phase(cut, &fields, false);
    if (phase == MPROOF_NO_PHASE) {
        fields.parent = MPROOF_NO_PHASE;
        if (overflow_phase == MPROOF_NO_PHASE)
            overflow_phase = mproof_timeline_add_phase("(other phases)", &fields, true);
        return overflow_phase;
    }
    next_in_bucket[phase] = *bucket;
    *bucket = phase + 1;
    return phase;
}

static bool is_named(uint32_t phase, const char *name)
{
    return !strncmp(name_of(phase), name, MPROOF_PHASE_NAME_BYTES - 1);
}

static uint32_t find_by_text(const char *name, bool add)
{
    uint64_t hash =
        mproof_hash(MPROOF_HASH_START, name, strnlen(name, MPROOF_PHASE_NAME_BYTES - 1));
    uint16_t *bucket = &buckets[mproof_hash_bucket(hash, BUCKET_BITS)];
    for (uint32_t link = *bucket; link; link = next_in_bucket[link - 1])
        if (is_named(link - 1, name))
            return link - 1;
    return add ? add_phase(name, bucket) : overflow_phase;
}

static uint32_t find_beginning(const char *name)
{
    uint16_t *guess = &successors[last_begun];
    uint32_t phase = *guess && is_named(*guess - 1, name) ? *guess - 1U : find_by_text(name, true);
    if (phase != MPROOF_NO_PHASE) {
        *guess = phase + 1;
        last_begun = phase;
    }
    return phase;
}

static void confirm(uint32_t phase)
{
    struct mproof_record_phase *row = &mproof_record->phases[phase];
    if (row->kind == MPROOF_PHASE_MARKED)
        return;
    row->kind = MPROOF_PHASE_MARKED;
    mproof_record->has_marked_phases = true;
    if (phase == overflow_phase)
        mproof_record_note(mproof_record, "there are too many phase names: the later ones are "
                                          "summed up as \"(other phases)\"");
}

uint32_t mproof_phases_innermost(void)
{
    return open_count ? open_phases[open_count - 1].phase : MPROOF_NO_PHASE;
}

static struct mproof_stretch marked_stretch(void)
{
    uint16_t outer = 0;
    for (int i = 0; i < open_count - 1; i++)
        outer = outer * 8191 + open_phases[i].phase + 1;
    return (struct mproof_stretch){mproof_phases_innermost(), true, outer};
}

static struct open_phase *find_open(uint32_t phase)
{
    for (int i = open_count - 1; i >= 0; i--)
        if (open_phases[i].phase == phase)
            return &open_phases[i];
    return NULL;
}

static int take_opening(void)
{
    if (free_count)
        return free_openings[--free_count];
    struct mproof_reading *opening = &mproof_record->openings[fresh_opening];
    if (fresh_opening == MPROOF_RECORD_OPEN_PHASES ||
        !mproof_recording_reserve(opening, sizeof *opening))
        return -1;
    return fresh_opening++;
}

static void close_phase(struct open_phase *open, int64_t now_ticks)
{
    struct mproof_record_phase *row = &mproof_record->phases[open->phase];
    for (open_count--; open < open_phases + open_count; open++)
        open[0] = open[1];
    struct mproof_reading total;
    mproof_timeline_read(marked_stretch(), now_ticks, &total);

    uint32_t opening = row->opening - 1;
    mproof_version_step(&row->version);
    row->opening = 0;
    atomic_signal_fence(memory_order_release); /* a kill must not leave this time counted twice */
    mproof_reading_add_difference(&row->closed, &total, &mproof_record->openings[opening]);
    mproof_version_step(&row->version);
    free_openings[free_count++] = opening;
}

static bool open_phase(uint32_t phase, bool is_borrowed, int64_t now_ticks)
{
    int opening = take_opening();
    if (opening < 0)
        return false;
    MPROOF_MEET_PARENT(mproof_record->phases, phase, find_parent(), MPROOF_NO_PHASE);
    open_phases[open_count++] = (struct open_phase){.phase = phase,
                                                    .may_stay_open = is_borrowed,
                                                    .may_overlap = is_borrowed,
                                                    .thread = &this_thread,
                                                    .depth = 1};
    struct mproof_record_phase *row = &mproof_record->phases[phase];
    for (size_t offset = CACHE_LINE; offset < sizeof *row; offset += CACHE_LINE)
        __builtin_prefetch((char *)row + offset, 1); /* for its end */
    mproof_timeline_read(marked_stretch(), now_ticks, &mproof_record->openings[opening]);
    mproof_version_step(&row->version);
    row->opening = opening + 1;
    mproof_version_step(&row->version);
    return true;
}

static mproof_phase_ticket begin(const char *name, enum marker_kind kind)
{
    uint32_t phase = find_beginning(name);
    if (phase == MPROOF_NO_PHASE)
        return 0;
    struct mproof_record_phase *row = &mproof_record->phases[phase];
    if (row->opening) {
        struct open_phase *open = find_open(phase);
        open->depth++;
        open->may_overlap = true;
    } else if (kind == DOUBTFUL && open_count >= MPROOF_RECORD_OPEN_PHASES / 2 &&
               row->kind != MPROOF_PHASE_MARKED) {
        return 0; /* a stray MPI_Pcontrol argument is never ended, and must not take all rows */
    } else if (!open_phase(phase, kind == BORROWED, mproof_ticks())) {
        complain(name, "is left out: too many phases are open at once");
        return 0;
    }
    row->calls += !mproof_recording.paused;
    if (kind != DOUBTFUL)
        confirm(phase);
    return phase + 1;
}

static void check_nesting(const struct open_phase *ending)
{
    for (const struct open_phase *inner = ending + 1; inner < open_phases + open_count; inner++)
        if (inner->thread == &this_thread && ending->thread == &this_thread &&
            mproof_record->phases[inner->phase].kind == MPROOF_PHASE_MARKED &&
            !inner->may_overlap && !ending->may_overlap)
            complain(name_of(ending->phase), "ends before a phase that began inside it");
}

static bool end_phase(uint32_t phase, int64_t now_ticks)
{
    struct open_phase *open = find_open(phase);
    if (!open)
        return false;
    confirm(open->phase);
    if (--open->depth == 0) {
        check_nesting(open);
        close_phase(open, now_ticks);
    }
    return true;
}

static void end(const char *name, bool certain)
{
    int64_t now_ticks = mproof_ticks();
    uint32_t phase = mproof_phases_innermost();
    if (phase == MPROOF_NO_PHASE || !is_named(phase, name))
        phase = find_by_text(name, false);
    if (!end_phase(phase, now_ticks) && certain)
        complain(name, "ends without having begun");
}

static mproof_phase_ticket begin_early(const char *name, enum marker_kind kind)
{
    static mproof_phase_ticket last_ticket = MPROOF_RECORD_PHASES;
    if (early_count == EARLY_PHASES) {
        lost_early_phases |= kind != DOUBTFUL;
        return 0;
    }
    struct early_phase *early = &early_phases[early_count++];
    snprintf(early->name, sizeof early->name, "%s", name);
    early->kind = kind;
    return early->ticket = ++last_ticket;
}

/* The latest with this name or, for a NULL name, with this ticket. */
static struct early_phase *find_early(const char *name, mproof_phase_ticket ticket)
{
    for (struct early_phase *early = early_phases + early_count; early-- > early_phases;)
        if (name ? !strncmp(early->name, name, MPROOF_PHASE_NAME_BYTES - 1)
                 : early->ticket == ticket)
            return early;
    return NULL;
}

static void end_early(struct early_phase *early)
{
    if (early)
        memmove(early, early + 1, (early_phases + --early_count - early) * sizeof *early);
}

/* Takes the timeline's lock, unless the marker is to be ignored. */
static inline enum {
    IGNORED,
    EARLY,
    RUNNING
} take_lock(void)
{
    if (mproof_timeline_take()) {
        mproof_timing_settle();
        return RUNNING;
    }
    /* No waiting here: this may be a child that was forked while the lock was held. */
    return !main_thread && mproof_lock_try(&mproof_timeline_lock) ? EARLY : IGNORED;
}

static const char *or_unnamed(const char *name)
{
    return name && *name ? name : "(unnamed)";
}

static inline mproof_phase_ticket mark_beginning(const char *name, enum marker_kind kind)
{
    int moment = take_lock();
    if (moment == IGNORED)
        return 0;
    mproof_phase_ticket ticket = (moment == RUNNING ? begin : begin_early)(or_unnamed(name), kind);
    mproof_timeline_release();
    return ticket;
}

void mproof_phases_begin(const char *name, bool certain)
{
    mark_beginning(name, certain ? CERTAIN : DOUBTFUL);
}

mproof_phase_ticket mproof_phases_open(const char *name)
{
    return mark_beginning(name, BORROWED);
}

void mproof_phases_end(const char *name, bool certain)
{
    int moment = take_lock();
    if (moment == IGNORED)
        return;
    if (moment == RUNNING)
        end(or_unnamed(name), certain);
    else
        end_early(find_early(or_unnamed(name), 0));
    mproof_timeline_release();
}

void mproof_phases_close(mproof_phase_ticket ticket)
{
    int moment = ticket ? take_lock() : IGNORED;
    if (moment == IGNORED)
        return;
    struct early_phase *early = ticket > MPROOF_RECORD_PHASES ? find_early(NULL, ticket) : NULL;
    if (moment == EARLY)
        end_early(early);
    else if (early)
        end(early->name, false);
    else
        end_phase(ticket - 1, mproof_ticks());
    mproof_timeline_release();
}

void mproof_phases_start(void)
{
    mproof_lock_take(&mproof_timeline_lock);
    main_thread = &this_thread;
    if (lost_early_phases)
        mproof_record_note(mproof_record, "too many phases were open before MPI_Init: the "
                                          "innermost are left out");
    for (int i = 0; i < early_count; i++)
        begin(early_phases[i].name, early_phases[i].kind);
    for (int i = 0; i < open_count; i++)
        open_phases[i].may_stay_open = true;
    mproof_recording.running = true;
    mproof_timeline_release();
}

void mproof_phases_check_all_ended(void)
{
    for (int i = 0; i < open_count; i++)
        if (!open_phases[i].may_stay_open &&
            mproof_record->phases[open_phases[i].phase].kind == MPROOF_PHASE_MARKED)
            complain(name_of(open_phases[i].phase), "is never ended; it lasts until MPI_Finalize");
}
