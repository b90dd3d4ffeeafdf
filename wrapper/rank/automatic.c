/*
 * Times are taken at every boundary. Counters are too, unless boundaries come faster than the
 * counters can be read; then the next reading is shared out.
 */
#include "wrapper/rank/automatic.h"

#include <stdio.h>
#include <string.h>

#include "common/hash.h"
#include "wrapper/rank/apportion.h"
#include "wrapper/rank/python.h"
#include "wrapper/rank/timeline.h"
#include "wrapper/unwind/objects.h"

enum {
    BUCKET_BITS = 10,
    MOST_PHASES = 2048,
    /* Counters are read after this many times a reading's cost has passed outside MPI... */
    WORK_PER_READING = 32,
    /* ...and also at any boundary, so long as those are this far apart on average. */
    READING_INTERVAL_US = 100,
    READING_BURST = 256,
    READINGS_PER_SAMPLE = 16, /* then the next boundary is read too, to get one stretch by itself */
};

struct key {
    const struct mproof_site *site; /* of any thread */
    uintptr_t callers[MPROOF_PATH_DEPTH - 1];
    const char *python;
};

static struct path {
    struct key key;
    uint64_t stamp; /* when the key's addresses were last seen to be the row's places */
    /* The stack at the boundary. While it looks the same, it need not be unwound again. */
    uintptr_t sp; /* 0 if the stack alone does not decide the path */
    struct mproof_cached_unwind cached;
    struct path *successors[2]; /* the paths that last came next */
    struct path *next_in_bucket;
    struct mproof_record_phase *row;
    uint32_t phase;
    struct mproof_share share;
} paths[MOST_PHASES], other_paths, *buckets[1 << BUCKET_BITS];
static struct path *previous = &other_paths;
static int path_count;

/* An open phase stands for the current stretch, so that a rank that dies does not lose it. */
static struct path current;
static struct mproof_reading *last; /* the rank's total at the last boundary */
static struct mproof_unread unread;
static int64_t reading_cost_ticks, enough_ticks, next_reading_ticks, readings;

static bool add_row(struct path *path, const char *name, struct mproof_record_phase *fields,
                    bool essential)
{
    fields->parent = MPROOF_NO_PHASE;
    fields->kind = MPROOF_PHASE_AUTOMATIC;
    path->phase = mproof_timeline_add_phase(name, fields, essential);
    path->row = path->phase == MPROOF_NO_PHASE ? NULL : &mproof_record->phases[path->phase];
    path->share.counts = path->row ? &path->row->closed.counts : NULL;
    return path->row;
}

void mproof_automatic_start(void)
{
    last = &mproof_record->openings[0];
    if (mproof_recording_reserve(last, sizeof *last) &&
        add_row(&other_paths, "(other call paths)", &(struct mproof_record_phase){0}, true))
        add_row(&current, "(after the last collective)",
                &(struct mproof_record_phase){.opening = 1}, true);
}

static void locate_path(const struct key *key, struct mproof_record_phase *fields)
{
    if (key->site->pc)
        fields->path[fields->path_length++] = key->site->row->place;
    for (int i = 0; i < MPROOF_PATH_DEPTH - 1 && key->callers[i]; i++)
        fields->path[fields->path_length++] = mproof_objects_locate(key->callers[i] - 1);
}

/* After a library was closed, the same addresses may hold other code. */
__attribute__((cold)) static bool has_same_places(struct path *path, const struct key *key)
{
    uint64_t stamp = mproof_objects_stamp();
    struct mproof_record_phase now = {0};
    locate_path(key, &now);
    if (memcmp(now.path, path->row->path, path->row->path_length * sizeof(*now.path)) != 0)
        return false;
    path->stamp = stamp;
    return true;
}

static inline bool is_same_site(const struct mproof_site *known, const struct mproof_site *site)
{
    return known == site || (known && known->pc == site->pc && known->function == site->function);
}

static inline struct path **bucket_of(const struct key *key)
{
    uint64_t hash = key->site->pc + (uintptr_t)key->python;
    for (int i = 0; i < MPROOF_PATH_DEPTH - 1; i++)
        hash = mproof_hash_add(hash, key->callers[i]);
    return &buckets[mproof_hash_bucket(hash, BUCKET_BITS)];
}

static inline struct path *find_path(const struct key *key)
{
    for (struct path *path = *bucket_of(key); path; path = path->next_in_bucket) {
        bool same = is_same_site(path->key.site, key->site) && path->key.python == key->python;
        for (int i = 0; i < MPROOF_PATH_DEPTH - 1; i++)
            same &= path->key.callers[i] == key->callers[i];
        if (same && (mproof_objects_stamp_is_current(path->stamp) || has_same_places(path, key)))
            return path;
    }
    return path_count == MOST_PHASES ? &other_paths : NULL;
}

__attribute__((cold)) static struct path *add_path(const struct key *key)
{
    uint64_t stamp = mproof_objects_stamp();
    char name[1024];
    struct mproof_record_phase fields = {0};
    snprintf(name, sizeof name, "%s%s%s", key->site->name, key->python ? " in " : "",
             key->python ? key->python : "");
    if (!key->python || !key->site->from_mpi4py)
        locate_path(key, &fields);

    struct path *path = &paths[path_count], **bucket = bucket_of(key);
    if (!add_row(path, name, &fields, false))
        return &other_paths;
    path->key = *key;
    path->stamp = stamp;
    path->next_in_bucket = *bucket;
    path_count++;
    return *bucket = path;
}

