/* Turns a plan into a fragment. */
#ifndef MPROOF_TRANSLATE_H
#define MPROOF_TRANSLATE_H

#include "wrapper/engine/x86_64/plan.h"

/* False if the thread's pools may not hold another fragment. */
bool mproof_translate_has_room(struct thread *thread);

/* `trace` is NULL for a block alone. */
struct fragment *mproof_translate(struct thread *thread, const struct plan *plan,
                                  struct trace *trace, bool watched);

#endif
