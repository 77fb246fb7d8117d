// Sampling without replacement, as the first entries of a seeded permutation.
#include "core/job.h"
#include "segdist/partition.h"

enum { STEP_DRAWS = 1 << 14 };

typedef struct {
  sd_job job;
  sd_draw_request request;
} draw_job;

// Each operation permutes the numbers below a power of two. Repeating them until the result is
// below n (cycle walking) permutes those below n.
static uint32_t permute(uint32_t x, uint32_t n, uint64_t seed) {
  const uint32_t bits = 32 - (uint32_t)__builtin_clz(n);
  const uint32_t mask = UINT32_MAX >> (32 - bits);
  do {
    uint64_t key = seed;
    for (uint32_t round = 0; round < 4; round++) {
      key = (key + 1) * 0x9e3779b97f4a7c15U;
      x = (x + (uint32_t)(key >> 32)) * 0x21f0aaadU & mask;
      x ^= x >> (bits + 1) / 2;
    }
  } while (x >= n);
  return x;
}

static bool draw_step(sd_job *job, uint32_t task, uint32_t step, void *scratch) {
  const sd_draw_request *request = &((draw_job *)job)->request;
  const uint32_t first = task * STEP_DRAWS;
  for (uint32_t i = first; i < first + part_size(request->count, first, STEP_DRAWS); i++) {
    const uint32_t position = permute(i, request->n, (uint64_t)request->seed);
    request->positions[i] = (int32_t)position;
    request->drawn[i] = request->slots[position];
  }
  return true;
}

void sd_plan_draw(sd_job *job, const sd_draw_request *request) {
  sd_job_init(job, sizeof(draw_job));
  ((draw_job *)job)->request = *request;
  sd_job_add_phase(job, draw_step, ceil_div(request->count, STEP_DRAWS), 0);
}
