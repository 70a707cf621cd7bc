#pragma once

// Modules use this too, so it is all inline.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <opencv2/core/mat.hpp>
#include <string_view>

namespace palettize {

/// A kind of sample, in this machine's byte order.
struct NumberType {
  std::string_view
      name;   ///< NumPy's code: 'b'ool, 'u'nsigned, 'i'nteger or 'f'loat, then its bytes.
  int depth;  ///< OpenCV's, or -1 if cluster() does not take it.
  double (*read)(const std::uint8_t* bytes);
  void (*write)(double value, std::uint8_t* bytes);  ///< Rounded and clipped.

  [[nodiscard]] char kind() const { return name[0]; }
  [[nodiscard]] int size() const { return name[1] - '0'; }
};

template <class T>
constexpr NumberType number_type(std::string_view name, int depth) {
  using Raw = std::array<std::uint8_t, sizeof(T)>;
  return {name, depth,
          [](const std::uint8_t* bytes) {
            Raw raw{};
            std::copy_n(bytes, raw.size(), raw.begin());
            return static_cast<double>(std::bit_cast<T>(raw));
          },
          [](double value, std::uint8_t* bytes) {
            using Limits = std::numeric_limits<T>;
            // The greatest 64-bit integers round up to doubles that they cannot hold.
            const double greatest =
                std::floor(static_cast<double>(Limits::max()) * (sizeof(T) == 8 ? 1 - 0x1p-53 : 1));
            if (Limits::is_integer)
              value = std::isnan(value) ? 0
                                        : std::clamp(std::nearbyint(value),
                                                     static_cast<double>(Limits::min()), greatest);
            std::ranges::copy(std::bit_cast<Raw>(static_cast<T>(value)), bytes);
          }};
}

inline constexpr NumberType kHalf{"f2", -1,
                                  [](const std::uint8_t* bytes) {
                                    std::array raw{bytes[0], bytes[1]};
                                    cv::Mat value;
                                    cv::Mat(1, 1, CV_16FC1, raw.data()).convertTo(value, CV_64F);
                                    return value.at<double>(0);
                                  },
                                  [](double value, std::uint8_t* bytes) {
                                    cv::Mat half;
                                    cv::Mat(1, 1, CV_64FC1, &value).convertTo(half, CV_16F);
                                    std::copy_n(half.data, 2, bytes);
                                  }};

inline constexpr std::array kNumberTypes{
    number_type<std::uint8_t>("u1", CV_8U),  number_type<std::uint8_t>("b1", CV_8U),
    number_type<std::int8_t>("i1", CV_8S),   number_type<std::uint16_t>("u2", CV_16U),
    number_type<std::int16_t>("i2", CV_16S), number_type<std::uint32_t>("u4", -1),
    number_type<std::int32_t>("i4", CV_32S), number_type<std::uint64_t>("u8", -1),
    number_type<std::int64_t>("i8", -1),     kHalf,
    number_type<float>("f4", CV_32F),        number_type<double>("f8", CV_64F)};

/// Null if there is none.
inline const NumberType* number_type_named(std::string_view name) {
  const auto* found = std::ranges::find(kNumberTypes, name, &NumberType::name);
  return found == kNumberTypes.end() ? nullptr : found;
}

inline const NumberType& number_type_of(const cv::Mat& values) {
  return *std::ranges::find(kNumberTypes, values.depth(), &NumberType::depth);
}

/// An image of any type and any number of bands, which a cv::Mat's channels may not hold.
struct Samples {
  cv::Size size;
  int bands;
  const NumberType* type;
  cv::Mat bytes;  ///< Continuous CV_8UC1, with a row for each of the image's.
};

}  // namespace palettize
