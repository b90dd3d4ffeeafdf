/* mproof run: starts a launcher so that every rank gets the preload and the settings. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/launcher.h"
#include "common/clock.h"
#include "common/installed.h"
#include "common/memory.h"
#include "common/settings.h"

/* LD_PRELOAD cannot hold a space, but the loader's search path can. */
static const char *make_preloadable(const char *library)
{
    if (!strchr(library, ' '))
        return library;
    const char *name = basename(library), *search = getenv("LD_LIBRARY_PATH");
    bool has_more = search && *search;
    setenv("LD_LIBRARY_PATH",
           mproof_kept_text("%.*s%s%s", (int)(name - 1 - library), library, has_more ? ":" : "",
                            has_more ? search : ""),
           1);
    return name;
}

/* Absolute, because the launcher may start the ranks in another folder. */
static void set_output(const char *path)
{
    char *folder = *path == '/' ? NULL : getcwd(NULL, 0);
    setenv(mproof_settings[MPROOF_SETTING_OUTPUT].variable,
           mproof_kept_text("%s%s%s", folder ? folder : "", folder ? "/" : "", path), 1);
    free(folder);
}

static mproof_status run(const struct mproof_arguments *arguments)
{
    char library[PATH_MAX];
    if (!mproof_installed_find(MPROOF_THIS_PROGRAM, "libmproof.so", library))
        return mproof_fail(
            MPROOF_ERR_SYSTEM,
            "cannot find libmproof.so: it belongs in %s, seen from the folder of this program",
            MPROOF_BIN_TO_LIB);
    if (strchr(library, ':'))
        return mproof_fail(MPROOF_ERR_INPUT,
                           "cannot preload %s: the loader takes the colon for a separator",
                           library);

    const char *preload = make_preloadable(library);
    setenv("LD_PRELOAD", mproof_preload_list(getenv("LD_PRELOAD"), preload), 1);
    setenv(mproof_settings[MPROOF_SETTING_JOB].variable,
           mproof_kept_text("%d-%lld", getpid(), (long long)mproof_clock_ns(CLOCK_REALTIME)), 1);
    if (mproof_argument(arguments, "output"))
        set_output(mproof_argument(arguments, "output"));

    char **command = mproof_launcher_command(arguments->operands, preload);
    execvp(command[0], command);
    return mproof_fail(MPROOF_ERR_INPUT, "cannot run %s: %s", command[0], strerror(errno));
}

const struct mproof_command mproof_run_command = {
    .name = "run",
    .operands = "-- LAUNCHER [ARGUMENT...]",
    .least_operands = 1,
    .most_operands = MPROOF_MANY_OPERANDS,
    .operands_end_options = true,
    .summary = "run an MPI job with profiling",
    .description =
        "Runs mpirun, mpiexec, srun or another launcher so that every rank, on every node, "
        "preloads libmproof.so "
        "and sees the MPROOF_* variables. Libraries that are already in LD_PRELOAD stay there.\n"
        "The job's output and exit code are its own.",
    .example = "mproof run -- mpirun -np 128 ./solver\n"
               "mproof run -o run.h5 -- srun ./solver",
    .options =
        (const struct mproof_option[]){
            {"output", 'o', "FILE", .help = "Write the profile here, whatever MPROOF_OUTPUT says."},
            {0},
        },
    .run = run,
};
