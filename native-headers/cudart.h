/* What the CUDA runtime bindings are generated from; cudart.symbols picks the declarations. */
#include <cuda_runtime_api.h>
