/* Tells whether a pointer of unknown origin can be followed. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/*
 * Asks the kernel, unless the thread's last question was about the same page. So a walk first asks
 * about the address 0, since what was mapped at the last walk may be gone.
 */
bool mproof_page_is_readable(uintptr_t address);
