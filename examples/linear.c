/* y = x W^T + bias, with the weight packed before timing, as oneDNN packs it. race.yaml says how to build and run it.
 */
#include <stdlib.h>
#include <tbench/kernel.h>

/* A tile of the output stays in registers. Its size is the first thing to tune. */
enum { LANES = 8, TILE_VECTORS = 2, TILE_COLUMNS = TILE_VECTORS * LANES, TILE_ROWS = 6 };

typedef float Vector __attribute__((vector_size(LANES * sizeof(float))));

typedef struct {
  int64_t rows, depth, features;
  /* For each TILE_COLUMNS features, a panel of 1 + depth rows: their biases and then their weights. */
  Vector* panels;
} Layer;

static int64_t smaller(int64_t a, int64_t b) { return a < b ? a : b; }

static Vector* panel_of(const Layer* layer, int64_t feature) {
  return layer->panels + feature / TILE_COLUMNS * (1 + layer->depth) * TILE_VECTORS;
}

static void pack(const Layer* layer, const float* weight, const float* bias) {
  for (int64_t feature = 0; feature < layer->features; ++feature) {
    float* column = (float*)panel_of(layer, feature) + feature % TILE_COLUMNS;
    column[0] = bias ? bias[feature] : 0;
    for (int64_t k = 0; k < layer->depth; ++k) column[(1 + k) * TILE_COLUMNS] = weight[feature * layer->depth + k];
  }
}

/* A tile at the lower edge computes its last row again, which keeps every loop's length a constant. */
static void multiply_tile(const Layer* layer, const float* x, float* y, int64_t first_row, int64_t first_feature) {
  const Vector* panel = panel_of(layer, first_feature);
  int64_t rows[TILE_ROWS];
  Vector sums[TILE_ROWS][TILE_VECTORS];
  for (int r = 0; r < TILE_ROWS; ++r) {
    rows[r] = smaller(first_row + r, layer->rows - 1);
    for (int v = 0; v < TILE_VECTORS; ++v) sums[r][v] = panel[v];
  }
  for (int64_t k = 0; k < layer->depth; ++k) {
    panel += TILE_VECTORS;
    for (int r = 0; r < TILE_ROWS; ++r) {
      for (int v = 0; v < TILE_VECTORS; ++v) sums[r][v] += x[rows[r] * layer->depth + k] * panel[v];
    }
  }
  for (int r = 0; r < TILE_ROWS; ++r) {
    for (int v = 0; v < TILE_VECTORS; ++v) ((Vector*)(y + rows[r] * layer->features + first_feature))[v] = sums[r][v];
  }
}

/* The inputs are x, the weight, and the bias if the case has one. */
TBENCH_EXPORT int my_linear_prepare(const DLTensor* inputs, int n_inputs, DLTensor* outputs, int n_outputs,
                                    tbench_context* context) {
  const int64_t features = inputs[1].shape[0], depth = inputs[1].shape[1];
  const int row_major = inputs[0].strides[inputs[0].ndim - 1] == 1;
  if (n_outputs != 1 || !tbench_is_cpu_f32(outputs) || !row_major || features % TILE_COLUMNS != 0) {
    return TBENCH_UNSUPPORTED;
  }
  Layer* layer = (Layer*)malloc(sizeof(Layer));
  Vector* panels = (Vector*)aligned_alloc(sizeof(Vector), features * (1 + depth) * sizeof(float));
  if (!layer || !panels) {
    free(layer);
    free(panels);
    return 2;
  }
  *layer = (Layer){tbench_elements(&inputs[0]) / depth, depth, features, panels};
  pack(layer, (const float*)inputs[1].data, n_inputs > 2 ? (const float*)inputs[2].data : NULL);
  context->state = layer;
  return TBENCH_OK;
}

TBENCH_EXPORT int my_linear(const DLTensor* inputs, int n_inputs, DLTensor* outputs, int n_outputs,
                            tbench_context* context) {
  (void)n_inputs, (void)n_outputs;
  const Layer* layer = (const Layer*)context->state;
#ifdef _OPENMP /* -fopenmp */
#pragma omp parallel for num_threads(context->threads)
#endif
  for (int64_t feature = 0; feature < layer->features; feature += TILE_COLUMNS) {
    for (int64_t row = 0; row < layer->rows; row += TILE_ROWS) {
      multiply_tile(layer, (const float*)inputs[0].data, (float*)outputs[0].data, row, feature);
    }
  }
  return TBENCH_OK;
}

TBENCH_EXPORT int my_linear_destroy(const DLTensor* inputs, int n_inputs, DLTensor* outputs, int n_outputs,
                                    tbench_context* context) {
  (void)inputs, (void)n_inputs, (void)outputs, (void)n_outputs;
  free(((Layer*)context->state)->panels);
  free(context->state);
  return TBENCH_OK;
}
