/* What the uct bindings are generated from; uct.symbols picks the declarations. */
#include <uct/api/uct.h>

/* Exported by libuct, but declared in headers that UCX does not install. */
unsigned uct_tcp_iface_progress(uct_iface_h iface);
void uct_base_iface_progress_disable(uct_iface_h iface, unsigned flags);
