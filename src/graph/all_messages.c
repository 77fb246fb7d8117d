// Writes the message of every edge, in the edges' own order.
#include "graph/message.h"

enum { TASK_ELEMENTS = 1 << 17, MAX_TASK_EDGES = 1 << 13 };

typedef struct {
  sd_job job;
  sd_messages_request request;
  uint32_t task_edges;
} messages_job;

// A task takes several whole rows in one step, or one very wide row in several.
static bool messages_step(sd_job *job, uint32_t task, uint32_t step, void *scratch) {
  const messages_job *self = (messages_job *)job;
  const sd_messages_request *request = &self->request;
  const sd_message *message = &request->message;
  const uint32_t row = task * self->task_edges;
  const uint32_t first_edge = request->first + row;
  const uint32_t column = step * TASK_ELEMENTS;
  int32_t edges[MAX_TASK_EDGES];
  const sd_edge_block block = {.edges = edges,
                               .senders = message->senders + first_edge,
                               .count = part_size(request->count, row, self->task_edges),
                               .column = column,
                               .columns = part_size(message->width, column, TASK_ELEMENTS)};
  for (uint32_t i = 0; i < block.count; i++) edges[i] = (int32_t)(first_edge + i);
  char *out = (char *)request->out + (row * message->width + column) * dtype_bytes(request->dtype);
  sd_message_values(job, message, &block, request->dtype, out);
  return column + block.columns == message->width;
}

void sd_plan_messages(sd_job *job, const sd_messages_request *request) {
  const uint32_t width = request->message.width;
  const uint32_t task_edges = clamp32(TASK_ELEMENTS / width, 1, MAX_TASK_EDGES);
  const uint32_t tasks = ceil_div(request->count, task_edges);
  *(messages_job *)job = (messages_job){.request = *request, .task_edges = task_edges};
  sd_job_add_phase(job, messages_step, tasks, (uint64_t)tasks * ceil_div(width, TASK_ELEMENTS));
}
