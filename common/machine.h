/*
 * The little that code outside the engine needs to know of the processor. Each folder beside this
 * file has it for one architecture; any other gets what is portable.
 */
#pragma once

#include <stdint.h>

#if defined __x86_64__
#include "common/x86_64/machine.h"
#elif defined __aarch64__
#include "common/aarch64/machine.h"
#else
/* No unwind rule names these, so every call path is empty. */
#define MPROOF_DWARF_FP UINT64_MAX
#define MPROOF_DWARF_SP UINT64_MAX
/* No kernel is new enough, so the sampler never starts. */
#define MPROOF_MACHINE_QUIET_TIMERS INT32_MAX
#define MPROOF_CONTEXT_PC(context) 0
#define MPROOF_CONTEXT_SP(context) 0
#define MPROOF_CONTEXT_FP(context) 0
#define MPROOF_CONTEXT_LINK(context) 0
#define MPROOF_CONTEXT_SPARE(context) 0
#define MPROOF_CONTEXT_IS_AFTER_SYSCALL(context) false
#define MPROOF_MACHINE_CALL_ON_STACK ""
#define mproof_direct_call_target(return_address) 0
#endif

#ifndef MPROOF_NO_VECTORS
#define MPROOF_NO_VECTORS
#endif
