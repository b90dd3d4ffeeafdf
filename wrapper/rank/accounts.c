/* Each reading takes some tens of microseconds. */
#include "wrapper/rank/accounts.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "wrapper/process/files.h"
#include "wrapper/recording.h"

static struct mproof_accounts read_own(void)
{
    /* Reading its clock brings a running thread's account up to date, which else lags by a tick. */
    mproof_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    return mproof_accounts_read(getpid(), mproof_record->main_thread,
                                mproof_record->own_read_bytes);
}

void mproof_rank_open_accounts(void)
{
    mproof_record->process = getpid();
    mproof_record->main_thread = (int32_t)syscall(SYS_gettid);
    if (mproof_accounts_are_readable())
        mproof_record->first_accounts = read_own();
    mproof_record->own_read_bytes = mproof_record->first_accounts.reading_bytes;
    mproof_proc_read_bytes = &mproof_record->own_read_bytes;
}

void mproof_rank_close_accounts(void)
{
    if (mproof_record->first_accounts.ticks)
        mproof_record->last_accounts = read_own();
}
