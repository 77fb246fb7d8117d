// XXH64, as Yann Collet's xxHash specification defines it.
#include "core/base.h"
#include "segdist/files.h"

static const uint64_t PRIME_1 = 0x9E3779B185EBCA87;
static const uint64_t PRIME_2 = 0xC2B2AE3D27D4EB4F;
static const uint64_t PRIME_3 = 0x165667B19E3779F9;
static const uint64_t PRIME_4 = 0x85EBCA77C2B2AE63;
static const uint64_t PRIME_5 = 0x27D4EB2F165667C5;

// A stripe has one 64-bit word for each of the independent accumulators.
enum { STRIPE_WORDS = 4, STRIPE_BYTES = 8 * STRIPE_WORDS };

static struct {
  uint64_t hash;
  union {
    uint64_t words[SD_CHECKSUM_WINDOW_BYTES / 8];
    uint32_t halves[SD_CHECKSUM_WINDOW_BYTES / 4];
    uint8_t bytes[SD_CHECKSUM_WINDOW_BYTES];
  };
} window;

INLINE uint64_t rotate(uint64_t x, uint32_t bits) { return x << bits | x >> (64 - bits); }

INLINE uint64_t mix(uint64_t accumulator, uint64_t word) {
  return rotate(accumulator + word * PRIME_2, 31) * PRIME_1;
}

static uint64_t hash_stripes(uint64_t seed, uint32_t stripes) {
  uint64_t lanes[STRIPE_WORDS] = {seed + PRIME_1 + PRIME_2, seed + PRIME_2, seed, seed - PRIME_1};
  for (const uint64_t *words = window.words; stripes-- > 0; words += STRIPE_WORDS) {
    UNROLLED_FOR (uint32_t i = 0; i < STRIPE_WORDS; i++) lanes[i] = mix(lanes[i], words[i]);
  }
  uint64_t hash =
      rotate(lanes[0], 1) + rotate(lanes[1], 7) + rotate(lanes[2], 12) + rotate(lanes[3], 18);
  UNROLLED_FOR (uint32_t i = 0; i < STRIPE_WORDS; i++) {
    hash = (hash ^ mix(0, lanes[i])) * PRIME_1 + PRIME_4;
  }
  return hash;
}

void *sd_checksum_window(void) { return &window; }

void sd_checksum_update(uint32_t count) {
  const uint32_t stripes = count / STRIPE_BYTES;
  uint64_t hash = (stripes ? hash_stripes(window.hash, stripes) : window.hash + PRIME_5) + count;
  uint32_t at = stripes * STRIPE_BYTES;
  for (; at + 8 <= count; at += 8) {
    hash = rotate(hash ^ mix(0, window.words[at / 8]), 27) * PRIME_1 + PRIME_4;
  }
  for (; at + 4 <= count; at += 4) {
    hash = rotate(hash ^ window.halves[at / 4] * PRIME_1, 23) * PRIME_2 + PRIME_3;
  }
  for (; at < count; at++) hash = rotate(hash ^ window.bytes[at] * PRIME_5, 11) * PRIME_1;
  hash = (hash ^ hash >> 33) * PRIME_2;
  hash = (hash ^ hash >> 29) * PRIME_3;
  window.hash = hash ^ hash >> 32;
}
