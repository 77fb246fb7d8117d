// What every family of the C API shares: sources and jobs.
//
// All work is a job. The host describes one with the functions of its family, gives it the
// workspace that it asks for, and runs it:
//
//   sd_job_start(job, workspace);
//   do {
//     sd_context_reset(context);
//     while (sd_job_step(job, context)) {}
//   } while (sd_job_advance(job));
//
// The inner loop may run on many threads at once, each with a worker context of its own, and may
// pause between steps. The result is that of the serial loop, bit for bit. A step takes well under
// a millisecond as a rule. Nothing here allocates, or reads or writes past the end of a buffer.
// Describing a job touches only `job` and its sources, so other buffers need not exist until
// sd_job_start. Sizes that may pass 2^32 are doubles. Matrices are dense and row-major.
#ifndef SEGDIST_CORE_H
#define SEGDIST_CORE_H

#include <stdbool.h>
#include <stdint.h>

#define SD_API(name) __attribute__((export_name(#name))) name

// ---- Sources: where a job reads its inputs ----

typedef enum {
  SD_FLOAT32,
  SD_FLOAT64,
  SD_INT32,
  SD_INT8,
  SD_INT16,
  SD_UINT8,
  SD_UINT16,
  SD_UINT32,
  SD_INT64,
  SD_UINT64,
  SD_FLOAT16,
} sd_dtype;

typedef struct sd_source sd_source;
enum { SD_SOURCE_BYTES = 48 };

// Describes `length` elements, followed by those of `next` (or NULL). They lie at `data`, or, if
// `stream` is not 0, with the host. A job that reads a stream must run on the host's thread.
void SD_API(sd_source_init)(sd_source *source, const void *data, uint32_t stream, sd_dtype dtype,
                    double length, const sd_source *next);

// The host has copied a stream to `data`. Jobs that are under way go on with the same plan, and may
// now run on any thread.
void SD_API(sd_source_attach)(sd_source *source, const void *data);

// Supplied by the host. Copies `count` elements of a stream, from element `first` on, to `buffer`
// or up to 63 bytes after it (CPUs copy faster between like alignments), and returns where.
__attribute__((import_name("read_stream"))) const void *sd_host_read(uint32_t stream, double first,
                                                                     uint32_t count, void *buffer);

// ---- Running a job ----

typedef struct sd_job sd_job;
typedef struct sd_context sd_context;
enum { SD_JOB_BYTES = 4096 };
// The stack of each thread. The deepest kernel uses 0.9 of it.
enum { SD_STACK_BYTES = 1 << 20 };
// Ids, offsets and counts are int32.
enum { SD_MAX_INDEX = INT32_MAX };

typedef enum {
  SD_WORKSPACE_BYTES, // what sd_job_start needs, 16-byte aligned
  SD_CONTEXT_BYTES,   // what each context needs, 16-byte aligned
  SD_TASKS,           // how many contexts the present phase can keep busy
  SD_PHASE_STEPS,     // about how many steps the present phase has
  SD_PROGRESS,        // 0 to 1
  SD_FAULT,           // an sd_fault: bad input ended the job, and its result is void
  SD_FAULT_POSITION,
  SD_FAULT_VALUE,
  SD_OUTCOME, // a number whose meaning each family states
} sd_property;

typedef enum {
  SD_FAULT_NONE,
  SD_FAULT_BIG_INTEGER, // a 64-bit integer beyond 2^53
  SD_FAULT_ID,          // not whole, or out of range
  SD_FAULT_ORDER,       // an offset below the one before it
  SD_FAULT_TOO_LARGE,   // for float32
  SD_FAULT_OF_FAMILY,   // the first of those that a family numbers for itself
} sd_fault;

double SD_API(sd_job_get)(const sd_job *job, sd_property property);
// The source in which the fault was found, or NULL.
const sd_source *SD_API(sd_job_fault_source)(const sd_job *job);
void SD_API(sd_job_start)(sd_job *job, void *workspace);
void SD_API(sd_context_reset)(sd_context *context);
// Does one step of the present phase. False when this context has no more to do in it.
bool SD_API(sd_job_step)(sd_job *job, sd_context *context);
// Opens the next phase, once every context is done. False when the job is over.
bool SD_API(sd_job_advance)(sd_job *job);

// ---- Copies ----

// out[i] = source[i], as `dtype`: the source's own, float32 or float64.
void SD_API(
    sd_convert)(sd_job *job, const sd_source *source, double count, void *out, sd_dtype dtype);

// Strides are in bytes.
typedef struct {
  uint32_t length;
  int32_t from_stride;
  uint32_t to_stride;
} sd_axis;

enum { SD_BOX_AXES = 8 };
typedef struct {
  uint32_t element_bytes; // 1, 2, 4 or 8
  uint32_t rank;
  sd_axis axes[SD_BOX_AXES];
} sd_box;

// Copies a box of elements from one layout to another, given where its first lies in each.
void SD_API(sd_copy_box)(const sd_box *box, const void *from, void *to);

// Where the host writes the structs that it passes, with its first `bytes` set to zero. One call's
// structs fit in SD_ARGUMENT_BYTES.
enum { SD_ARGUMENT_BYTES = 4096 };
void *SD_API(sd_arguments)(uint32_t bytes);

#endif
