/*
 * mproof-agent: one for each node of a job, started by the first rank there. It prepares the node,
 * watches the ranks, saves their figures at intervals and when they end, and exits.
 */
#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include "agent/agent.h"
#include "agent/publish.h"
#include "agent/schedule.h"
#include "common/log.h"
#include "common/settings.h"
#include "profile/schema.h"

/* Ranks without the preload never come, so gathering ends when none has for this long. */
#define GATHERING_SECONDS 1.0
#define GATHERING_UNKNOWN_COUNT_SECONDS 0.2
#define CLAIM_SECONDS 0.5
/* The launcher is kept waiting this long after a rank has died, or by a save that gets nowhere. */
#define AFTER_DEATH_SECONDS 3.0
#define STALLED_SECONDS 10.0
#define LONGEST_WORK_SECONDS 60.0
#define GIVE_UP_SECONDS 300.0

enum {
    LONGEST_TICK_MS = 100,
    SILENT_AGENT_NS = 2000000000, /* a rank at exit waits this long for a silent agent */
};

struct agent {
    struct mproof_node node;
    struct mproof_saver saver;
    bool holds_launcher;
    size_t expected_ranks;
    struct mproof_schedule schedule;
    size_t deaths_saved;
    int reader;             /* an mproof command that waits for the figures; -1 if there is none */
    bool reader_wants_save; /* none has started since it came */
};

struct census {
    size_t starting, running, died_early;
    size_t leaving; /* finalized, but yet to hand over their standard error */
    bool any_started, any_failed;
    size_t in_mpi;
    uint64_t mpi_clocks;
};

static double now_seconds(void)
{
    return 1e-9 * (double)mproof_clock_ns(CLOCK_MONOTONIC);
}

static struct census take_census(struct mproof_members *members)
{
    struct census census = {0};
    mproof_members_drop_withdrawn(members);
    for (struct mproof_member *member = members->rows; member < members->rows + members->count;
         member++) {
        mproof_member_observe(member);
        census.any_started |= mproof_member_has_started(member) && !member->link->has_withdrawn;
        census.any_failed |= member->died_ticks && !member->link->has_succeeded;
        if (mproof_member_has_finalized(member)) {
            census.leaving += !member->has_left && !member->died_ticks;
            continue;
        }
        if (member->died_ticks)
            census.died_early++;
        else if (mproof_member_has_started(member))
            census.running++;
        else
            census.starting++;
        uint64_t clock = member->record->mpi_clock + member->record->others_clock;
        census.in_mpi += !member->died_ticks && (clock & MPROOF_MPI_CLOCK_THREADS);
        census.mpi_clocks += clock;
    }
    /* After a failure the launcher may return before the figures are saved. */
    if (census.any_failed && census.any_started)
        mproof_publish_put_placeholder();
    return census;
}

static void keep_ranks_waiting(const struct agent *agent, bool waiting)
{
    int64_t until_ns = waiting ? mproof_clock_ns(CLOCK_MONOTONIC) + SILENT_AGENT_NS : 0;
    for (size_t i = 0; i < agent->node.members.count; i++) {
        agent->node.members.rows[i].link->busy_until_ns = until_ns;
        agent->node.members.rows[i].link->holds_launcher = agent->holds_launcher;
    }
}

static void release_launcher(struct agent *agent)
{
    agent->holds_launcher = false;
    mproof_process_release_stream();
}

/* Roofs are measured on the job's own CPUs, which are known only once all ranks have joined. */
static bool has_gathered(const struct agent *agent)
{
    const struct mproof_member *leader = mproof_members_leader(&agent->node.members);
    if (leader && leader->link->local_rank == 0 && mproof_setting_is(MPROOF_SETTING_ROOFS, "none"))
        return true;
    return agent->expected_ranks && agent->node.members.count >= agent->expected_ranks;
}

static void gather_ranks(struct agent *agent)
{
    const struct mproof_members *members = &agent->node.members;
    double patience = agent->expected_ranks ? GATHERING_SECONDS : GATHERING_UNKNOWN_COUNT_SECONDS;
    for (double deadline = now_seconds() + STALLED_SECONDS;
         !has_gathered(agent) && now_seconds() < deadline;) {
        size_t before = members->count;
        mproof_server_serve(&agent->node, LONGEST_TICK_MS);
        if (members->count > before)
            deadline = now_seconds() + patience;
    }
}

