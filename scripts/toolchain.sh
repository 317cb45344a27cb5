# Finds the build's tools. Sourced by build, ucx-java and the scripts beside it.

# Fetched tools and UCX builds live outside the clone, so they survive `clean` and serve every clone.
cache=${UCXJAVA_BUILD_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/ucx-java-build}

fail() {
  echo "ucx-java: $*" >&2
  exit 1
}

find_conda() {
  type -P micromamba || type -P mamba || type -P conda
}

# conda_create PREFIX ARGUMENT...: makes a fresh environment from conda-forge.
conda_create() {
  local prefix=$1 conda
  shift
  conda=$(find_conda) || return 1
  echo "ucx-java: fetching ${*: -1} from conda-forge" >&2
  rm -rf "$prefix"
  "$conda" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2
}

# cached NAME COMMAND...: unless it has succeeded before, runs `COMMAND... FOLDER` to fill the
# cache's folder NAME. Concurrent builds wait for one another.
cached() {
  local folder=$cache/$1
  shift
  [[ -f $folder/.complete ]] && return
  mkdir -p "$cache" || return 1
  (
    flock --timeout 900 9 || exit 1
    [[ -f $folder/.complete ]] && exit
    rm -rf "$folder"
    "$@" "$folder" && touch "$folder/.complete"
  ) 9> "$folder.lock"
}

is_jdk_25() {
  [[ -x $1/bin/javac && -f $1/release ]] || return 1
  [[ $(< "$1/release") =~ JAVA_VERSION=\"([0-9]+) ]] && ((BASH_REMATCH[1] >= 25))
}

fetch_jdk() { conda_create "$1" openjdk=25; }

# Prints the home of a JDK 25 or later.
find_jdk() {
  local home javac
  javac=$(realpath "$(type -P javac)" 2> /dev/null) || true
  for home in "${JAVA_HOME:-}" "${javac%/bin/javac}" /usr/lib/jvm/* \
    "$HOME"/.sdkman/candidates/java/* "$HOME"/.jdks/*; do
    if is_jdk_25 "$home"; then
      echo "$home"
      return
    fi
  done
  cached jdk-25 fetch_jdk ||
    fail "no JDK 25 or later found: install one and set JAVA_HOME, or install micromamba to have one fetched"
  echo "$cache/jdk-25/lib/jvm"
}

fetch_maven() { conda_create "$1" --no-deps 'maven=3.9'; }

# Prints the path of mvn.
find_maven() {
  type -P mvn && return
  cached maven-3.9 fetch_maven ||
    fail "Maven not found: install it (apt-get install maven), or install micromamba to have it fetched"
  echo "$cache/maven-3.9/bin/mvn"
}
