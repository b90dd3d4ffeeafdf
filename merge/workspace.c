/* Memory and text that live as long as the results. */
#include "merge/workspace.h"

#include <stdlib.h>

#include "common/text.h"

void *mproof_workspace_keep(struct mproof_workspace *workspace, void *block)
{
    workspace->blocks = mproof_reserve(workspace->blocks, &workspace->block_capacity,
                                       workspace->block_count + 1, sizeof(void *));
    return workspace->blocks[workspace->block_count++] = block;
}

void mproof_workspace_free(struct mproof_workspace *workspace)
{
    for (size_t i = 0; i < workspace->block_count; i++)
        free(workspace->blocks[i]);
    free(workspace->blocks);
    mproof_keys_clear(&workspace->node_roofs_keys);
    free(workspace->node_roofs);
    free(workspace->scratch);
    free(workspace);
}

const char *mproof_workspace_printable(struct mproof_workspace *workspace, const char *bytes)
{
    return mproof_workspace_keep(workspace, mproof_text_printable(bytes));
}

const char *mproof_analysis_name(const struct mproof_analysis *analysis, mproof_text text)
{
    struct mproof_workspace *workspace = analysis->workspace;
    if (!workspace->texts)
        workspace->texts =
            mproof_workspace_array(workspace, analysis->profile->strings->count, const char *);
    if (!workspace->texts[text])
        workspace->texts[text] =
            mproof_workspace_printable(workspace, mproof_profile_text(analysis->profile, text));
    return workspace->texts[text];
}

const char *mproof_analysis_text(const struct mproof_analysis *analysis, mproof_text text)
{
    return text ? mproof_analysis_name(analysis, text) : NULL;
}

void mproof_analysis_add_warning(struct mproof_analysis *analysis, const char *text)
{
    analysis->warnings.rows =
        mproof_reserve(analysis->warnings.rows, &analysis->workspace->warning_capacity,
                       analysis->warnings.count + 1, sizeof(text));
    analysis->warnings.rows[analysis->warnings.count++] = text;
}
