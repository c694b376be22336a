# shellcheck shell=bash
# What bin/hurray4j and benchmarks/run share: finding a JDK, and building. Needs $root.
: "${root:?}"

fail() {
  echo "hurray4j: $1" >&2
  exit 2
}

# find_java [VERSION]: sets $jdk and $java to a JDK of that version or later. The default is 21.
# shellcheck disable=SC2120
find_java() {
  local least=${1:-21} home line on_path=
  if command -v java >/dev/null; then
    on_path=$(readlink -f -- "$(command -v java)" || true)
  fi
  for home in "${JAVA_HOME:-}" "${on_path%/bin/java}" /usr/lib/jvm/* /usr/java/* /opt/java/* \
    /Library/Java/JavaVirtualMachines/*/Contents/Home \
    "${HOME:-}"/.sdkman/candidates/java/* "${HOME:-}"/.jdks/*; do
    [[ -x $home/bin/java && -r $home/release ]] || continue
    while read -r line; do
      if [[ $line =~ ^JAVA_VERSION=\"([0-9]+) ]] && ((BASH_REMATCH[1] >= least)); then
        jdk=$home
        # shellcheck disable=SC2034 # The caller runs it.
        java=$home/bin/java
        return
      fi
    done <"$home/release"
  done
  fail "found no JDK $least or later. Install one, such as Temurin 25, or set JAVA_HOME to it."
}

# is_stale JAR: whether JAR is missing, was left by a build that broke off, or is older than a source.
is_stale() {
  [[ ! -f $1 || -e $1.building ]] && return
  [[ -n $(cd "$root" && find . -mindepth 1 \( -name target -o -name test -o -name .git \) -prune -o \
    \( -path '*/src/main/*' -o -path '*/vectors/*' -o -name '*.proto' -o -name pom.xml \) \
    -newer "$1" -print -quit 2>/dev/null) ]]
}

# build_if_stale MODULE JAR
build_if_stale() {
  is_stale "$2" || return 0
  command -v mvn >/dev/null || fail "building needs Apache Maven 3.8 or later. Install it, for example with: apt-get install maven"
  mkdir -p "$root/target" "$(dirname -- "$2")"
  (
    # Commands that start together, as in a pipeline, take turns.
    if command -v flock >/dev/null; then flock 9; fi
    is_stale "$2" || exit 0
    echo "hurray4j: building $1..." >&2
    touch "$2.building"
    cd "$root" || exit
    JAVA_HOME=$jdk mvn --batch-mode --quiet -Dstyle.color=never -Dquick -Dmaven.test.skip \
      --projects "$1" --also-make package </dev/null >&2 9>&- || fail "the build failed."
    touch -r "$2.building" "$2" # When it began, so that an edit made meanwhile is built next time.
    rm "$2.building"
  ) 9>"$root/target/build.lock"
}

# archive_if_stale APP: saves the classes that a send loads, so that $java starts each command sooner.
archive_if_stale() {
  [[ $1/classes.jsa -nt $1/hurray4j.jar || ! -w $1 ]] && return
  local partial=$1/classes.$$.jsa
  "$java" -XX:+UseSerialGC -XX:-UsePerfData -XX:ArchiveClassesAtExit="$partial" \
    -Djava.library.path="$1/native" -jar "$1/hurray4j.jar" send - --raw --json </dev/null &>/dev/null ||
    rm -f "$partial"
  # After a failure it is empty, so that the next command does not try again.
  touch "$partial"
  mv -f "$partial" "$1/classes.jsa"
}
