/* Asks the kernel whether memory can be read. */
#include "wrapper/unwind/pages.h"

#include <errno.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "wrapper/recording.h"

enum {
    PAGE_BYTES = 4096
};

/* The kernel reads a signal's action before it refuses one for SIGKILL. */
bool mproof_page_is_readable(uintptr_t address)
{
    static MPROOF_THREAD_LOCAL uintptr_t last_page;
    uintptr_t page = address & -PAGE_BYTES;
    if (page && page != last_page &&
        syscall(SYS_rt_sigaction, SIGKILL, page, NULL, sizeof(uint64_t)) && errno == EFAULT)
        return false;
    last_page = page;
    return page;
}
