#!/usr/bin/env bash
# Prints what one op adds, at -O2, to the compile time and the code of a file that includes Eigen/Core.
# Arguments go to the compiler. Each time is the best of five.
set -euo pipefail
here=$(dirname "$0")
object=$(mktemp)
trap 'rm -f "$object"' EXIT

milliseconds() {
  for _ in 1 2 3 4 5; do
    start=$(date +%s%3N)
    "${CXX:-g++}" -std=c++17 -O2 -DNDEBUG -I"$here/../../include" -I/usr/include/eigen3 "$@" -c "$here/probe.cpp" -o "$object"
    echo $(($(date +%s%3N) - start))
  done | sort -n | sed -n 1p
}

base=$(milliseconds "$@")
echo "Eigen/Core alone: $base ms"
while read -r op header inputs second; do
  time=$(milliseconds "$@" -DOP="$op<float>{}" -DHEADER="<actmath/$header.hpp>" -DINPUTS="$inputs" \
    ${second:+"-DSECOND_OP=$second<float>{}"})
  echo "$op${second:+ and $second}: $((time - base)) ms more, $(size "$object" | awk 'NR == 2 {print $1}') bytes"
done <<<"Swish swish 1
Gelu gelu 1
Gelu gelu 1 GeluTanh
Softmax softmax 1
PRelu prelu 2
Pow pow 2"
