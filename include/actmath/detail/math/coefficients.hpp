// Written by docs/scripts/fit_coefficients.py. Lowest degree first; the identities stand where they are used.
#pragma once

#include "../config.hpp"

ACTMATH_BEGIN_DETAIL

template <class T>
struct Coefficients;

template <>
struct Coefficients<float> {
  // Relative error 2^-25.2
  static constexpr float kExp2[] = {0x1.62e432p-1f, 0x1.ec0c34p-3f, 0x1.c68e08p-5f};
  // Relative error 2^-26.1
  static constexpr float kExpm1[] = {0x1.fffffep-2f, 0x1.5554bp-3f, 0x1.55571ap-5f, 0x1.12279ep-7f, 0x1.6b6edep-10f};
  // Relative error 2^-25.6
  static constexpr float kNormalTail[] = {0x1.d25beep-1f, 0x1.1ead22p-1f, 0x1.432aa6p-3f, 0x1.3dd908p-6f};
  static constexpr float kNormalTailDivisor[] = {0x1p+0f, 0x1.d44faap-1f, 0x1.948aa6p-2f, 0x1.74bf6p-4f,
                                                 0x1.3de2d4p-7f};
  // Relative error 2^-37.2
  static constexpr float kAtanhTail[] = {0x1.555552p-2f, 0x1.99fa04p-3f};
  // Relative error 2^-32.3
  static constexpr float kExpOfTwice[] = {0x1p+1f, 0x1p+1f, 0x1.555cc2p+0f, 0x1.555a8p-1f};
  // The bits of 2^(j/8), less j/8 of a binade
  static constexpr float kSteps[] = {0x1p+0f,        0x1.f72b84p-1f, 0x1.f06fep-1f,  0x1.ebfdaep-1f,
                                     0x1.ea09e6p-1f, 0x1.eace54p-1f, 0x1.ee89fap-1f, 0x1.f5818ep-1f};
  // Exact values, in two parts
  static constexpr float kHalfLn2[] = {0x1.62ep-2f, 0x1.0bfbe8p-16f};
  static constexpr float kHalfLogHigh[] = {0x0p+0f,     0x1.fep-7f,  0x1.988p-6f, 0x1.df8p-6f,
                                           0x1.e28p-6f, 0x1.ac4p-6f, 0x1.45cp-6f, 0x1.6ap-7f};
  static constexpr float kHalfLogLow[] = {0x0p+0f,          0x1.88de62p-18f, -0x1.2cdd7ep-18f, -0x1.33e8fap-18f,
                                          -0x1.f123aap-19f, 0x1.dd07b2p-18f, -0x1.2e0cb6p-18f, 0x1.5492b8p-18f};
  static constexpr float kPow2High[] = {0x1p+0f,        0x1.172b84p+0f, 0x1.306fep+0f,  0x1.4bfdaep+0f,
                                        0x1.6a09e6p+0f, 0x1.8ace54p+0f, 0x1.ae89fap+0f, 0x1.d5818ep+0f};
  static constexpr float kPow2Low[] = {0x0p+0f,         -0x1.c15742p-27f, 0x1.4636e2p-25f,  -0x1.593abcp-25f,
                                       0x1.9fcef4p-26f, 0x1.15506ep-27f,  -0x1.a94b14p-26f, -0x1.822dbcp-27f};
};

template <>
struct Coefficients<double> {
  // Relative error 2^-58.2
  static constexpr double kExp2[] = {0x1.62e42fefa39efp-1, 0x1.ebfbdff82c79p-3,   0x1.c6b08d704b05p-5,
                                     0x1.3b2ab6ef6079fp-7, 0x1.5d87fe4923c82p-10, 0x1.430e62cea8d92p-13,
                                     0x1.ffdad61f8fef7p-17};
  // Relative error 2^-55.5
  static constexpr double kExpm1[] = {0x1.0000000000005p-1,  0x1.5555555555541p-3,  0x1.5555555552112p-5,
                                      0x1.1111111116ffap-7,  0x1.6c16c17f2e5acp-10, 0x1.a01a01802c8bcp-13,
                                      0x1.a019a6a05b25ep-16, 0x1.71de6e9ea76a5p-19, 0x1.28a29381f77bfp-22,
                                      0x1.ae94ab5bc2e88p-26};
  // Relative error 2^-58.6
  static constexpr double kNormalTail[] = {
      0x1.d25c218302f72p-1, 0x1.407a4dfd1efcdp+0, 0x1.b5b3649321bd4p-1,  0x1.7dc643d9f7bfcp-2,  0x1.d02d96a44f4a8p-4,
      0x1.96221dfe9d537p-6, 0x1.ff1e21218aab7p-9, 0x1.bf553b118e2a7p-12, 0x1.f1826e87d1f45p-16, 0x1.0f7e8cce3c159p-20};
  static constexpr double kNormalTailDivisor[] = {0x1p+0,
                                                  0x1.aca2d4a4173efp+0,
                                                  0x1.635fd950b86c8p+0,
                                                  0x1.7964248f57ad9p-1,
                                                  0x1.19b487f3619b8p-2,
                                                  0x1.339105655ba9cp-4,
                                                  0x1.f0dc9d2fa10e3p-7,
                                                  0x1.259dcd4ccd9bfp-9,
                                                  0x1.e7f8439b649f7p-13,
                                                  0x1.03635b7e291fcp-16,
                                                  0x1.0f7e8cce4265fp-21};
  // Relative error 2^-73.5
  static constexpr double kLogTail[] = {0x1.9999999999996p-2, 0x1.2492492492f4ep-2, 0x1.c71c71c5970fdp-3,
                                        0x1.745d182912806p-3, 0x1.3b1364dbc355p-3,  0x1.11206c73b7cb8p-3,
                                        0x1.de3ddb5ad7611p-4, 0x1.eac26db147206p-4};
  // The bits of 2^(j/8), less j/8 of a binade
  static constexpr double kSteps[] = {0x1p+0,
                                      0x1.f72b83c7d517bp-1,
                                      0x1.f06fe0a31b715p-1,
                                      0x1.ebfdad5362a27p-1,
                                      0x1.ea09e667f3bcdp-1,
                                      0x1.eace5422aa0dbp-1,
                                      0x1.ee89f995ad3adp-1,
                                      0x1.f5818dcfba487p-1};
};

ACTMATH_END_DETAIL
