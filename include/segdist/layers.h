// The dense parts of a neural network's layer: a linear map, a sum, and their activations.
//
// Every `dtype` here is float32 or float64. Sources of any other are converted as they are read.
#ifndef SEGDIST_LAYERS_H
#define SEGDIST_LAYERS_H

#include "segdist/core.h"

typedef enum {
  SD_NO_ACTIVATION,
  SD_RELU,
  SD_LEAKY_RELU,
  SD_ELU,
  SD_GELU,
  SD_SILU,
  SD_SIGMOID,
  SD_TANH,
} sd_activation_kind;

typedef struct {
  sd_activation_kind kind;
  double slope; // of SD_LEAKY_RELU below 0
} sd_activation;

// out[i] = activation(x[i] + scale * y[i % period]) for i below `count`.
typedef struct {
  const sd_source *x;
  const sd_source *y;
  uint32_t count;
  uint32_t period; // divides `count`; neither is 0
  double scale;
  sd_activation activation;
  sd_dtype dtype;
  void *out;
} sd_add_request;

void SD_API(sd_plan_add)(sd_job *job, const sd_add_request *request);

// A weight matrix [outputs][inputs], in the form that the product tile reads.
typedef struct {
  sd_dtype dtype;
  uint32_t outputs;
  uint32_t inputs;
  void *packed; // of sd_packed_weights_bytes
} sd_weights;

double SD_API(sd_packed_weights_bytes)(const sd_weights *weights);
// Fills `weights->packed` from a matrix of the same dtype. Many calls may then use it.
void SD_API(sd_plan_pack_weights)(sd_job *job, const sd_weights *weights, const void *matrix);

// out[i][j] = activation(x[i] . weights[j] + bias[j]), with x as [rows][inputs].
typedef struct {
  const sd_source *x;
  uint32_t rows;
  sd_weights weights;
  const void *bias; // NULL, or [outputs] in the weights' dtype
  sd_activation activation;
  void *out;
} sd_linear_request;

void SD_API(sd_plan_linear)(sd_job *job, const sd_linear_request *request);

#endif
