/* Starts and stops the parts of a rank's recording, in order. */
#include "wrapper/rank/rank.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/settings.h"
#include "wrapper/devices/device.h"
#include "wrapper/engine/gate.h"
#include "wrapper/node/link.h"
#include "wrapper/process/lineage.h"
#include "wrapper/rank/accounts.h"
#include "wrapper/rank/call_timing.h"
#include "wrapper/rank/jit_names.h"
#include "wrapper/rank/phases.h"
#include "wrapper/rank/samples.h"
#include "wrapper/rank/sources.h"
#include "wrapper/rank/timeline.h"
#include "wrapper/sampler/sampler.h"

static struct mproof_node_facts facts;

/* A forked child gets private memory in the record's place, so it cannot change the parent's. */
static void disown_record(void)
{
    if (!mproof_record)
        return;
    int saved_errno = errno;
    (void)mmap(mproof_record, sizeof *mproof_record, PROT_READ | PROT_WRITE,
               MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    mproof_recording.running = false;
    mproof_record = NULL;
    errno = saved_errno;
}

static mproof_record_string record_command(void)
{
    char command[2048];
    int file = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return 0;
    ssize_t length = read(file, command, sizeof command);
    close(file);
    if (length <= 0)
        return 0;
    for (ssize_t i = 0; i < length; i++)
        if (!command[i])
            command[i] = ' ';
    command[length - 1] = '\0';
    return mproof_recording_text(command);
}

bool mproof_rank_prepare(void)
{
    struct mproof_instant origin = mproof_instant_now();
    mproof_children_prepare();
    struct mproof_record *record = mproof_node_join(&facts);
    if (!record)
        return false;
    record->origin = origin;
    record->text_bytes = 1;
    mproof_record = record;
    if (mproof_recording_reserve(record->objects, sizeof *record->objects))
        record->object_count = 1;
    record->program = mproof_recording_text(program_invocation_short_name);
    record->command = record_command();
    pthread_atfork(NULL, NULL, disown_record);
    mproof_sources_prepare(&facts);
    mproof_lineage_begin();
    return true;
}

void mproof_rank_start(int rank, int world_size, const char *mpi_library)
{
    struct mproof_record *record = mproof_record;
    record->rank = rank;
    record->world_size = world_size;
    if (rank == 0)
        mproof_settings_complain();
    record->mpi_library = mproof_recording_text(mpi_library);
    mproof_lineage_end();
    mproof_children_start();
    mproof_node_refresh(&facts);
    mproof_sources_start(record, &facts);

    /* In integers, because the application's floating-point flags must stay as they are. */
    struct mproof_instant now = mproof_instant_now();
    mproof_recording.ticks_per_us =
        (now.ticks - record->origin.ticks) / ((now.ns - record->origin.ns) / 1000 + 1) + 1;
    mproof_timing_start();
    mproof_rank_open_accounts();
    mproof_samples_start();
    record->started_ticks = mproof_ticks();
    record->started_unix_ns = mproof_clock_ns(CLOCK_REALTIME);
    record->state = MPROOF_RECORD_RUNNING;
    mproof_phases_start();
}

void mproof_rank_rest(bool resting)
{
    static bool was_paused;
    if (resting)
        was_paused = mproof_recording.paused;
    mproof_pcontrol_pause(resting || was_paused);
    mproof_record->is_resting = resting;
}

/*
 * A signal handler may end the job, or jump away, while its thread holds the timeline. Nothing that
 * it interrupted will go on, so the end does not wait for that.
 */
static bool take_timeline_for_end(void)
{
    return mproof_timeline_take() || (mproof_timeline_is_mine && mproof_recording.running);
}

void mproof_rank_stop(enum mproof_record_state ending)
{
    if (ending == MPROOF_RECORD_FINALIZED && mproof_device_collect)
        mproof_device_collect();
    if (!take_timeline_for_end())
        return;
    mproof_timing_settle();
    mproof_recording.running = false;
    mproof_sampler_stop();
    if (ending == MPROOF_RECORD_FINALIZED)
        mproof_phases_check_all_ended();
    mproof_timeline_end();
    mproof_rank_close_accounts();
    mproof_children_check();
    mproof_sources_stop(ending == MPROOF_RECORD_FINALIZED);
    if (ending == MPROOF_RECORD_FINALIZED)
        mproof_jit_names_record();
    mproof_record->state = ending;
    mproof_timeline_release();
    mproof_node_leave(ending == MPROOF_RECORD_FINALIZED);
}

/*
 * An exit without MPI_Finalize should leave exact counts. It does not end the recording, because
 * another library's destructor may still finalize.
 */
__attribute__((destructor, section("mproof_gates"))) static void refresh_counts(void)
{
    MPROOF_GATE_FRAME;
    if (mproof_recording.running && mproof_record->is_resting)
        mproof_rank_stop(MPROOF_RECORD_FINALIZED);
    if (!take_timeline_for_end())
        return;
    struct mproof_reading reading;
    mproof_timeline_read((struct mproof_stretch){MPROOF_NO_PHASE, true, 0}, mproof_ticks(),
                         &reading);
    mproof_children_check();
    mproof_timeline_release();
}
