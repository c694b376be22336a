# shellcheck shell=bash
# What the scripts here share: $root, a $scratch folder that goes at the end, and Maven on a JDK 21 or later.
root=$(CDPATH='' cd -P -- "$(dirname -- "${BASH_SOURCE[0]}")/.." && pwd)
# shellcheck source=bin/launch.sh
source "$root/bin/launch.sh"
find_java
scratch=$(mktemp -d)
trap 'rm -rf -- "$scratch"' EXIT

# maven DIRECTORY ARGUMENT...
maven() {
  (cd "$1" && shift && JAVA_HOME=$jdk MAVEN_OPTS="-XX:TieredStopAtLevel=1 ${MAVEN_OPTS:-}" \
    mvn --batch-mode --quiet -Dstyle.color=never "$@")
}

# copy_sources DIRECTORY: the working tree, without what git ignores.
copy_sources() {
  mkdir -p "$1"
  git -C "$root" ls-files -z --cached --others --exclude-standard |
    tar -C "$root" --null --ignore-failed-read -T - -cf - | tar -C "$1" --no-same-permissions -xmf -
}