/*
 * The tasks of a farm each have an agent, and roofs that are measured at once come out too low. So
 * they take turns, by binding a socket's name, and all but the first find the roofs in the cache.
 */
static int await_turn_to_measure(void)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path + 1, sizeof(address.sun_path) - 1, "mproof-%u-roofs", geteuid());
    int turn = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    for (double deadline = now_seconds() + STALLED_SECONDS;
         mproof_setting_is(MPROOF_SETTING_ROOFS, "auto") && now_seconds() < deadline &&
         bind(turn, (struct sockaddr *)&address, sizeof(address)) != 0 && errno == EADDRINUSE;)
        usleep(2000);
    return turn;
}

static void prepare_node(struct agent *agent)
{
    struct mproof_node *node = &agent->node;
    hwloc_bitmap_t cpus = mproof_placement_cpus(&node->members);
    node->type = mproof_node_type_of(node->topology);
    int turn = await_turn_to_measure();
    if (node->members.count)
        node->roofs = mproof_roofs_for_job(node->topology, cpus);
    close(turn);
    hwloc_bitmap_free(cpus);
    mproof_hardware_prepare(node);
}

/* The ranks wait for this, unless the file system is slow, so none can fail before it is done. */
static void claim_path(struct agent *agent)
{
    mproof_saver_start(&agent->saver, &agent->node, MPROOF_CLAIM_PATH);
    for (double deadline = now_seconds() + CLAIM_SECONDS;
         agent->saver.busy && now_seconds() < deadline;)
        mproof_server_serve(&agent->node, LONGEST_TICK_MS);
}

/* Some launchers do not tell the job's size, but MPI does once a rank has started. */
static void learn_world_size(struct agent *agent)
{
    const struct mproof_members *members = &agent->node.members;
    for (size_t i = 0; i < members->count && !agent->schedule.world_size; i++) {
        const struct mproof_member *member = &members->rows[i];
        if (!mproof_member_has_started(member) || member->link->has_withdrawn)
            continue;
        agent->schedule.world_size = fmax(1, fmin(member->record->world_size, MPROOF_MOST_RANKS));
        mproof_log(AGENT, INFO, "spaces its saves for %d ranks", (int)agent->schedule.world_size);
    }
}

static void save_if_due(struct agent *agent, struct census census)
{
    if (!census.any_started)
        return;
    learn_world_size(agent);
    struct mproof_schedule_input input = {
        .now = now_seconds(),
        .save_cpu_seconds = {1e-9 * (double)agent->saver.cpu_ns[0],
                             1e-9 * (double)agent->saver.cpu_ns[1]},
        .is_saving = agent->saver.busy,
        .is_urgent = mproof_process_got_signal() || agent->reader_wants_save ||
                     census.died_early > agent->deaths_saved,
        .all_in_mpi = census.in_mpi >= census.running,
        .mpi_clocks = census.mpi_clocks,
    };
    if (!mproof_schedule_is_due(&agent->schedule, input))
        return;
    agent->deaths_saved = census.died_early;
    agent->reader_wants_save = false;
    mproof_saver_start(&agent->saver, &agent->node, MPROOF_SAVE_SO_FAR);
}

/*
 * A reader gets a fresh save, because a launcher may return while its killed ranks still look
 * alive. Once one is seen to have died, the reader is left waiting until the agent exits.
 */
static void serve_readers(struct agent *agent, struct census census)
{
    if (agent->reader >= 0) {
        if (agent->reader_wants_save || agent->saver.busy || census.died_early)
            return;
        close(agent->reader);
    }
    agent->reader = mproof_publish_accept_reader();
    agent->reader_wants_save = mproof_socket_peer(agent->reader) >= 0;
}

