/* What the ucp bindings are generated from; ucp.symbols picks the declarations. */
#include <ucp/api/ucp.h>
#include <ucs/async/async_fwd.h>
#include <ucs/debug/log_def.h>
#include <ucs/config/parser.h>

/* Exported by libucs, but declared in a header that UCX does not install. */
void ucs_debug_disable_signals(void);
