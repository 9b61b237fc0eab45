#!/usr/bin/env bash
# Prints what one op adds, at -O2, to the compile time and the code of a file that includes Eigen/Core, and then the
# added time and the object's size with -g. Arguments go to the compiler. Each time is the best of three.
set -euo pipefail
here=$(dirname "$0")
object=$(mktemp)
trap 'rm -f "$object"' EXIT

milliseconds() {
  for _ in 1 2 3; do
    start=$(date +%s%3N)
    "${CXX:-g++}" -std=c++17 -O2 -DNDEBUG -I"$here/../../include" -I/usr/include/eigen3 "$@" -c "$here/probe.cpp" -o "$object"
    echo $(($(date +%s%3N) - start))
  done | sort -n | sed -n 1p
}

flags=("$@")
base=$(milliseconds "${flags[@]}")
echo "Eigen/Core alone: $base ms"

# measure HEADER INPUTS OP [SECOND_OP]
measure() {
  local probe=("${flags[@]}" -DHEADER="<actmath/$1.hpp>" -DINPUTS="$2" -DOP="$3" ${4:+"-DSECOND_OP=$4"})
  echo "$3${4:+ and $4}"
  echo "  $(($(milliseconds "${probe[@]}") - base)) ms more, $(size "$object" | awk 'NR == 2 {print $1}') bytes of code"
  echo "  with -g: $(($(milliseconds "${probe[@]}" -g) - base)) ms more, an object of $(wc -c <"$object") bytes"
}

measure swish 1 'Swish<float>{}'
measure gelu 1 'Gelu<float>{}'
measure gelu 1 'Gelu<float>{}' 'GeluTanh<float>{}'
measure prelu 2 'PRelu<float>{}'
measure pow 2 'Pow<float>{}'
measure softmax 1 'Softmax<float>{}'
measure norm 2 'RmsNorm<float>{}'
measure actmath 2 'formula<float>([](auto v, auto b) { return actmath::Swish<float>{}(v + b); })'
measure actmath 2 'formula<float>([](auto v, auto gain) { return v * rsqrt(mean(v * v) + 1e-5) * gain; })'
