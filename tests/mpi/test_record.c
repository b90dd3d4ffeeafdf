/* What a rank's record says of warnings that do not fit, and of children beside hardware counters.
 */
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

#include "wrapper/node/link.h"
#include "wrapper/rank/sources.h"
#include "wrapper/recording.h"

static struct mproof_record record;

bool mproof_node_commit(void *start, size_t bytes)
{
    return start && bytes;
}

static void a_note_that_does_not_fit_is_not_lost_silently(void **state)
{
    (void)state;
    char text[16];
    for (int i = 0; i < 2 * MPROOF_RECORD_NOTES; i++) {
        snprintf(text, sizeof text, "note %d", i / 2);
        mproof_record_note(&record, text);
    }
    assert_string_equal(record.notes[MPROOF_RECORD_NOTES - 1], text);
    assert_false(record.lost_notes);
    mproof_record_note(&record, "one more");
    assert_true(record.lost_notes);
}

/* The child stops, uses 60 ms of CPU time when it is continued, and stops again. */
static pid_t start_worker(void)
{
    pid_t child = fork();
    if (!child) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        raise(SIGSTOP);
        for (struct rusage usage = {0}; usage.ru_utime.tv_usec < 60000;
             getrusage(RUSAGE_SELF, &usage))
            for (volatile int i = 0; i < 100000; i++)
                continue;
        raise(SIGSTOP);
        _exit(0);
    }
    assert_int_equal(waitpid(child, NULL, WUNTRACED), child);
    return child;
}

static void resume(pid_t child)
{
    kill(child, SIGCONT);
    assert_int_equal(waitpid(child, NULL, WUNTRACED), child);
}

static void hardware_misses_only_children_that_are_older_than_its_events(void **state)
{
    (void)state;
    record.counters.known = record.counters.pooled = MPROOF_METRIC_BIT(MPROOF_FLOPS);
    pid_t older = start_worker();
    mproof_children_prepare();
    pid_t daemon = start_worker();
    mproof_children_start();
    pid_t newer = start_worker();
    resume(daemon);
    resume(newer);
    resume(newer);
    mproof_children_check();
    assert_false(record.counters.undercounted);

    resume(older);
    mproof_children_check();
    assert_true(record.counters.undercounted);
    int64_t older_ns = record.uncounted_children_ns;
    assert_true(older_ns >= 50000000);

    /* The engine, which models the bytes beside the hardware, misses the newer one too. */
    record.counters.known |= MPROOF_METRIC_BIT(MPROOF_DRAM_WRITE_BYTES);
    mproof_children_check();
    assert_true(record.uncounted_children_ns >= older_ns + 60000000);
    resume(older);
    resume(daemon);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_note_that_does_not_fit_is_not_lost_silently),
        cmocka_unit_test(hardware_misses_only_children_that_are_older_than_its_events),
    };
    mproof_record = &record;
    return cmocka_run_group_tests(tests, NULL, NULL);
}
