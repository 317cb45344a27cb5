/* What the ucp bindings are generated from; ucp.symbols picks the declarations. */
#include <ucp/api/ucp.h>
