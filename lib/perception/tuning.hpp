#pragma once

namespace palettize {

/// The constants of the model of visible error that bench/tuner.py fits.
struct Tuning {
  // How texture masks errors: see Importance.
  float half_masking_variance;  ///< The variance of luma that halves exposure.
  float step_share;             ///< How much the steps between blocks count as texture.
  float edge_discount;          ///< How much less texture masks if it has one direction.
  float own_share;  ///< Of a block in its statistics; its four neighbours have the rest.

  // Choosing entries.
  float exposed_weight;    ///< What exposure adds to a pixel's weight of 1.
  float smooth_weight;     ///< What smoothness adds.
  float error_per_weight;  ///< The palette's error may reach this share of the rate weight.

  // How much errors weigh in the parse.
  float light_contrast;  ///< From the root of exposure at 0 to exposure itself at 1.
  float color_weight;    ///< Beside lightness.
  float grey_weight;     ///< What a grey pixel adds to that.

  // How the parse blurs errors together.
  float parse_blur;   ///< Outside gradients.
  float along_row;    ///< The share of a pixel's blur that comes from its left.
  float drift_decay;  ///< The share of the drift that lasts a row.
  float light_drift;  ///< The share of the drift that each pixel makes up for.
  float color_drift;

  // What the parse expects to pay, in bits.
  float literal_share_in_texture;  ///< Of a literal's own bits.
  float literal_share_if_exposed;  ///< Less, as later rows copy it more often.
  float run_bits;                  ///< A run shows more than its error says.
  float rate_memory;               ///< The share of an expected cost that lasts a row.
  float rate_margin;               ///< Added to each expected cost, in favour of longer copies.
  float floor_share;               ///< Of the nearest entry's error, which no step can avoid.
};

/// Only the tuner changes them, and not while other threads work.
Tuning& tuning();

/// Constants that were fitted one at a time to bench/'s measurements. The tuner leaves them alone.
namespace fitted {

// Entries that are spread evenly over colour space are used unevenly, so their labels pack well.
// A search trades bytes for error by itself, and is best served by closer entries.
inline constexpr double kEvennessWithFew = 0.3;
inline constexpr double kEvennessWithMany = 0.57;
inline constexpr double kEvennessInSearch = 0.15;

/// Dither mixes missing hues from other entries. Without it, a few entries lose them to lightness.
inline constexpr double kColorWeightWithFew = 8;
/// The eye follows quick changes of colour less well than those of light.
inline constexpr double kColorWeightInMotion = 0.5;

// On photographs, 100 - quality is about kLossAtOne * weight ^ kLossPower, and the bits per pixel
// about kBitsAtOne / weight ^ kStillSizePower.
inline constexpr double kLossAtOne = 14.5;
inline constexpr double kLossPower = 0.36;
inline constexpr double kBitsAtOne = 3.6;
inline constexpr double kStillSizePower = 0.33;
// On screenshots, where text stays legible at any weight, the size falls more slowly.
inline constexpr double kGraphicSizePower = 0.17;
inline constexpr double kGraphicFirstWeight = 5;
inline constexpr double kGraphicOverTypical = 2;
inline constexpr double kClipSizePower = 0.42;

/// The model of a graphic, fitted on bench/screenshots.py's tuning set.
namespace graphic {
inline constexpr float kHalfMaskingVariance = 30;
inline constexpr float kOwnShare =
    0.5F;  ///< Of a block in its variance; its neighbours have the rest.
// A pixel's weights are a floor plus a share of its exposure. A tint on grey shows most.
inline constexpr float kLightFloor = 0.01F;
inline constexpr float kHueFloor = 0.06F;
inline constexpr float kHueShare = 0.3F;
inline constexpr float kGreyHueFactor = 4;
inline constexpr float kTextCarry =
    0.3F;                              ///< Of the error on its left, that a pixel of text takes.
inline constexpr float kBlur = 0.25F;  ///< As in DitherSettings, outside gradients.
// The bits that a pixel of text is expected to cost: in a run, at an edge that the row above also
// has, and at a new one.
inline constexpr float kRunBits = 0.08F;
inline constexpr float kRepeatedEdgeBits = 2.5F;
inline constexpr float kNewEdgeBits = 5;
}  // namespace graphic

/// An animation's rate weight without a target. It scores a little above gifski's default.
inline constexpr double kClipWeight = 3.5;

/// How a search's first estimate, on a sample of rows and at normal effort, is to be corrected.
struct Extrapolation {
  int band_rows;
  int min_rows;
  double bias;               ///< What the whole picture's gap usually has over the sample's.
  double max_effort_factor;  ///< The highest effort meets the goal at this many times the weight.
};
/// The score looks at wide areas, and a sample's many edges flatter it.
inline constexpr Extrapolation kForQuality{64, 320, 0.06, 1.2};
inline constexpr Extrapolation kForSize{32, 128, 0.025, 0.74};
/// A band has to hold several lines of text, which copy from each other.
inline constexpr Extrapolation kForGraphics{64, 256, 0, 1};

}  // namespace fitted

/// The rate weight that gives a photograph about this quality.
double get_typical_weight(double quality);

}  // namespace palettize
