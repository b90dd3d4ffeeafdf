/* Loads profiles and analyses them as the command line says. */
#include "cli/input.h"

#include <stdlib.h>

mproof_status mproof_input_analyse(const struct mproof_arguments *arguments,
                                   const struct mproof_profile *profile, const char *only_type,
                                   struct mproof_analysis **out)
{
    double least_self = 0, least_total = 0;
    mproof_status status = mproof_argument_number(arguments, "min-self", 0, 100, &least_self);
    if (status == MPROOF_OK)
        status = mproof_argument_number(arguments, "min-total", 0, 100, &least_total);
    if (status != MPROOF_OK)
        return status;

    const char **nodes = mproof_argument_list(arguments, "node");
    const char **types = mproof_argument_list(arguments, "type");
    const char **phases = mproof_argument_list(arguments, "phase");
    struct mproof_selection selection = {
        .nodes = nodes,
        .types = only_type ? (const char *[]){only_type, NULL} : types,
        .phases = phases,
        .least_self_share = least_self / 100,
        .least_total_share = least_total / 100,
        .roofs_path = mproof_argument(arguments, "roofs"),
    };
    status = mproof_analyse(profile, &selection, out);
    free(phases);
    free(types);
    free(nodes);
    return status;
}

mproof_status mproof_input_read(const struct mproof_arguments *arguments, const char *const *paths,
                                size_t path_count, struct mproof_input *out)
{
    mproof_status status = mproof_profile_load(paths, path_count, &out->profile);
    if (status != MPROOF_OK)
        return status;
    status = mproof_input_analyse(arguments, out->profile, NULL, &out->analysis);
    if (status != MPROOF_OK)
        mproof_profile_free(out->profile);
    return status;
}

void mproof_input_free(struct mproof_input *input)
{
    mproof_analysis_free(input->analysis);
    mproof_profile_free(input->profile);
}

mproof_status mproof_input_page(const struct mproof_arguments *arguments, struct mproof_page *out)
{
    double rows = 10;
    mproof_status status = mproof_argument_number(arguments, "top", 1, 1e9, &rows);
    *out = mproof_page_for(stdout, mproof_argument(arguments, "all") ? SIZE_MAX : (size_t)rows);
    return status;
}
