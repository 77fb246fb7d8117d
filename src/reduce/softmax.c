#include "reduce/softmax.h"

void sd_softmax(sd_job *job, sd_softmax_pass pass, const sd_source *x, uint32_t outer,
                uint32_t size, uint32_t width, const int32_t *ids, uint32_t count, void *out,
                sd_dtype dtype, const void *table) {
  sd_gather(job, &(sd_gather_request){.x = x,
                                      .outer = outer,
                                      .rows = size,
                                      .width = width,
                                      .ids = ids,
                                      .count = count,
                                      .out = out,
                                      .dtype = dtype});
  sd_softmax_job *self = (sd_softmax_job *)job;
  self->gather.visit = dtype == SD_FLOAT32 ? sd_softmax_block_f32 : sd_softmax_block_f64;
  self->pass = pass;
  sd_source_init(&self->table, table, 0, dtype, (double)outer * size * width, NULL);
}
