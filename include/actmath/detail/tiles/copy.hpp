// Moves elements between tiles of any strides, and touches nothing between them.
#pragma once

#include "../base/transpose.hpp"
#include "tile.hpp"

ACTMATH_BEGIN_DETAIL

using CopyTile = void (*)(const Tile& to, const Tile& from);

// Whether an Eigen index, which may have 32 bits, can span a tile.
ACTMATH_FORCE_INLINE bool fits_eigen_index(const Tile& tile) {
  const Index span = (tile.rows - 1) * magnitude(tile.row_stride) + (tile.cols - 1) * magnitude(tile.col_stride);
  return sizeof(Eigen::Index) >= sizeof(Index) || larger(span, larger(tile.rows, tile.cols)) <= INT32_MAX;
}

template <int kSize>
ACTMATH_FORCE_INLINE auto map_of(const Tile& tile) {
  using Cells = Eigen::Array<Cell<kSize>, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  using Steps = Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>;
  const Steps steps(static_cast<Eigen::Index>(tile.row_stride / kSize),
                    static_cast<Eigen::Index>(tile.col_stride / kSize));
  return Eigen::Map<Cells, Eigen::Unaligned, Steps>(reinterpret_cast<Cell<kSize>*>(tile.data),
                                                    static_cast<Eigen::Index>(tile.rows),
                                                    static_cast<Eigen::Index>(tile.cols), steps);
}

// The general copy, as an assignment of maps.
template <int kSize>
void copy_cells(const Tile& to, const Tile& from) {
  if (fits_eigen_index(to) && fits_eigen_index(from)) {
    const bool swapped = to.cols < 8 && to.rows > to.cols;  // keeps the inner loop long
    map_of<kSize>(swapped ? to.transposed() : to) = map_of<kSize>(swapped ? from.transposed() : from);
    return;
  }
  for (Index row = 0; row < to.rows; ++row) {
    for (Index col = 0; col < to.cols; ++col) std::memcpy(to.at(row, col), from.at(row, col), kSize);
  }
}

// Rows of kChunk to 2 kChunk bytes, or with kLong of any more. The last chunk overlaps the one before it.
template <int kChunk, bool kLong = false>
ACTMATH_FORCE_INLINE void copy_chunks(const Tile& to, const Tile& from, Index bytes) {
  for (Index row = 0; row < to.rows; ++row) {
    Index at = 0;
    do {
      std::memcpy(to.at(row) + at, from.at(row) + at, kChunk);
    } while (kLong && (at += kChunk) < bytes - kChunk);
    std::memcpy(to.at(row) + bytes - kChunk, from.at(row) + bytes - kChunk, kChunk);
  }
}

// For tiles whose elements are neighbours along the rows, which have 4 bytes or more. Here and below, the loops run on
// copies of the tiles, since a store could alias the originals.
inline void copy_rows(const Tile& given_to, const Tile& given_from) {
  const Tile to = given_to, from = given_from;
  const Index bytes = to.cols * to.col_stride;
  if (bytes > 32) return copy_chunks<32, true>(to, from, bytes);
  if (bytes > 16) return copy_chunks<16>(to, from, bytes);
  bytes > 8 ? copy_chunks<8>(to, from, bytes) : copy_chunks<4>(to, from, bytes);
}

#if defined(ACTMATH_GNU) && (defined(__SSE2__) || defined(__ARM_NEON) || defined(__wasm_simd128__))
#define ACTMATH_VECTOR_MOVES 1
// Moves by vectors of 16 bytes, which the default flags allow, so they need no back end. Each wants the elements of a
// row of `to` to be neighbours, and at least a vector of them.
template <int kSize, class Lanes = MakeIndices<16 / kSize>>
struct VectorMoves;

template <int kSize, int... K>
struct VectorMoves<kSize, Indices<K...>> {
  using Word =
      std::conditional_t<kSize == 2, std::uint16_t, std::conditional_t<kSize == 4, std::uint32_t, std::uint64_t>>;
  using Vector = Vector16<Word>;
  static constexpr int kLanes = sizeof...(K);

  template <class Value>
  static ACTMATH_FORCE_INLINE Value load(const Byte* p) {
    Value value;
    std::memcpy(&value, p, sizeof value);
    return value;
  }

  // The vector of the elements that start at p, `stride` apart. These are no lambdas, since under
  // --expt-relaxed-constexpr nvcc 13.0 compiles a lambda for the device too, and crashes on its vectors.
  static ACTMATH_FORCE_INLINE Vector strided(const Byte* p, Index stride) {
    return Vector{load<Word>(p + K * stride)...};
  }
  static ACTMATH_FORCE_INLINE Vector repeated(const Byte* p, Index /*stride*/) { return strided(p, 0); }
  static ACTMATH_FORCE_INLINE Vector reversed(const Byte* p, Index /*stride*/) {
    const auto backwards = load<Vector>(p - (kLanes - 1) * kSize);
    return Vector{backwards[kLanes - 1 - K]...};
  }

