// Written by docs/scripts/fit_coefficients.py. Lowest degree first; the identities stand where they are used.
#pragma once

#include "../base/config.hpp"

ACTMATH_BEGIN_DETAIL

template <class T>
struct Coefficients;

template <>
struct ACTMATH_HIDDEN Coefficients<float> {
  // Error 2^-25.2
  static constexpr float kExp2[] = {0x1.62e432p-1f, 0x1.ec0c34p-3f, 0x1.c68e08p-5f};
  // Error 2^-25.2
  static constexpr float kGaussian[] = {-0x1p-1f, 0x1.00088p-3f, -0x1.55594p-6f};
  // Error 2^-26.1
  static constexpr float kExpm1[] = {0x1.fffffep-2f, 0x1.5554bp-3f, 0x1.55571ap-5f, 0x1.12279ep-7f, 0x1.6b6edep-10f};
  // Error 2^-24.3
  static constexpr float kNormalTail[] = {0x1.3d4522p+5f, 0x1.9ec562p+4f, 0x1.e85948p+2f};
  static constexpr float kNormalTailDivisor[] = {0x1.5c522ep+6f, 0x1.4c277ep+6f, 0x1.28c296p+5f, 0x1.1c3f42p+3f};
  // Error 2^-37.2
  static constexpr float kAtanhTail[] = {0x1.555552p-2f, 0x1.99fa04p-3f};
  // Error 2^-32.3
  static constexpr float kExpOfTwice[] = {0x1p+1f, 0x1p+1f, 0x1.555cc2p+0f, 0x1.555a8p-1f};
  // Error 2^-27.7
  static constexpr float kLog1p[] = {0x1.5555p-1f, 0x1.99d2ap-2f, 0x1.1eb36ep-2f, 0x1.1f06bap-2f};
  // Error 2^-27.8
  static constexpr float kSine[] = {-0x1.555544p-3f, 0x1.1106c2p-7f, -0x1.9919f4p-13f};
  // Error 2^-32.5
  static constexpr float kCosine[] = {-0x1p-1f, 0x1.555548p-5f, -0x1.6c0b12p-10f, 0x1.999f4ep-16f};
  // Error 2^-29.5
  static constexpr float kErf[] = {0x1.06eba8p-3f, -0x1.81274p-2f,   0x1.ce2d5p-4f,  -0x1.b7fe9p-6f,
                                   0x1.542e0ep-8f, -0x1.a50aeap-11f, 0x1.4c33aep-14f};
  // Error 2^-24.7
  static constexpr float kCoth[] = {0x1.5554d2p-2f, -0x1.6b916ap-6f, 0x1.02205p-9f};
  // Error 2^-18.2
  static constexpr float kFastTail[] = {0x1.39014cp-3f, 0x1.4ec136p-7f, -0x1.d2bf9ap-9f, -0x1.a4db1p-11f,
                                        0x1.a3211p-13f};
  // Error 2^-18.7
  static constexpr float kFastSlope[] = {0x1.ffff62p-1f,  -0x1.986f9p-1f, -0x1.4653cap-1f,
                                         -0x1.bb5826p-4f, 0x1.45e46cp-6f, -0x1.b9762ap-10f};
  // Error 2^-20.1
  static constexpr float kFastTanh[] = {0x1.b70e98p+12f, 0x1.b01c42p+9f, 0x1.ffdc7ap+3f, 0x1.c45362p-6f};
  static constexpr float kFastTanhDivisor[] = {0x1.b70f14p+12f, 0x1.90b872p+11f, 0x1.280faep+7f};
  // The bits of 2^(j/8), less j/8 of a binade
  static constexpr float kEighthPowers[] = {0x1p+0f,        0x1.f72b84p-1f, 0x1.f06fep-1f,  0x1.ebfdaep-1f,
                                            0x1.ea09e6p-1f, 0x1.eace54p-1f, 0x1.ee89fap-1f, 0x1.f5818ep-1f};
  // pi / 2, in three parts
  static constexpr float kHalfPi[] = {0x1.921fb6p+0f, -0x1.777a5cp-25f, -0x1.ee59dap-50f};
  // A monic cubic that is about 18 * 2^r, and kEighthPowers over its constant term
  static constexpr float kMonicExp2[] = {0x1.20300ep+4f, 0x1.8f8354p+3f, 0x1.14f53ap+2f};
  static constexpr float kScaledEighthPowers[] = {0x1.c6d08ep-5f, 0x1.cffa9ap-5f, 0x1.ce6f36p-5f, 0x1.c6e92cp-5f,
                                                  0x1.c19a4p-5f,  0x1.beb5c6p-5f, 0x1.be73b8p-5f, 0x1.c1112p-5f};
  // The distance between the nodes of tanh, and its values there
  static constexpr float kTanhStep[] = {0x1.3cebep+0f};
  static constexpr float kTanhAtNodes[] = {0x0p+0f,        0x1.b093b2p-1f, 0x1.f8cfa8p-1f, 0x1.ff6442p-1f,
                                           0x1.fff2e6p-1f, 0x1.fffee6p-1f, 0x1.ffffe8p-1f, 0x1.fffffep-1f};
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
struct ACTMATH_HIDDEN Coefficients<double> {
  // Error 2^-58.2
  static constexpr double kExp2[] = {0x1.62e42fefa39efp-1, 0x1.ebfbdff82c79p-3,   0x1.c6b08d704b05p-5,
                                     0x1.3b2ab6ef6079fp-7, 0x1.5d87fe4923c82p-10, 0x1.430e62cea8d92p-13,
                                     0x1.ffdad61f8fef7p-17};
  // Error 2^-55.5
  static constexpr double kExpm1[] = {0x1.0000000000005p-1,  0x1.5555555555541p-3,  0x1.5555555552112p-5,
                                      0x1.1111111116ffap-7,  0x1.6c16c17f2e5acp-10, 0x1.a01a01802c8bcp-13,
                                      0x1.a019a6a05b25ep-16, 0x1.71de6e9ea76a5p-19, 0x1.28a29381f77bfp-22,
                                      0x1.ae94ab5bc2e88p-26};
  // Error 2^-57.6
  static constexpr double kNormalTail[] = {0x1.83b1093ba0c7ap+19, 0x1.0e2794dd49b71p+20, 0x1.7578c467e05d9p+19,
                                           0x1.4997e8e2382cep+18, 0x1.9584a35f08e07p+16, 0x1.673bc6d531abbp+14,
                                           0x1.ca2235485291bp+11, 0x1.96d7d675f9467p+8,  0x1.cbfefea6eadfep+4};
  static constexpr double kNormalTailDivisor[] = {
      0x1.a9a2004a685a5p+20, 0x1.686f10f8a704p+21,  0x1.2dee51a3b5b8cp+21, 0x1.43e85d4213d73p+20, 0x1.e89bc9dc923dp+18,
      0x1.0da5ec4e3f6ccp+17, 0x1.b8b0daccc2381p+14, 0x1.07b97e3661e29p+12, 0x1.bc72466063ap+8,    0x1.e00c91c6d9f14p+4};
  // Error 2^-73.5
  static constexpr double kLogTail[] = {0x1.9999999999996p-2, 0x1.2492492492f4ep-2, 0x1.c71c71c5970fdp-3,
                                        0x1.745d182912806p-3, 0x1.3b1364dbc355p-3,  0x1.11206c73b7cb8p-3,
                                        0x1.de3ddb5ad7611p-4, 0x1.eac26db147206p-4};
  // Error 2^-59.4
  static constexpr double kLog1p[] = {
      0x1.5555555555534p-1, 0x1.99999999a09ebp-2, 0x1.2492492078f59p-2, 0x1.c71c742574d93p-3, 0x1.745cb2ce26ab1p-3,
      0x1.3b1df41e14e24p-3, 0x1.106689fd2967dp-3, 0x1.efeb4c3f4013p-4,  0x1.555fd2155563dp-4, 0x1.5cc2ba7eab4e7p-3};
  // Error 2^-57.6
  static constexpr double kSine[] = {-0x1.5555555555546p-3, 0x1.111111110f426p-7,   -0x1.a01a019b8856cp-13,
                                     0x1.71de35011e579p-19, -0x1.ae5e0974cb1aap-26, 0x1.5d781824ca84cp-33};
  // Error 2^-63.5
  static constexpr double kCosine[] = {-0x1p-1,
                                       0x1.5555555555548p-5,
                                       -0x1.6c16c16c14a0dp-10,
                                       0x1.a01a019bfffa2p-16,
                                       -0x1.27e4f78de9daep-22,
                                       0x1.1ee999ed54257p-29,
                                       -0x1.8f85209faef75p-37};
  // Error 2^-55.9
  static constexpr double kErf[] = {0x1.06eba8214db68p-3,   -0x1.812746b0379b4p-2,  0x1.ce2f21a040a6bp-4,
                                    -0x1.b82ce311f4ef4p-6,  0x1.565bccf8cb0e1p-8,   -0x1.c02db0379c5e6p-11,
                                    0x1.f9a2ba948510fp-14,  -0x1.f4ca51855381dp-17, 0x1.b98021797715dp-20,
                                    -0x1.5c09a880a7229p-23, 0x1.d72fb6812a151p-27,  -0x1.abf355a88eb8ep-31};
  // The bits of 2^(j/8), less j/8 of a binade
  static constexpr double kEighthPowers[] = {0x1p+0,
                                             0x1.f72b83c7d517bp-1,
                                             0x1.f06fe0a31b715p-1,
                                             0x1.ebfdad5362a27p-1,
                                             0x1.ea09e667f3bcdp-1,
                                             0x1.eace5422aa0dbp-1,
                                             0x1.ee89f995ad3adp-1,
                                             0x1.f5818dcfba487p-1};
  // pi / 2, in three parts
  static constexpr double kHalfPi[] = {0x1.921fb54442d18p+0, 0x1.1a62633145c07p-54, -0x1.f1976b7ed8fbcp-110};
  // The bits of 2 / pi, after 64 zeros
  static constexpr std::uint32_t kTwoOverPiBits[] = {
      0x00000000, 0x00000000, 0xa2f9836e, 0x4e441529, 0xfc2757d1, 0xf534ddc0, 0xdb629599, 0x3c439041,
      0xfe5163ab, 0xdebbc561, 0xb7246e3a, 0x424dd2e0, 0x06492eea, 0x09d1921c, 0xfe1deb1c, 0xb129a73e,
      0xe88235f5, 0x2ebb4484, 0xe99c7026, 0xb45f7e41, 0x3991d639, 0x835339f4, 0x9c845f8b, 0xbdf9283b,
      0x1ff897ff, 0xde05980f, 0xef2f118b, 0x5a0a6d1f, 0x6d367ecf, 0x27cb09b7, 0x4f463f66, 0x9e5fea2d,
      0x7527bac7, 0xebe5f17b, 0x3d0739f7, 0x8a5292ea, 0x6bfb5fb1, 0x1f8d5d08, 0x56033046};
};

ACTMATH_END_DETAIL
