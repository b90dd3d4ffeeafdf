/* Reads a command's operands as runs. */
#include "cli/runs.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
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

static mproof_status read_run(const struct mproof_arguments *arguments, size_t path_count,
                              struct mproof_inputs *inputs)
{
    size_t index = inputs->count;
    mproof_status status = mproof_input_read(arguments, arguments->operands + index, path_count,
                                             &inputs->inputs[index]);
    if (status == MPROOF_OK)
        inputs->runs[inputs->count++] =
            (struct mproof_run){label(arguments, index), inputs->inputs[index].analysis};
    return status;
}

static void drop_runs(struct mproof_inputs *inputs)
{
    while (inputs->count > 0)
        mproof_input_free(&inputs->inputs[--inputs->count]);
}

mproof_status mproof_inputs_read(const struct mproof_arguments *arguments,
                                 struct mproof_inputs *out)
{
    size_t count = arguments->operand_count;
    *out = (struct mproof_inputs){mproof_allocate(count, sizeof(*out->inputs)),
                                  mproof_allocate(count, sizeof(*out->runs)), 0, NULL};
    mproof_status status = MPROOF_OK;
    while (status == MPROOF_OK && out->count < count) {
        status = read_run(arguments, 1, out);
        if (out->count == 2 &&
            are_parts_of_one_job(out->inputs[0].profile, out->inputs[1].profile)) {
            drop_runs(out);
            return read_run(arguments, count, out);
        }
    }
    return status;
}

mproof_status mproof_inputs_read_runs(const struct mproof_arguments *arguments,
                                      struct mproof_inputs *inputs, struct mproof_runs *runs)
{
    struct mproof_compare_options options = {.projections = (const char *[]){NULL},
                                             .threshold = NAN};
    mproof_status status = mproof_inputs_read(arguments, inputs);
    if (status == MPROOF_OK && inputs->count > 1)
        status = mproof_compare(inputs->runs, inputs->count, &options, &inputs->comparison);
    *runs = (struct mproof_runs){inputs->runs, inputs->count, inputs->comparison};
    return status;
}

void mproof_inputs_free(struct mproof_inputs *inputs)
{
    if (inputs->comparison)
        mproof_comparison_free(inputs->comparison);
    drop_runs(inputs);
    free(inputs->inputs);
    free(inputs->runs);
}
