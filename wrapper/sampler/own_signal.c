/* Goes to the kernel directly, since the C library refuses to install a handler for this signal. */
#include "wrapper/sampler/own_signal.h"

#include <errno.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/machine.h"

enum {
    SERVICES = 2, /* the sampler, and the engine's takeover of threads */
};

static struct action library_action;
static struct service {
    const char *start;
    size_t bytes;
    void (*serve)(const siginfo_t *info, ucontext_t *context);
} services[SERVICES];

static void on_signal(int number, siginfo_t *info, void *context)
{
    bool has_value = info->si_code == SI_QUEUE || info->si_code == SI_TIMER;
    for (int i = 0; has_value && i < SERVICES; i++)
        if ((size_t)((const char *)info->si_value.sival_ptr - services[i].start) <
            services[i].bytes) {
            services[i].serve(info, context);
            return;
        }
    if ((uintptr_t)library_action.handler > (uintptr_t)SIG_IGN)
        ((void (*)(int, siginfo_t *, void *))library_action.handler)(number, info, context);
}

#ifdef MPROOF_MACHINE_SIGNAL_RETURN
extern const char mproof_signal_return_code[] __attribute__((visibility("hidden")));
/* Unwinders look at the byte before a return address. */
__asm__(".pushsection .text; nop; mproof_signal_return_code: " MPROOF_MACHINE_SIGNAL_RETURN
        "; .popsection");
#define RESTORER 0x04000000, mproof_signal_return_code
#else
#define RESTORER 0, NULL
#endif

MPROOF_NO_VECTORS void mproof_own_signal_keep(void)
{
    static const struct action ours = {on_signal, SA_SIGINFO | SA_RESTART | SA_ONSTACK | RESTORER,
                                       ~UINT64_C(0)};
    struct action current;
    int saved_errno = errno;
    if (services[0].serve &&
        !syscall(SYS_rt_sigaction, MPROOF_SIGNAL, NULL, &current, sizeof(ours.mask)) &&
        current.handler != ours.handler) {
        library_action.handler = current.handler;
        syscall(SYS_rt_sigaction, MPROOF_SIGNAL, &ours, NULL, sizeof(ours.mask));
    }
    errno = saved_errno;
}

void mproof_own_signal_serve(const void *start, size_t bytes,
                             void (*serve)(const siginfo_t *info, ucontext_t *context))
{
    services[services[0].serve != NULL] = (struct service){start, bytes, serve};
    mproof_own_signal_keep();
}