/* A kill between the two stores loses this much, where the other order would count it twice. */
MPROOF_INLINE int64_t move_growth(int64_t *sum, int64_t *before, int64_t now)
{
    int64_t growth = now - *before;
    *before = now;
    atomic_signal_fence(memory_order_release);
    *sum += growth;
    return growth;
}

/* Field by field: to copy the fresh `total` in wider words would stall on its stores. */
MPROOF_INLINE void add_times(struct path *path, const struct mproof_reading *total)
{
    struct mproof_reading *sum = &path->row->closed, *before = last;
    int64_t outside = move_growth(&sum->ticks, &before->ticks, total->ticks);
    outside -= move_growth(&sum->mpi_ticks, &before->mpi_ticks, total->mpi_ticks);
    move_growth(&sum->wait_ticks, &before->wait_ticks, total->wait_ticks);
    if (mproof_recording.concurrent) {
        int64_t others =
            move_growth(&sum->others_mpi_ticks, &before->others_mpi_ticks, total->others_mpi_ticks);
        move_growth(&sum->others_wait_ticks, &before->others_wait_ticks, total->others_wait_ticks);
        outside += mproof_recording.follows_main ? others : 0;
    }
    path->row->calls++;
    mproof_apportion_add(&unread, &path->share, outside > 0 ? outside : 1);
    previous = path;
}

/* Takes the times, and says whether to read the counters too. */
MPROOF_INLINE bool end_stretch(struct path *path, int64_t now_ticks)
{
    struct mproof_reading total;
    mproof_record_read_times(mproof_record, now_ticks, &total);
    add_times(path, &total);
    return now_ticks >= next_reading_ticks || unread.ticks >= enough_ticks;
}

__attribute__((noinline)) static void read_counters(int64_t now_ticks)
{
    if (now_ticks >= next_reading_ticks) {
        int64_t interval = READING_INTERVAL_US * mproof_recording.ticks_per_us;
        int64_t earliest = now_ticks - READING_BURST * interval;
        next_reading_ticks =
            interval + (next_reading_ticks > earliest ? next_reading_ticks : earliest);
    }
    struct mproof_stretch next = {previous->phase, false, 0};
    struct mproof_reading total;
    if (mproof_timeline_read(next, now_ticks, &total)) {
        bool was_shared = unread.first->next;
        mproof_apportion_reading(&unread, &last->counts, &total.counts,
                                 WORK_PER_READING * reading_cost_ticks);
        reading_cost_ticks = mproof_ticks() - now_ticks;
        bool wants_sample = was_shared && ++readings % READINGS_PER_SAMPLE == 0;
        enough_ticks = wants_sample ? 0 : WORK_PER_READING * reading_cost_ticks;
    }
}

__attribute__((noinline)) static void end_by_unwinding(const struct mproof_site *site,
                                                       const struct mproof_caller *caller,
                                                       int64_t now_ticks)
{
    mproof_mpi_state_end_update(); /* Python may block, and all that follows is under the lock */
    struct key key = {.site = site, .python = mproof_python_place(site->from_mpi4py)};
    struct mproof_cached_unwind cached = {0};
    if (!site->from_mpi4py)
        mproof_callpath_read(caller, key.callers, MPROOF_PATH_DEPTH - 1, &cached);
    if (!current.row || !mproof_timeline_take())
        return;
    struct path *path = find_path(&key);
    if (!path)
        path = add_path(&key);
    path->sp = key.python || site->from_mpi4py ? 0 : caller->sp;
    path->cached = cached;
    if (previous->successors[0] != path) {
        previous->successors[1] = previous->successors[0];
        previous->successors[0] = path;
    }
    if (end_stretch(path, now_ticks))
        read_counters(now_ticks);
    mproof_timeline_release();
}

/* Iterative programs repeat their order of collectives. */
static inline struct path *predict(const struct mproof_site *site,
                                   const struct mproof_caller *caller)
{
    for (int i = 0; i < 2; i++) {
        struct path *path = previous->successors[i];
        if (path && path->sp == caller->sp && is_same_site(path->key.site, site) &&
            mproof_objects_stamp_is_current(path->stamp) &&
            mproof_cached_unwind_holds(&path->cached))
            return path;
    }
    return NULL;
}

void mproof_automatic_end(const struct mproof_site *site, const struct mproof_caller *caller,
                          int64_t now_ticks)
{
    /* Times alone touch nothing that a thread outside MPI could be changing. */
    bool locked = mproof_recording.concurrent;
    if (locked && !mproof_timeline_take())
        return;
    struct path *path = predict(site, caller);
    if (path && end_stretch(path, now_ticks) && (locked || (locked = mproof_timeline_take())))
        read_counters(now_ticks);
    if (locked)
        mproof_timeline_release();
    if (!path)
        end_by_unwinding(site, caller, now_ticks);
}

void mproof_automatic_finish(void)
{
    if (!current.row || mproof_record->has_marked_phases)
        return;
    add_times(&current, &mproof_record->frozen);
    mproof_apportion_reading(&unread, &last->counts, &mproof_record->frozen.counts,
                             WORK_PER_READING * reading_cost_ticks);
    if (unread.estimated_flops > last->counts.of[MPROOF_FLOPS] / 10)
        mproof_record_note(mproof_record, "automatic phases follow each other faster than counters "
                                          "can be read, so their FLOPs and bytes are estimates");
    current.row->opening = 0;
}
