// A back end's entries in the table of kernels.

template <class T>
ACTMATH_HIDDEN const MatrixKernels<T>* matrix_kernels(Backend /*unused*/, T /*unused*/) {
  static constexpr MatrixKernels<T> kKernels{
      Simd<T>::kLanes,       Simd<T>::kSegmentLanes, &Interleaving<T>::in, &Interleaving<T>::out, &clear_padding<T>,
      &multiply<T, false>,   &multiply<T, true>,     &combine<T>,          &has_nan<T>,           &factor_panel<T>,
      &substitute<T, false>, &substitute<T, true>,   &invert_in_lanes<T>,  &TwoByTwo<T>::raise};
  return &kKernels;
}
