/* Each architecture's `sp_before_intrinsic`. */
#pragma once

#include <stdint.h>

uint64_t x86_64_sp_before_intrinsic(const uint8_t *code, uint64_t sp, uint64_t top);
uint64_t aarch64_sp_before_intrinsic(const uint8_t *code, uint64_t sp, uint64_t top);
