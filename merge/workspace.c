/* The profile's names and places as printable text. */
#include "merge/workspace.h"

#include <string.h>

#include "common/text.h"

const char *mproof_analysis_name(const struct mproof_analysis *analysis, mproof_text text)
{
    const char **texts = analysis->workspace->texts;
    if (!texts[text])
        texts[text] = mproof_text_printable(mproof_profile_text(analysis->profile, text));
    return texts[text];
}

const char *mproof_analysis_text(const struct mproof_analysis *analysis, mproof_text text)
{
    return text ? mproof_analysis_name(analysis, text) : NULL;
}

const char *mproof_describe_location(const struct mproof_analysis *analysis,
                                     const struct mproof_location *location)
{
    const char *function = mproof_analysis_text(analysis, location->function);
    const char *file = mproof_analysis_text(analysis, location->file);
    const char *object = mproof_analysis_text(analysis, location->object);
    if (file && location->line)
        return mproof_kept_text("%s%s%s:%u", function ? function : "", function ? " at " : "",
                                basename(file), location->line);
    return function ? function : object ? basename(object) : NULL;
}
