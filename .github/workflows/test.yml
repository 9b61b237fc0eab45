# The README's CMake commands on each system's own compiler. `.ci/run` has the full checks, which need Debian 12.
name: test

on:
  push:
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4

      - name: Install packages on Linux
        if: runner.os == 'Linux'
        run: ./dev need g++ cmake ninja-build libeigen3-dev libgtest-dev

      - name: Install packages on macOS
        if: runner.os == 'macOS'
        run: brew install ninja eigen googletest

      - name: Put Microsoft's compiler on the path
        if: runner.os == 'Windows'
        uses: ilammy/msvc-dev-cmd@v1

      - name: Install packages on Windows
        if: runner.os == 'Windows'
        run: |
          vcpkg install eigen3 gtest --triplet x64-windows-static-md
          echo "CMAKE_PREFIX_PATH=$VCPKG_INSTALLATION_ROOT/installed/x64-windows-static-md" >>"$GITHUB_ENV"
          echo "CXX=cl" >>"$GITHUB_ENV"

      - name: Build and test
        run: cmake --preset test && cmake --build --preset test && ctest --preset test
