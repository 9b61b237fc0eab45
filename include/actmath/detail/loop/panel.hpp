// Panels: the bundles of rows that an op along an axis works on, and the sweeps that run over them.
//
// The order of a row's sums follows from its length alone. A short row is one chain of additions. A longer one is cut
// into segments, and a segment is dealt out to kRowLanes chains, whose totals are added by halves.
#pragma once

#include "tile.hpp"

ACTMATH_BEGIN_DETAIL

template <class T>
inline constexpr int kRowLanes = 64 / sizeof(T);

// Rows below this length are short. Vectors always lie across them.
inline constexpr Index kShortRow = 32;

// The most elements of a segment, and those of a buffer.
template <class T>
inline constexpr Index kSegment = 16384 / sizeof(T);

inline constexpr Index kMaxPanelRows = 128;
inline constexpr int kRowTotals = 3;

// What the sweeps have found out about each row of a panel. A total of doubles has a low part.
template <class T>
struct RowFindings {
  alignas(64) T top[kMaxPanelRows];
  alignas(64) double high[kRowTotals][kMaxPanelRows];
  alignas(64) double low[kRowTotals][kMaxPanelRows];
};

// One operand of a sweep. Along rows, the elements of a row are neighbours and `stride` leads to the next row. Across
// rows it is the other way round, and the rows are padded to a multiple of kRowLanes.
template <class T>
struct Lines {
  T* data;
  Index stride;
};

// One segment of each row of a panel.
template <class T>
struct Segments {
  bool across;
  bool first;   // the findings start anew
  bool counts;  // the sweep's sums join the findings
  T scale;
  Index rows, length;
  Lines<T> a, b, out;
};

template <class T>
using Sweep = void (*)(const Segments<T>*, RowFindings<T>*);

ACTMATH_END_DETAIL
