/* What the CUDA driver bindings are generated from; driver.symbols picks the declarations. */
#include <cuda.h>
