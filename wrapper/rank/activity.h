/* What a sampled thread was doing: see waiting.h. */
#pragma once

#include "wrapper/sampler/sampler.h"

/* In the timer's handler. Says in the sample whether the thread was waiting, and acts on that. */
void mproof_activity_judge(struct mproof_sample *sample);