static void watch_ranks(struct agent *agent)
{
    struct mproof_node *node = &agent->node;
    double all_alive = now_seconds();
    for (;;) {
        keep_ranks_waiting(agent, true);
        mproof_server_answer(node);
        struct census census = take_census(&agent->node.members);
        int hardware_ms = mproof_hardware_observe(node);
        int watch_ms = mproof_watch_members(&node->watch, &node->members);
        if (!census.starting && !census.running && !census.leaving)
            return;
        int64_t series_ms =
            mproof_series_observe(&node->series, &node->members, mproof_clock_ns(CLOCK_MONOTONIC));
        serve_readers(agent, census);
        save_if_due(agent, census);
        /* A launcher may learn of a rank's death only from its streams. */
        if (!census.died_early)
            all_alive = now_seconds();
        else if (now_seconds() > all_alive + AFTER_DEATH_SECONDS)
            release_launcher(agent);
        mproof_server_serve(
            node, (int)fmin(fmin(LONGEST_TICK_MS, watch_ms), fmin(hardware_ms, (double)series_ms)));
    }
}

/* False if the save is stuck for good. CPU time, as for a large program's symbols, is progress. */
static bool await_saver(struct agent *agent, double since)
{
    int64_t first_cpu_ns = mproof_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    while (agent->saver.busy) {
        double worked = 1e-9 * (double)(mproof_clock_ns(CLOCK_PROCESS_CPUTIME_ID) - first_cpu_ns);
        double stalled = now_seconds() - fmax(since + fmin(worked, LONGEST_WORK_SECONDS),
                                              1e-9 * (double)mproof_publish_progress_ns());
        if (stalled > GIVE_UP_SECONDS)
            return false;
        if (stalled > STALLED_SECONDS) {
            mproof_say("%s is slow to save its figures; the job ends without waiting for that",
                       agent->node.name);
            release_launcher(agent);
        }
        take_census(&agent->node.members);
        keep_ranks_waiting(agent, stalled <= STALLED_SECONDS);
        mproof_server_serve(&agent->node, LONGEST_TICK_MS);
    }
    return true;
}

static void finish(struct agent *agent)
{
    double since = now_seconds();
    mproof_server_close();
    if (await_saver(agent, since)) {
        mproof_saver_start(&agent->saver, &agent->node, MPROOF_SAVE_FINAL);
        await_saver(agent, since);
    }
    keep_ranks_waiting(agent, false);
}

int main(int argc, char **argv)
{
    static struct agent agent;
    if (argc != MPROOF_AGENT_ARGUMENTS) {
        mproof_say("mproof-agent is started by libmproof.so, not by hand");
        return 2;
    }
    mproof_process_detach(argv[MPROOF_AGENT_START_FOLDER]);
    alarm(MPROOF_ANSWER_SECONDS + 1); /* by then the ranks have gone on without it */
    agent.reader = -1;
    agent.holds_launcher = *argv[MPROOF_AGENT_HOLDS_LAUNCHER] == '1';
    agent.node.job = argv[MPROOF_AGENT_JOB];
    agent.node.origin = mproof_instant_now();
    gethostname(agent.node.name, sizeof(agent.node.name) - 1);
    agent.expected_ranks = strtoul(argv[MPROOF_AGENT_LOCAL_RANKS], NULL, 10);
    agent.schedule.world_size = strtod(argv[MPROOF_AGENT_WORLD_SIZE], NULL);
    if (mproof_topology_load(&agent.node.topology) != MPROOF_OK)
        return EXIT_FAILURE;

    mproof_publish_open((struct mproof_publish_job){
        .name = agent.node.job,
        .start_folder = argv[MPROOF_AGENT_START_FOLDER],
        .host = agent.node.name,
        .world_size = (uint32_t)agent.schedule.world_size,
        .is_spawned = *argv[MPROOF_AGENT_SPAWNED] == '1',
        .on_several_nodes =
            !agent.expected_ranks || (double)agent.expected_ranks != agent.schedule.world_size,
    });
    mproof_server_open();

    gather_ranks(&agent);
    mproof_log(AGENT, INFO, "job %s has %zu ranks here; holds the launcher's pipe: %d",
               agent.node.job, agent.node.members.count, agent.holds_launcher);
    prepare_node(&agent);
    alarm(0);
    claim_path(&agent);
    watch_ranks(&agent);
    finish(&agent);
    mproof_process_end();
}
