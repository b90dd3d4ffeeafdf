/*
 * A worker's stack does not say who opened its parallel region. But the main thread runs the same
 * region, so the worker's time and work go where the main thread's do, in the same proportions.
 * Threads that have work of their own stand apart, under the routine in which the main thread
 * mostly is.
 */
#include <stdlib.h>

#include "agent/tree/tree.h"
#include "common/memory.h"

#define LEAST_OPENER_SHARE 0.01

/* Of a call on the main threads, with its callees; or shares of such. */
struct weight {
    double time, work;
};

struct grafting {
    struct call_tree *tree;
    size_t main_calls;     /* those that main threads have made come first */
    struct weight *totals; /* of those */
};

struct worker_frame {
    bool is_worker, is_placed; /* until it is placed, it is in the frames that start its thread */
    struct position position;
    struct weight share;
};

static void add_weight(struct weight *sum, struct weight weight)
{
    sum->time += weight.time;
    sum->work += weight.work;
}

/* The main threads' call of a routine that has this number, and its share; false past the last. */
static bool find_opening(const struct grafting *grafting, uint32_t routine, int number,
                         uint32_t *found, struct weight *share)
{
    const struct call *calls = grafting->tree->calls.rows;
    const struct weight *totals = grafting->totals;
    uint32_t first = grafting->tree->routines.rows[routine].first_call;
    while (first != MPROOF_NO_ROW && first >= grafting->main_calls)
        first = calls[first].next_of_routine;
    struct weight all = {0}, listed = {0};
    for (uint32_t call = first; call != MPROOF_NO_ROW; call = calls[call].next_of_routine)
        add_weight(&all, totals[call]);
    *found = MPROOF_NO_ROW;
    for (uint32_t call = first; call != MPROOF_NO_ROW; call = calls[call].next_of_routine)
        if (totals[call].time > LEAST_OPENER_SHARE * all.time ||
            totals[call].work > LEAST_OPENER_SHARE * all.work) {
            add_weight(&listed, totals[call]);
            *found = number-- ? *found : call;
        }
    *share = (struct weight){0};
    if (*found == MPROOF_NO_ROW)
        return false;
    struct weight own = totals[*found];
    share->time = listed.time > 0 ? own.time / listed.time : own.work / listed.work;
    share->work = listed.work > 0 ? own.work / listed.work : share->time;
    return true;
}

/* The innermost routine with most of a program's time. Calls come after their callers. */
static uint32_t find_host(const struct grafting *grafting, uint32_t root)
{
    struct call_tree *tree = grafting->tree;
    uint32_t host = root;
    for (uint32_t call = root; call < grafting->main_calls; call++)
        if (tree->calls.rows[call].caller == host &&
            grafting->totals[call].time > grafting->totals[root].time / 2 &&
            tree->routines.rows[tree->calls.rows[call].routine].kind == MPROOF_TREE_ROUTINE)
            host = call;
    mproof_text name = mproof_profile_intern(tree->builder->part, "(other threads)");
    return mproof_tree_call(tree, host, mproof_tree_named(tree, MPROOF_TREE_SYSTEM, name, 0));
}

/* Places the first frame of a thread's own work. Returns whether a later pass has more for it. */
static bool place(const struct grafting *grafting, uint32_t rank, struct worker_frame *frame,
                  uint32_t routine, uint64_t address, int pass, bool has_python)
{
    struct call_tree *tree = grafting->tree;
    struct routine callee = tree->routines.rows[routine];
    if (callee.kind != MPROOF_TREE_ROUTINE || (has_python && callee.role == ROLE_INTERPRETER))
        return false;
    uint32_t call;
    struct weight share;
    if (find_opening(grafting, routine, 0, &call, &share)) {
        frame->is_placed = true;
        find_opening(grafting, routine, pass, &call, &frame->share);
        if (call != MPROOF_NO_ROW)
            frame->position = mproof_tree_enter_inlined(tree, call, routine, address);
        return find_opening(grafting, routine, pass + 1, &call, &share);
    }
    if (callee.role != ROLE_POOL && !pass) {
        struct position host = {find_host(grafting, tree->roots[rank]), routine, .inlined = 0};
        frame->position = mproof_tree_step(tree, host, routine, address, has_python);
        frame->share = (struct weight){1, 1};
    }
    frame->is_placed = callee.role != ROLE_POOL;
    return false;
}

