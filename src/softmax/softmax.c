#include "softmax/softmax.h"

void sd_softmax(sd_job *job, const sd_softmax_request *request) {
  const sd_softmax_request r = *request;
  sd_gather(job, &(sd_gather_request){.x = r.x,
                                      .outer = r.outer,
                                      .rows = r.segments,
                                      .width = r.width,
                                      .ids = r.ids,
                                      .count = r.count,
                                      .out = r.out,
                                      .dtype = r.dtype});
  sd_softmax_job *self = (sd_softmax_job *)job;
  self->gather.visit = r.dtype == SD_FLOAT32 ? sd_softmax_block_f32 : sd_softmax_block_f64;
  self->pass = r.pass;
  sd_source_init(&self->table, r.table, 0, r.dtype, (double)r.outer * r.segments * r.width, NULL);
}
