/* Starts the sampler, and tells each sample what the rank was doing. */
#pragma once

/* On the main thread, once the counter sources have started. */
void mproof_samples_start(void);
