/* What the libc bindings are generated from; libc.symbols picks the declarations. */
#include <errno.h>
#include <locale.h>
#include <netinet/in.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

/* What atexit is made of; unlike it, libc.so exports this, and it passes an argument. */
int __cxa_atexit(void *function, void *argument, void *library);
