#include "codec/png/forms.hpp"

#include <opencv2/core.hpp>
#include <unordered_map>

#include "image/colors.hpp"

namespace palettize {
namespace {

bool are_equal(const cv::Mat& a, const cv::Mat& b) { return cv::norm(a, b, cv::NORM_INF) == 0; }

// As bytes, if every sample is a multiple of `step`.
std::optional<cv::Mat> divided(const cv::Mat& samples, int step) {
  cv::Mat narrow;
  cv::Mat restored;
  samples.convertTo(narrow, CV_8U, 1.0 / step);
  narrow.convertTo(restored, samples.depth(), step);
  return are_equal(samples, restored) ? std::optional(narrow) : std::nullopt;
}

// OpenCV's operators would link its linear algebra, and BLAS with it.
cv::Mat mask(const cv::Mat& plane, cv::CmpTypes relation, int value) {
  cv::Mat result;
  cv::compare(plane, value, result, relation);
  return result;
}

cv::Mat merged(const std::vector<cv::Mat>& planes) {
  cv::Mat samples;
  cv::merge(planes, samples);
  return samples;
}

// The colour that the invisible pixels have and no others do, if all others are opaque.
std::optional<cv::Scalar> key_color(const cv::Mat& colors, const cv::Mat& alpha, int opaque) {
  const cv::Mat invisible = mask(alpha, cv::CMP_EQ, 0);
  if (!are_equal(invisible, mask(alpha, cv::CMP_NE, opaque))) return std::nullopt;
  cv::Scalar key = cv::mean(colors, invisible);
  for (double& sample : key.val) sample = std::round(sample);
  cv::Mat keyed;
  cv::inRange(colors, key, key, keyed);
  return are_equal(keyed, invisible) ? std::optional(key) : std::nullopt;
}

// Returns what the samples were divided by.
int narrow_greys(PngForm& form) {
  if (form.samples.type() != CV_8UC1) return 1;
  for (const int depth : {1, 2, 4}) {
    const int step = UINT8_MAX / ((1 << depth) - 1);
    if (const auto narrow = divided(form.samples, step)) {
      form.samples = *narrow;
      form.header.depth = depth;
      return step;
    }
  }
  return 1;
}

PngForm direct_form(const cv::Mat& samples, bool has_profile) {
  std::vector<cv::Mat> planes;
  cv::split(samples, planes);
  if (planes.size() >= 3 && !has_profile && are_equal(planes[0], planes[1]) &&
      are_equal(planes[0], planes[2]))
    planes.erase(planes.begin(), planes.begin() + 2);
  std::optional<cv::Scalar> key;
  if (planes.size() % 2 == 0) {
    const cv::Mat alpha = planes.back();
    const int opaque = samples.depth() == CV_8U ? UINT8_MAX : UINT16_MAX;
    planes.pop_back();
    if (cv::countNonZero(mask(alpha, cv::CMP_NE, opaque)) > 0) {
      key = key_color(merged(planes), alpha, opaque);
      if (!key) planes.push_back(alpha);
    }
  }
  PngForm form = plain_form(merged(planes));
  const int step = narrow_greys(form);
  if (key) {
    Bytes words;
    for (int c = 0; c < form.samples.channels(); ++c) {
      const auto sample = static_cast<unsigned>((*key)[c] / step);
      words.push_back(static_cast<std::uint8_t>(sample >> 8U));
      words.push_back(static_cast<std::uint8_t>(sample));
    }
    add_chunk(form.chunks, "tRNS", words);
  }
  return form;
}

Color color_at(const std::uint8_t* pixel, int channels) {
  const std::uint8_t alpha = channels % 2 == 0 ? pixel[channels - 1] : kOpaque;
  return channels <= 2 ? Color{pixel[0], pixel[0], pixel[0], alpha}
                       : Color{pixel[2], pixel[1], pixel[0], alpha};
}

std::optional<PngForm> indexed_form(const cv::Mat& samples) {
  std::vector<Color> table;
  std::unordered_map<std::uint32_t, std::size_t> places;
  cv::Mat labels(samples.size(), CV_8UC1);
  std::size_t label = 0;
  for (int y = 0; y < samples.rows; ++y) {
    for (int x = 0; x < samples.cols; ++x) {
      const Color color = color_at(samples.ptr(y, x), samples.channels());
      if (table.empty() || color != table[label]) {
        label = places.try_emplace(packed(color), table.size()).first->second;
        if (label == kByteLabels) return std::nullopt;
        if (label == table.size()) table.push_back(color);
      }
      *labels.ptr(y, x) = static_cast<std::uint8_t>(label);
    }
  }
  // Opaque entries come last, to keep tRNS short, and like ones lie together for the filters.
  std::ranges::stable_sort(table, {}, [](Color color) { return std::pair(color.a, luma(color)); });
  std::vector<std::int32_t> new_label(table.size());
  for (std::size_t i = 0; i < table.size(); ++i)
    new_label[places[packed(table[i])]] = static_cast<std::int32_t>(i);
  PngForm form{{samples.size(), index_depth(table.size()), PngColor::indexed},
               relabel(labels, new_label, table.size())};
  add_png_palette(form.chunks, table);
  return form;
}

}  // namespace

PngForm plain_form(const cv::Mat& samples) {
  constexpr std::array kByChannels{PngColor::grey, PngColor::grey_alpha, PngColor::rgb,
                                   PngColor::rgba};
  return {{samples.size(), samples.depth() == CV_8U ? 8 : 16, kByChannels[samples.channels() - 1]},
          samples};
}

std::vector<PngForm> lean_forms(const cv::Mat& samples, bool has_profile) {
  const cv::Mat narrow = samples.depth() == CV_8U
                             ? samples
                             : divided(samples, UINT16_MAX / UINT8_MAX).value_or(samples);
  std::vector<PngForm> forms{direct_form(narrow, has_profile)};
  if (narrow.depth() == CV_8U && (!has_profile || narrow.channels() >= 3)) {
    if (auto indexed = indexed_form(narrow)) forms.push_back(std::move(*indexed));
  }
  return forms;
}

}  // namespace palettize
