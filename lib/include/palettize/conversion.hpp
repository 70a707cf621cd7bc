#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "palettize/animation.hpp"
#include "palettize/quantize.hpp"

#pragma GCC visibility push(default)
namespace palettize {

/// What a conversion must preserve of its input.
enum class Preserve {
  /// What it shows. The output is in `Options::format`, and may be larger.
  picture,
  /// Also its size: a file in the output's format does not grow, and an indexed PNG is not
  /// quantized again unless it breaks a limit.
  size,
  /// The same for a file in any format, which is kept in that format unless it shrinks. A kept file
  /// loses its location unless `Options::metadata` keeps it, or else is an Error.
  size_in_any_format,
  /// All but some colour precision, so that the output can replace the only copy. It is a PNG or an
  /// animation, and keeps its format. Converting the output again keeps it.
  everything,
};

struct ConversionRequest {
  Options options = Options::for_quantize();
  Preserve preserve = Preserve::picture;
  bool keeps_animation_format = false;  ///< An animation ignores `Options::format`.
  bool needs_labels = false;            ///< A still's `Conversion::result` is never empty.
  bool needs_reference = false;         ///< Fill `Conversion::reference`.
  /// If not empty, `options.palette` is being built for a set of files, or was. In place, each file
  /// that takes it is marked with these bytes, so that a later run can find the palette again.
  Bytes shared_mark = {};
  /// Gives the input again. Without it, a copy is held wherever the input may be kept.
  std::function<Bytes()> reload = {};
};

enum class Action {
  kept,       ///< The input, less any metadata that is to go.
  repacked,   ///< The same pixels, stored anew.
  converted,  ///< Other pixels, or another format.
};

inline std::string_view get_name(Action action) {
  return std::array{"kept", "repacked", "converted"}.at(static_cast<std::size_t>(action));
}

/// The figures describe `encoded`, against the input after the options for size, time and alpha.
struct Conversion {
  Action action = Action::converted;
  std::string reason;  ///< Why it was not converted, such as "it has 16 bits per sample".
  Encoded encoded;     ///< The bytes to write.

  cv::Size size;           ///< Empty for a file that was kept without being decoded.
  std::size_t colors = 0;  ///< 0 where they were not counted.
  double mse = 0;          ///< With that of `losses`.
  std::optional<double> quality;
  bool is_exact = true;  ///< It holds all that the input's pixels did.
  Losses losses;
  std::vector<std::string> notes;

  std::optional<Result> result;        ///< Of a still, without its `encoded`.
  std::optional<Animation> animation;  ///< Of an animation.
  Image reference;  ///< What a still is measured against. Its metadata is always there.
};

/// A file's bytes in, and the bytes to write out, for a still or an animation. It decides whether
/// the input, or a repack of it, will do.
Conversion convert_file(Bytes file, const ConversionRequest& request = {});

/// The same for pixels in memory, where there is no file to keep.
Conversion convert_image(Image image, const ConversionRequest& request = {});

/// A copy of any file without its GPS data, or nothing if it has none. It knows pictures, videos
/// and camera raw files, damaged ones too. Throws Error with the code `location` if such data may
/// be there and cannot be removed.
std::optional<Bytes> remove_location(ByteView file);

}  // namespace palettize
#pragma GCC visibility pop