static bool has_share(const struct worker_frame *frame)
{
    return frame->share.time > 0 || frame->share.work > 0;
}

static bool read_visit(struct visit *visit, const struct mproof_sampled_frame *frame,
                       struct weight share)
{
    bool has_any = mproof_visit_read(visit, frame);
    for (int i = 0; i < MPROOF_FRAME_FIGURES; i++)
        visit->figures[i] *=
            i >= MPROOF_FRAME_WORK_SAMPLES && i < MPROOF_FRAME_COUNTS ? share.work : share.time;
    return has_any;
}

/* Each pass takes every region to one more of its openers. */
static void add_rank(const struct grafting *grafting, uint32_t rank)
{
    struct call_tree *tree = grafting->tree;
    uint32_t count;
    const struct mproof_sampled_frame *frames =
        mproof_frames_of(&tree->builder->members[rank], &count);
    bool has_python, has_more = true;
    uint32_t *routines = mproof_tree_routines_of(tree, rank, count, &has_python);
    struct worker_frame *seen = mproof_allocate(count + MPROOF_FIRST_FRAME, sizeof(*seen));
    seen[MPROOF_OTHER_THREADS_FRAME].is_worker = true;
    for (int pass = 0; has_more; pass++) {
        has_more = false;
        for (uint32_t row = MPROOF_FIRST_FRAME; row < count; row++) {
            uint32_t caller = frames[row].caller;
            struct worker_frame *frame = &seen[row];
            *frame = seen[caller < row ? caller : 0];
            if (frame->is_worker && !frame->is_placed && routines[row] != MPROOF_NO_ROW)
                has_more |= place(grafting, rank, frame, routines[row], frames[row].place.address,
                                  pass, has_python);
            else if (has_share(frame))
                frame->position = mproof_tree_step(tree, frame->position, routines[row],
                                                   frames[row].place.address, has_python);
            struct visit visit = {rank, frame->position.call, frame->position.routine,
                                  .inlined = frame->position.inlined};
            if (!has_share(frame) || frame->position.is_in_openmp || frames[row].is_waiting ||
                frames[row].kind == MPROOF_FRAME_GATE ||
                !read_visit(&visit, &frames[row], frame->share))
                continue;
            visit.thread_seconds = 1e-9 * visit.figures[MPROOF_FRAME_CPU_NS];
            tree->calls.rows[visit.call].thread_seconds += visit.thread_seconds;
            TREE_APPEND(tree->visits, 0);
            tree->visits.rows[tree->visits.count - 1] = visit;
        }
    }
    free(seen);
    free(routines);
}

void mproof_tree_add_other_threads(struct call_tree *tree)
{
    struct grafting grafting = {tree, tree->calls.count,
                                mproof_allocate(tree->calls.count, sizeof(struct weight))};
    for (const struct visit *visit = tree->visits.rows;
         visit < tree->visits.rows + tree->visits.count; visit++)
        if (visit->routine != MPROOF_NO_ROW &&
            tree->routines.rows[visit->routine].role != ROLE_OPENMP)
            grafting.totals[visit->call].work += visit->figures[MPROOF_FRAME_WORK_INSTRUCTIONS];
    for (size_t i = tree->calls.count; i-- > 0;) {
        const struct call *call = &tree->calls.rows[i];
        grafting.totals[i].time += call->seconds;
        if (call->caller != MPROOF_NO_ROW)
            add_weight(&grafting.totals[call->caller], grafting.totals[i]);
    }
    for (uint32_t rank = 0; rank < tree->builder->part->ranks.count; rank++)
        if (tree->roots[rank] != MPROOF_NO_ROW)
            add_rank(&grafting, rank);
    free(grafting.totals);
}
