/* A rank is recorded from the first MPI_Init or MPI_Session_init to the last matching end. */
#include <errno.h>
#include <pthread.h>
#include <unistd.h>

#include "common/status.h"
#include "pmpi/arguments.h"
#include "pmpi/exports.h"
#include "pmpi/peers.h"
#include "wrapper/rank/phases.h"
#include "wrapper/rank/rank.h"
#include "wrapper/recording.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static enum {
    UNSEEN,
    PREPARED,
    RECORDING,
    RESTING, /* its last session has ended, but it may begin another */
    ENDED,
    ASIDE
} stage;
static int users; /* sessions, and the world model */
static pid_t loaded_in;

static void prepare(const struct mproof_call *call)
{
    if (stage == UNSEEN) {
        mproof_exports_withdraw_missing(call->caller.pc);
        stage = mproof_library_bind(call->caller.pc) && mproof_rank_prepare() ? PREPARED : ASIDE;
    }
    if (stage == ENDED) {
        if (mproof_record->rank == 0)
            mproof_say("a session begins after MPI_Finalize, where the profile ends");
        stage = ASIDE;
    }
}

static void start(const struct mproof_call *call)
{
    const void *session = mproof_arg_pointer(call, MPROOF_ARG_SESSION);
    users++;
    if (stage != PREPARED && stage != RESTING)
        return;

    MPI_Group world;
    if (!mproof_library_world_group(session, call->entry->language, &world)) {
        mproof_say("MPI does not say which ranks the job has; it runs unprofiled");
        stage = ASIDE;
        return;
    }
    int rank, size;
    mproof_mpi.Group_rank(world, &rank);
    mproof_mpi.Group_size(world, &size);
    mproof_peers_start(world);
    if (stage == RESTING)
        mproof_rank_rest(false);
    else
        mproof_rank_start(rank, size, mproof_library_version());
    stage = RECORDING;
}

static void finish(const struct mproof_call *call)
{
    if (stage != RECORDING || !mproof_recording.running || --users > 0)
        return;
    stage = mproof_arg_exists(call, MPROOF_ARG_SESSION) ? RESTING : ENDED;
    if (stage == RESTING)
        mproof_rank_rest(true);
    else
        mproof_rank_stop(MPROOF_RECORD_FINALIZED);
    mproof_peers_stop();
}

/* The lock is never held across the call itself, which may block or not return. */
static void locked(void (*step)(const struct mproof_call *), const struct mproof_call *call)
{
    int saved_errno = errno;
    pthread_mutex_lock(&lock);
    if (stage != ASIDE)
        step(call);
    pthread_mutex_unlock(&lock);
    errno = saved_errno;
}

void mproof_lifecycle_before(const struct mproof_call *call)
{
    if (call->entry->behaviour == MPROOF_CALL_START)
        locked(prepare, call);
    else if (call->entry->behaviour == MPROOF_CALL_FINISH)
        locked(finish, call);
    else if (call->entry->behaviour == MPROOF_CALL_ABORT)
        mproof_rank_stop(MPROOF_RECORD_ABANDONED);
    else
        mproof_pcontrol(mproof_arg_int(call, MPROOF_ARG_LEVEL),
                        mproof_arg_pointer(call, MPROOF_ARG_NAME));
}

void mproof_lifecycle_after(const struct mproof_call *call, bool succeeded)
{
    if (call->entry->behaviour == MPROOF_CALL_START && succeeded)
        locked(start, call);
}

__attribute__((constructor)) static void note_process(void)
{
    loaded_in = getpid();
}

__attribute__((destructor)) static void check_for_bypass(void)
{
    if (stage == UNSEEN && getpid() == loaded_in)
        mproof_library_report_bypass();
}