  template <Vector (*kMake)(const Byte*, Index)>
  static ACTMATH_FORCE_INLINE void put(const Tile& to, const Tile& from, Index row, Index col) {
    const Vector lanes = kMake(from.at(row, col), from.col_stride);
    std::memcpy(to.at(row) + col * kSize, &lanes, sizeof lanes);
  }

  template <Vector (*kMake)(const Byte*, Index)>
  static ACTMATH_FORCE_INLINE void by_vectors(const Tile& to, const Tile& from) {
    const Index last = to.cols - kLanes;
    for (Index row = 0; row < to.rows; ++row) {
      for (Index col = 0; col < last; col += kLanes) put<kMake>(to, from, row, col);
      put<kMake>(to, from, row, last);
    }
  }

  static void gather(const Tile& given_to, const Tile& given_from) {
    const Tile to = given_to, from = given_from;
    if (from.col_stride == 0) return by_vectors<repeated>(to, from);
    from.col_stride == -kSize ? by_vectors<reversed>(to, from) : by_vectors<strided>(to, from);
  }

  // GCC finds the shuffle only among whole vectors that are passed by value.
  template <int kHalf>
  static ACTMATH_FORCE_INLINE Vector interleaved(Vector a, Vector b) {
    return Vector{(K % 2 == 0 ? a : b)[(kHalf * kLanes + K) / 2]...};
  }

  struct Row {
    Vector lanes;

    template <int kHalf>
    friend ACTMATH_FORCE_INLINE Row zip(const Row& a, const Row& b, Indices<kHalf> /*unused*/) {
      return {interleaved<kHalf>(a.lanes, b.lanes)};
    }
  };

  static ACTMATH_FORCE_INLINE void move_square(Byte* to, Index to_stride, const Byte* from, Index from_stride) {
    Row rows[] = {{load<Vector>(from + K * from_stride)}...};
    transpose_square<kLanes>(rows, Indices<K...>{});
    (std::memcpy(to + K * to_stride, &rows[K].lanes, sizeof(Vector)), ...);
  }

  // The elements of a column of `from` are neighbours, and at least a vector of them.
  ACTMATH_FLATTEN static void transpose(const Tile& to, const Tile& from) {
    const Index to_stride = to.row_stride, from_stride = from.col_stride;
    struct Side {
      Index last, to_step, from_step;  // the start of its last square, and the bytes from one element to the next
    };
    Side outer{to.rows - kLanes, to_stride, kSize}, inner{to.cols - kLanes, kSize, from_stride};
    // The inner loop follows the tile with the longer stride, whose cache lines may not stay for a second visit.
    if (magnitude(to_stride) < magnitude(from_stride)) swap_values(outer, inner);
    for (Index line = 0; line < outer.last + kLanes; line += kLanes) {
      Byte* const p = to.data + smaller(line, outer.last) * outer.to_step;
      const Byte* const q = from.data + smaller(line, outer.last) * outer.from_step;
      const auto square = [&](Index i) ACTMATH_ALWAYS_INLINE {
        move_square(p + i * inner.to_step, to_stride, q + i * inner.from_step, from_stride);
      };
      for (Index i = 0; i < inner.last; i += kLanes) square(i);
      square(inner.last);
    }
  }
};
#endif

// Copies elements of kSize bytes between tiles that do not overlap.
template <int kSize>
void copy_tile(const Tile& given_to, const Tile& given_from) {
  const bool swapped = given_to.rows > 1 && given_to.row_stride == kSize;
  const Tile to = swapped ? given_to.transposed() : given_to;
  const Tile from = swapped ? given_from.transposed() : given_from;
  const bool into_rows = to.col_stride == kSize;
  if (into_rows && from.col_stride == kSize && to.cols > larger(1, 3 / kSize)) return copy_rows(to, from);
#ifdef ACTMATH_VECTOR_MOVES
  if constexpr (kSize > 1) {
    using Moves = VectorMoves<kSize>;
    if (into_rows && to.cols >= Moves::kLanes) {
      const bool transposes = from.row_stride == kSize && from.col_stride != 0 && to.rows >= Moves::kLanes;
      return transposes ? Moves::transpose(to, from) : Moves::gather(to, from);
    }
  }
#endif
  copy_cells<kSize>(to, from);
}

ACTMATH_END_DETAIL
