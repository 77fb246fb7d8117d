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

#endif
