/* The threads of this process. */
#ifndef MPROOF_THREADS_H
#define MPROOF_THREADS_H

#include <stdbool.h>
#include <sys/types.h>

/* Their ids, oldest first, and then 0. The caller frees the list; NULL sets errno. */
pid_t *mproof_threads_list(void);

bool mproof_threads_include(const pid_t *list, pid_t thread);

#endif
