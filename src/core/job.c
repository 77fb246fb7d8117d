#include "core/job.h"

#include "core/simd.h"

#if __has_feature(address_sanitizer)
#include <sanitizer/asan_interface.h>
#endif

struct sd_context {
  uint32_t task;
  uint32_t step; // 0 between tasks
  ALIGNED char scratch[];
};

void *sd_arguments(uint32_t bytes) {
  static ALIGNED char arguments[SD_ARGUMENT_BYTES];
  zero_bytes(arguments, bytes);
  return arguments;
}

void sd_job_init(sd_job *job, size_t bytes) { zero_bytes(job, bytes); }

void sd_job_add_phase(sd_job *job, sd_step_fn *step, uint32_t tasks, uint64_t steps) {
  job->phases[job->phase_count++] = (sd_phase){step, tasks, clamp32(steps, tasks, UINT32_MAX)};
}

void sd_job_set_layout(sd_job *job, sd_layout_fn *layout) {
  sd_arena measure = {0};
  layout(job, &measure);
  job->layout = layout;
  job->workspace_bytes = measure.used;
}

void *sd_carve(sd_arena *arena, uint64_t bytes) {
  char *part = arena->base ? arena->base + arena->used : NULL;
  // Whole cache lines: a row that straddles one more is slower to scatter into by half.
  uint64_t span = (bytes + 63) / 64 * 64;
#if __has_feature(address_sanitizer)
  span += 64; // a poisoned gap, or the arena would hide overruns
  if (part) {
    ASAN_POISON_MEMORY_REGION(part, span);
    ASAN_UNPOISON_MEMORY_REGION(part, bytes);
  }
#endif
  arena->used += span;
  return part;
}

void sd_job_fail(sd_job *job, uint32_t fault, const sd_source *source, uint64_t position,
                 double value) {
  while (atomic_exchange(&job->fault_lock, true)) {}
  if (!sd_job_failed(job) || (source == job->fault_source && position < job->fault_position)) {
    job->fault_source = source;
    job->fault_position = position;
    job->fault_value = value;
    job->fault = fault;
  }
  job->fault_lock = false;
}

static double progress(const sd_job *job) {
  double done = 0;
  double total = 0;
  for (uint32_t i = 0; i < job->phase_count; i++) {
    const uint32_t steps = job->phases[i].steps;
    total += steps;
    if (i <= job->phase) done += i < job->phase ? steps : min32(steps, job->steps_done);
  }
  return total > 0 ? done / total : 1;
}

double sd_job_get(const sd_job *job, sd_property property) {
  switch (property) {
  case SD_WORKSPACE_BYTES: return (double)job->workspace_bytes;
  case SD_CONTEXT_BYTES: return (double)(sizeof(sd_context) + job->scratch_bytes);
  case SD_TASKS: return job->phases[job->phase].tasks;
  case SD_PHASE_STEPS: return job->phases[job->phase].steps;
  case SD_PROGRESS: return progress(job);
  case SD_FAULT: return job->fault;
  case SD_FAULT_POSITION: return (double)job->fault_position;
  case SD_FAULT_VALUE: return job->fault_value;
  case SD_OUTCOME: return (double)job->outcome;
  }
  return NAN;
}

const sd_source *sd_job_fault_source(const sd_job *job) { return job->fault_source; }

void sd_job_start(sd_job *job, void *workspace) {
  if (job->layout) job->layout(job, &(sd_arena){workspace, 0});
}

void sd_context_reset(sd_context *context) { context->step = 0; }

bool sd_job_step(sd_job *job, sd_context *context) {
  const sd_phase *phase = &job->phases[job->phase];
  if (sd_job_failed(job)) return false;
  if (context->step == 0) {
    context->task = job->tasks_claimed++;
    if (context->task >= phase->tasks) return false;
  }
  const bool finished = phase->step(job, context->task, context->step, context->scratch);
  context->step = finished ? 0 : context->step + 1;
  job->steps_done++;
  return !finished || job->tasks_claimed < phase->tasks;
}

bool sd_job_advance(sd_job *job) {
  if (sd_job_failed(job) || job->phase + 1 >= job->phase_count) return false;
  job->phase++;
  job->tasks_claimed = 0;
  job->steps_done = 0;
  return true;
}
