/** UCX's libraries, as resources that the module {@code dev.ucxjava} unpacks. */
module dev.ucxjava.natives {}
