# Sourced by the kit's commands.
kit=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
java=("$kit/java/bin/java" --enable-native-access=ALL-UNNAMED)

# The kit's UCX, and not one that the host may have installed without CUDA.
export UCX_JAVA_LIBRARY_PATH=${UCX_JAVA_LIBRARY_PATH:-$kit/ucx/lib}

# The class archive halves a JVM's start-up, and is cheaper to make here than to carry.
[[ -f $kit/java/lib/server/classes.jsa ]] || "$kit/java/bin/java" -Xshare:dump > /dev/null || true
