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

# install_jars [MAVEN-ARGUMENT...]: installs the jars of the last build in $repository. That borrows
# all of the user's repository but io/hurray4j, so little is downloaded.
install_jars() {
  local cache=${MAVEN_REPOSITORY:-$HOME/.m2/repository} group
  compgen -G "$root/transport/target/*.jar" >/dev/null || fail "run 'mvn verify' first."
  repository=$scratch/repository
  mkdir -p "$repository/io"
  for group in "$cache"/* "$cache"/io/*; do
    [[ $group == "$cache/io" || $group == "$cache/io/hurray4j" ]] ||
      ln -s "$group" "$repository/${group#"$cache"/}"
  done
  maven "$root" -Dmaven.repo.local="$repository" --projects bom,:hurray4j-parent install:install
  maven "$root" -Dmaven.repo.local="$repository" "$@" --also-make \
    --projects 'formats,transport,!bom,!:hurray4j-parent' jar:jar install:install
}

# published_artifacts: prints the BOM's name and those that it lists.
published_artifacts() {
  sed -n 's|.*<artifactId>\(hurray4j-.*\)</artifactId>.*|\1|p' "$root/bom/pom.xml"
}
