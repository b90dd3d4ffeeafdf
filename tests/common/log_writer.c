/* Logs one line of each kind, and then COUNT lines of TEXT. A COUNT alone fails an assertion. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/log.h"

int main(int argc, char **argv)
{
    int first_free = dup(0);
    close(first_free);
    if (chdir("/") != 0)
        return 1;

    errno = EDOM;
    mproof_log(RANK, INFO, "%d %ld %u %zu %lx %p %c %s %.*s 100%%", -7, LONG_MIN, UINT_MAX,
               (size_t)0, 0xbeefUL, (void *)16, 'c', "two\nlines", 3, "abcdef");
    mproof_log(ENGINE, DEBUG, "%d, then %f and %s", 1, 0.5, "more");
    mproof_log(AGENT, TRACE, "a trace");
    for (int line = 0, lines = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 0; line < lines; line++)
        mproof_log(MPI, TRACE, "%d %s", line, argv[2]);
    MPROOF_ASSERT(argc != 2);
    return errno != EDOM || dup(0) != first_free;
}
