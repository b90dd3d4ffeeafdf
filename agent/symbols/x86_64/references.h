/* Finds the places where x86-64 code calls a function or takes its address. */
#pragma once

#include <gelf.h>

/*
 * Looks at every byte without decoding, so most of what it reports is chance: only a target that is
 * known to be a function's start means something. Reports nothing in a file for another machine.
 */
void mproof_x86_each_reference(Elf *elf, void (*visit)(uint64_t user, uint64_t target, void *data),
                               void *data);
