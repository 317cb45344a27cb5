/* What the uct bindings are generated from; uct.symbols picks the declarations. */
#include <uct/api/uct.h>
