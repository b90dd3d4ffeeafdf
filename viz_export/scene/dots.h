/* Makes the scene of a roofline. */
#ifndef MPROOF_SCENE_DOTS_H
#define MPROOF_SCENE_DOTS_H

#include "viz_export/scene/scene.h"

/* The caller frees it with mproof_scene_free. */
struct mproof_scene mproof_scene_make(struct mproof_runs runs, enum mproof_scope scope,
                                      enum mproof_view view);

#endif
