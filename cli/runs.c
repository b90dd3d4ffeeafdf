/* Reads a command's operands as runs. */
#include "cli/runs.h"

#include <string.h>

#include "merge/comparison/compare.h"

static bool are_parts_of_one_job(const struct mproof_profile *a, const struct mproof_profile *b)
{
    return a->ranks.count < a->world_size && a->ranks.rows[0].rank != b->ranks.rows[0].rank &&
           !strcmp(mproof_profile_text(a, a->job), mproof_profile_text(b, b->job));
}

/* The file's own name, unless another operand has it too. */
static const char *label(const struct mproof_arguments *arguments, size_t index)
{
    const char *path = arguments->operands[index], *name = basename(path);
    for (size_t i = 0; i < arguments->operand_count; i++)
        if (i != index && !strcmp(name, basename(arguments->operands[i])))
            return path;
    return *name ? name : path;
}

static bool has_routines_as_phases(const struct mproof_analysis *analysis)
{
    const struct mproof_profile *view = analysis->profile;
    return view->phases.count > analysis->whole->phases.count;
}

/* Analyses the runs again, each with the routines that are phases in any of them. */
static mproof_status share_phases(const struct mproof_arguments *arguments, struct mproof_run *runs,
                                  size_t count, bool are_types)
{
    const struct mproof_analysis **peers =
        mproof_kept_array(count + 1, const struct mproof_analysis *);
    for (size_t i = 0; i < count; i++)
        peers[i] = runs[i].analysis;
    for (size_t i = 0; count > 1 && i < count; i++) {
        if (!has_routines_as_phases(peers[i]))
            continue;
        struct mproof_analysis *analysis;
        mproof_status status = mproof_input_analyse(
            arguments, peers[i]->whole, are_types ? runs[i].label : NULL, peers, &analysis);
        if (status != MPROOF_OK)
            return status;
        runs[i].analysis = analysis;
    }
    return MPROOF_OK;
}

mproof_status mproof_runs_read(const struct mproof_arguments *arguments, struct mproof_runs *out)
{
    size_t count = arguments->operand_count;
    struct mproof_input *inputs = mproof_kept_array(count, struct mproof_input);
    struct mproof_run *runs = mproof_kept_array(count, struct mproof_run);
    for (size_t i = 0; i < count; i++) {
        mproof_status status = mproof_input_read(arguments, arguments->operands + i, 1, &inputs[i]);
        if (status == MPROOF_OK && i == 1 &&
            are_parts_of_one_job(inputs[0].profile, inputs[1].profile)) {
            mproof_profile_free(inputs[0].profile);
            mproof_profile_free(inputs[1].profile);
            status = mproof_input_read(arguments, arguments->operands, count, &inputs[0]);
            i = 0;
            count = 1;
        }
        if (status != MPROOF_OK)
            return status;
        runs[i] = (struct mproof_run){label(arguments, i), .analysis = inputs[i].analysis};
    }
    mproof_status status = share_phases(arguments, runs, count, false);
    if (status != MPROOF_OK)
        return status;
    *out = (struct mproof_runs){runs, count,
                                count > 1 ? mproof_compare(runs, count, false, NAN) : NULL};
    return MPROOF_OK;
}

mproof_status mproof_runs_compare_types(const struct mproof_arguments *arguments,
                                        const struct mproof_analysis *job,
                                        const struct mproof_comparison **out)
{
    struct mproof_run *runs = mproof_kept_array(job->types.count, struct mproof_run);
    for (size_t i = 0; i < job->types.count; i++) {
        const char *type = job->types.rows[i].dot.name;
        struct mproof_analysis *analysis;
        mproof_status status = mproof_input_analyse(arguments, job->whole, type, NULL, &analysis);
        if (status != MPROOF_OK)
            return status;
        runs[i] = (struct mproof_run){type, .analysis = analysis};
    }
    mproof_status status = share_phases(arguments, runs, job->types.count, true);
    if (status == MPROOF_OK)
        *out = mproof_compare(runs, job->types.count, true, NAN);
    return status;
}
