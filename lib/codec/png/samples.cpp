#include <array>
#include <cstring>

#include "base/arithmetic.hpp"
#include "base/memory.hpp"
#include "base/parallel.hpp"
#include "codec/png/deflate.hpp"
#include "codec/png/png.hpp"
#include "kernels/kernels.hpp"

namespace palettize {
namespace {

// The pixels of one interlace pass.
struct Pass {
  int x;
  int y;
  int x_step;
  int y_step;

  [[nodiscard]] cv::Size size(cv::Size whole) const {
    const cv::Size part(divide_up(whole.width - x, x_step), divide_up(whole.height - y, y_step));
    return part.empty() ? cv::Size() : part;
  }
};

constexpr std::array<Pass, 1> kSinglePass{{{0, 0, 1, 1}}};
constexpr std::array<Pass, 7> kAdam7{{{0, 0, 8, 8},
                                      {4, 0, 8, 8},
                                      {0, 4, 4, 8},
                                      {2, 0, 4, 4},
                                      {0, 2, 2, 4},
                                      {1, 0, 2, 2},
                                      {0, 1, 1, 2}}};

// Less than this is decoded in about the time that it takes to start a thread.
constexpr std::size_t kLeastShared = 1 << 20;

// Whole pixels of a row, in bytes. Those to their left and above them are unfiltered already.
struct Stretch {
  std::uint8_t* row;
  const std::uint8_t* above;
  std::size_t begin;
  std::size_t end;
};

// With the step and the filter fixed, a pixel's channels stay in registers and overlap.
template <int kStep, PngFilter kFilter>
void unfilter_as(std::uint8_t* __restrict row, const std::uint8_t* __restrict above,
                 std::size_t begin, std::size_t end) {
  std::array<int, kStep> left{};
  std::array<int, kStep> corner{};
  if (begin > 0) {
    std::copy_n(row + begin - kStep, kStep, left.begin());
    std::copy_n(above + begin - kStep, kStep, corner.begin());
  }
  for (std::size_t x = begin; x < end; x += kStep) {
#pragma GCC unroll 8
    for (int c = 0; c < kStep; ++c) {
      const int up = above[x + c];
      left[c] = (row[x + c] + predict(kFilter, left[c], up, corner[c])) & 0xFF;
      corner[c] = up;
      row[x + c] = static_cast<std::uint8_t>(left[c]);
    }
  }
}

template <int kStep>
void unfilter(PngFilter filter, const Stretch& stretch) {
  auto [row, above, begin, end] = stretch;
  switch (filter) {
    case PngFilter::none:
      return;
    case PngFilter::sub:
      return unfilter_as<kStep, PngFilter::sub>(row, above, begin, end);
    case PngFilter::up:
      return unfilter_as<1, PngFilter::up>(row, above, begin, end);
    case PngFilter::average:
      return unfilter_as<kStep, PngFilter::average>(row, above, begin, end);
    case PngFilter::paeth:
      if (kStep == 3 || kStep == 4) begin = kernels().unfilter_paeth(row, above, begin, end, kStep);
      return unfilter_as<kStep, PngFilter::paeth>(row, above, begin, end);
  }
  fail_damaged("a row has an unknown filter");
}

// Unfilters rows in place, closing the gaps that their filter bytes leave. Each pixel waits for the
// one on its left, so threads take a column each, and each follows a band behind its neighbour.
void unfilter_rows(const PngHeader& header, cv::Size size, std::uint8_t* data) {
  constexpr std::array kBySteps{unfilter<1>, unfilter<2>, unfilter<3>, unfilter<4>,
                                unfilter<1>, unfilter<6>, unfilter<1>, unfilter<8>};
  constexpr std::size_t kNarrowest = 512;
  constexpr int kMostColumns = 4;
  if (size.empty()) return;
  const std::size_t row_bytes = header.row_bytes(size.width);
  const std::size_t step = header.filter_step();
  const int columns =
      row_bytes * size.height < kLeastShared || row_bytes < kMostColumns * kNarrowest
          ? 1
          : std::min(thread_limit(), kMostColumns);
  const auto edge = [&](int column) { return row_bytes / step * column / columns * step; };
  const Bytes zeros(row_bytes);
  std::vector<PngFilter> filters(size.height);
  const Bands bands(size.width, size.height);
  wavefront(bands.count(), columns, [&](std::size_t band, int column) {
    for (int y = bands.begin(band); y < bands.end(band); ++y) {
      std::uint8_t* row = data + y * row_bytes;
      if (column == 0) {
        filters[y] = static_cast<PngFilter>(row[y]);
        std::memmove(row, row + y + 1, row_bytes);
      }
      kBySteps[step - 1](filters[y], {row, y == 0 ? zeros.data() : row - row_bytes, edge(column),
                                      edge(column + 1)});
    }
  });
}

void place_rows(const PngHeader& header, const Pass& pass, const std::uint8_t* row,
                cv::Mat& samples) {
  const cv::Size size = pass.size(header.size);
  const int channels = header.channels();
  for (int y = 0; y < size.height; ++y, row += header.row_bytes(size.width)) {
    for (int x = 0; x < size.width; ++x) {
      std::uint8_t* out = samples.ptr(pass.y + y * pass.y_step, pass.x + x * pass.x_step);
      for (int c = 0; c < channels; ++c) {
        const std::size_t at = static_cast<std::size_t>(x) * channels + c;
        if (header.depth == 16) {
          reinterpret_cast<std::uint16_t*>(out)[c] =
              static_cast<std::uint16_t>(row[2 * at] << 8U | row[2 * at + 1]);
        } else {
          out[c] = packed_sample(row, at, header.depth);
        }
      }
    }
  }
}

}  // namespace

cv::Mat decode_png_samples(const PngHeader& header, std::span<const ByteView> data,
                           bool whole_file) {
  const auto fail = [&] {
    if (!whole_file) fail_cut_off();
    fail_damaged("its pixel data is invalid or incomplete");
  };
  const std::span<const Pass> passes =
      header.interlaced ? std::span<const Pass>(kAdam7) : kSinglePass;
  const auto stored_size = [&](const Pass& pass) {
    const cv::Size size = pass.size(header.size);
    return (header.row_bytes(size.width) + 1) * size.height;
  };
  std::size_t needed = 0;
  for (const Pass& pass : passes) needed += stored_size(pass);

  std::size_t stream_size = 0;
  for (const ByteView piece : data) stream_size += piece.size();
  constexpr std::size_t kDeflateBestRatio = 1032;
  if (needed / kDeflateBestRatio >= stream_size) fail();
  Bytes joined;
  if (data.size() > 1) {
    joined.reserve(stream_size);
    for (const ByteView piece : data) append(joined, piece);
  }

  // Viewers ignore surplus data. With room for a whole stored block, all that is needed is written.
  constexpr std::size_t kSurplusRoom = 1 << 16;
  const int type = CV_MAKETYPE(header.depth == 16 ? CV_16U : CV_8U, header.channels());
  const std::size_t buffer_row = static_cast<std::size_t>(header.size.width) * CV_ELEM_SIZE(type);
  cv::Mat buffer = allocate_image(static_cast<int>(divide_up(needed + kSurplusRoom, buffer_row)),
                                  header.size.width, type);
  std::optional<std::size_t> inflated;
  const auto inflate = [&] {
    inflated =
        zlib_decompress(data.size() > 1 ? joined : data[0], {buffer.data, needed + kSurplusRoom});
  };
  if (needed < kLeastShared) {
    inflate();
  } else {
    side_by_side(inflate, [&] { fault_in(buffer.data, needed); });
  }
  if (inflated.value_or(0) < needed) fail();

  if (!header.interlaced && header.depth == 8) {
    unfilter_rows(header, header.size, buffer.data);
    return buffer.rowRange(0, header.size.height);
  }
  cv::Mat samples(header.size, type);
  std::uint8_t* rows = buffer.data;
  for (const Pass& pass : passes) {
    unfilter_rows(header, pass.size(header.size), rows);
    place_rows(header, pass, rows, samples);
    rows += stored_size(pass);
  }
  return samples;
}

}  // namespace palettize
