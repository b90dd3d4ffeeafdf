/* What the engine does when a probe reports. The caller holds the thread's lock. */
#pragma once

#include "wrapper/engine/probe.h"

void mproof_observe(struct thread *thread, struct probe *probe);

/* The exit, which is a trace's, has been chosen for a sample of the time. */
void mproof_observe_addresses(struct thread *thread, const struct exit *exit);

/* Makes the next few probes all report, so that strides can be told from their addresses. */
void mproof_observe_strides(struct thread *thread);
