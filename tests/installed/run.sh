#!/usr/bin/env bash
# Installs each way that docs/install.md gives, outside the checkout, and runs the main job from what was installed.

# shellcheck source=tests/c/harness.sh
. "$ROOT/tests/c/harness.sh"
prefix=$scratch/prefix
repository=$scratch/libspill

# Nothing may find the library where it was built. Only cargo's work is shared, to spare a full build each time.
unset PKG_CONFIG_PATH LD_LIBRARY_PATH SPILL_BIN SPILL_STORE SPILL_SESSION MAKEFLAGS
export CARGO_TARGET_DIR=$TARGET

# A repository of the working tree, so that what is not committed yet is tested too.
mkdir "$repository" && git -C "$ROOT" ls-files -z --cached --others --exclude-standard |
    tar -C "$ROOT" --null --ignore-failed-read -cT - | tar -xC "$repository" &&
    git -C "$repository" init -q && git -C "$repository" add . &&
    git -C "$repository" -c user.name=test -c user.email=test -c commit.gpgsign=false commit -qm snapshot || exit

use_library_in() { export PKG_CONFIG_PATH=$1/lib/pkgconfig LD_LIBRARY_PATH=$1/lib; }

expect_linked_to() {
    ldd "$1" >libraries
    contains libraries "libspill.so.1 => $2/lib/"
}

expect_c_step() {
    use_library_in "$1"
    # shellcheck disable=SC2046 # Flags are lists of words.
    cc "$repository/examples/c/step.c" -o step $(pkg-config --cflags --libs spill)
    expect_linked_to step "$1"
    expect_step ./step
}

expect_command_step() {
    export SPILL_STORE=$PWD/command.db
    "$1" run --max-bytes 1024 -- seq 100000 >preview
    (($(wc -c <preview) <= 1024))
    locator=$(grep -o 'spill_[0-9a-f]\{24\}' preview | head -n 1)
    "$1" read "$locator" --pattern '^54321$' >reply
    contains reply 54321:54321
    "$1" cat "$locator" | cmp - <(seq 100000)
}

expect_node_step() {
    echo '{}' >package.json
    npm install --no-audit --no-fund "$@"
    cp "$repository/bindings/node/examples/step.mjs" .
    node step.mjs spill.db >printed
    contains printed 'of 588895 bytes. Full result saved at: spill_'
    contains printed 31337:31337
}

install_without_cargo_c_says_how_to_get_it() {
    make -C "$ROOT" install PREFIX="$PWD/prefix" CARGO=false 2>message || true
    contains message 'cargo install --locked cargo-c'
    [[ ! -e prefix ]]
}

install_writes_these_files_and_no_static_archive() {
    make -C "$ROOT" install PREFIX="$prefix"
    diff <(cd "$prefix" && find . ! -type d | LC_ALL=C sort) <(printf './%s\n' bin/spill include/spill.{h,hpp} \
        lib/libspill.so{,.1,.1.0.0} lib/pkgconfig/spill.pc)
    nm -D --defined-only --format=just-symbols "$prefix/lib/libspill.so.1" >exports
    contains exports spill_bound
    diff exports <(grep ^spill_ exports)
}

the_installed_command_runs() { expect_command_step "$prefix/bin/spill"; }

c_builds_with_pkg_config() { expect_c_step "$prefix"; }

cpp_builds_with_cmake() {
    cmake -S "$repository/examples/cpp" -B build -DCMAKE_PREFIX_PATH="$prefix"
    cmake --build build
    expect_linked_to build/step "$prefix"
    expect_step build/step
}

go_builds_in_a_module_of_its_own() {
    use_library_in "$prefix"
    cp "$repository/bindings/go/examples/step/main.go" .
    go mod init agent
    go mod edit -require libspill@v0.0.0 -replace "libspill=$repository/bindings/go"
    go build -o step
    expect_linked_to step "$prefix"
    expect_step go_step
}

go_step() { ./step spill.db "$1" seq 100000 && cat >/dev/null; }

dist_writes_both_packages() {
    rm -f "$ROOT"/dist/libspill-*
    make -C "$ROOT" dist
    cp "$ROOT"/dist/libspill-*.tar.gz "$scratch/c.tar.gz"
    cp "$ROOT"/dist/libspill-*.tgz "$scratch/node.tgz"
}

the_c_archive_works_where_it_is_unpacked() {
    mkdir unpacked
    tar -xf "$scratch/c.tar.gz" -C unpacked --strip-components 1
    [[ -f unpacked/LICENSE-MIT && -f unpacked/LICENSE-APACHE && -f unpacked/include/spill.hpp ]]
    expect_c_step "$PWD/unpacked"
    [[ $(realpath "$(pkg-config --variable=libdir spill)") == $(realpath unpacked/lib) ]]
    expect_command_step unpacked/bin/spill
}

node_installs_from_the_tarball_without_scripts() { expect_node_step --ignore-scripts "$scratch/node.tgz"; }

node_installs_from_a_git_url() { expect_node_step "git+file://$repository"; }

the_command_installs_from_a_git_url() {
    cargo install --locked --git "file://$repository" --root . libspill
    expect_command_step bin/spill
}

check install_without_cargo_c_says_how_to_get_it
check install_writes_these_files_and_no_static_archive
check the_installed_command_runs
check c_builds_with_pkg_config
check cpp_builds_with_cmake
check go_builds_in_a_module_of_its_own
check dist_writes_both_packages
check the_c_archive_works_where_it_is_unpacked
check node_installs_from_the_tarball_without_scripts
check node_installs_from_a_git_url
# Last, because it ignores .cargo/config.toml, and so rebuilds SQLite for any build after it.
check the_command_installs_from_a_git_url
tally
