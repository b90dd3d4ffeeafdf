/* The mark. */
#include "wrapper/engine/lineage.h"

#include "wrapper/engine/proc.h"
#include "wrapper/engine/system.h"

/* From ioprio_set(2). */
enum {
    ONE_THREAD = 1,
    CLASS_SHIFT = 13,
    USUAL_PRIORITY = 2 << CLASS_SHIFT | 4,
};

static long original, mark; /* no mark is 0 */

static long priority_of(int32_t tid)
{
    return mproof_syscall(SYS_ioprio_get, ONE_THREAD, tid);
}

void mproof_lineage_mark(void)
{
    original = priority_of(0);
    if (original < 0)
        return;
    original = original >> CLASS_SHIFT ? original : 0;
    long neighbour = (original ? original : USUAL_PRIORITY) ^ 1;
    mark = mproof_syscall(SYS_ioprio_set, ONE_THREAD, 0, neighbour) ? 0 : neighbour;
}

bool mproof_lineage_is_unmarked(int32_t tid)
{
    return mark && priority_of(tid) != mark;
}

static void unmark(int32_t tid)
{
    if (priority_of(tid) == mark)
        mproof_syscall(SYS_ioprio_set, ONE_THREAD, tid, original);
}

void mproof_lineage_clear(void)
{
    if (!mark)
        return;
    unmark(0);
    mproof_proc_each_other_thread(unmark);
    mark = 0;
}
