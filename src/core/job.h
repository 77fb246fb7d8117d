// A job is a series of phases. A phase has tasks that are independent of each other, and a task
// has steps that run in order on one context. Each family's job struct starts with an sd_job.
#ifndef SD_JOB_H
#define SD_JOB_H

#include <stdatomic.h>

#include "core/base.h"

// Does a step, and says whether it was the task's last. `scratch` lasts as long as the task.
typedef bool sd_step_fn(sd_job *job, uint32_t task, uint32_t step, void *scratch);

// Hands out parts of a buffer. With a NULL base it only adds up their sizes.
typedef struct {
  char *base;
  uint64_t used;
} sd_arena;

// Carves the workspace. It is called twice: to measure, and at the start.
typedef void sd_layout_fn(sd_job *job, sd_arena *workspace);

typedef struct {
  sd_step_fn *step;
  uint32_t tasks;
  uint32_t steps; // of all tasks together; an estimate will do
} sd_phase;

enum { MAX_PHASES = 16 };

struct sd_job {
  sd_layout_fn *layout;
  uint64_t scratch_bytes;
  uint64_t workspace_bytes;
  _Atomic uint64_t outcome;
  sd_phase phases[MAX_PHASES];
  uint32_t phase_count;
  uint32_t phase;
  _Atomic uint32_t tasks_claimed;
  _Atomic uint32_t steps_done;
  _Atomic bool fault_lock;
  _Atomic uint32_t fault;
  const sd_source *fault_source;
  uint64_t fault_position;
  double fault_value;
};

// Zeroes a family's job struct of `bytes` bytes.
void sd_job_init(sd_job *job, size_t bytes);
void sd_job_add_phase(sd_job *job, sd_step_fn *step, uint32_t tasks, uint64_t steps);
void sd_job_set_layout(sd_job *job, sd_layout_fn *layout);
// Ends the job on bad input. Of several faults in one source, the earliest is kept.
void sd_job_fail(sd_job *job, uint32_t fault, const sd_source *source, uint64_t position,
                 double value);
INLINE bool sd_job_failed(const sd_job *job) { return job->fault != SD_FAULT_NONE; }

void *sd_carve(sd_arena *arena, uint64_t bytes);

#endif
