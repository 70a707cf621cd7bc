#include <gtest/gtest.h>

#include <map>

#include "codec/png/deflate.hpp"
#include "codec/webp/container.hpp"
#include "codec/webp/costs.hpp"
#include "codec/webp/writer.hpp"
#include "kernels/kernels.hpp"
#include "support/images.hpp"

namespace palettize::testing {
namespace {

// Literals, runs, and copies of every length from the near places and from farther back.
cv::Mat repeating_labels(cv::Size size, int entries) {
  cv::RNG random(size.area());
  cv::Mat labels(size, CV_8UC1);
  for (int at = 0; at < size.area();) {
    const NearPlace near = kNearPlaces[random.uniform(0, kNearCodes)];
    const std::array distances{0, 1, near.up * size.width + near.left, random.uniform(0, 40000)};
    const int distance = distances[random.uniform(0, 4)];
    const int length = 1 + random.uniform(0, random.uniform(0, 30) == 0 ? 600 : 9);
    for (const int end = std::min(at + length, size.area()); at < end; ++at) {
      const int local = random.uniform(0, 8) + at % size.width / 16;
      labels.data[at] = distance > 0 && distance <= at ? labels.data[at - distance]
                                                       : static_cast<std::uint8_t>(local % entries);
    }
  }
  return labels;
}

std::vector<cv::Size> list_sizes() {
  return {{1, 1}, {1, 5000}, {9, 700}, {70, 3}, {301, 200}, {700, 500}, {16383, 3}};
}

}  // namespace

TEST(ParsedLabels, DeflateGivesThemBackInFewerBytesThanTheUsualLevel) {
  std::map<int, std::size_t> own;
  std::size_t usual = 0;
  for (const cv::Size size : list_sizes()) {
    const cv::Mat labels = repeating_labels(size, 256);
    const RowSource rows{size.height, static_cast<std::size_t>(size.width),
                         [&](int begin, int end, std::uint8_t* out) {
                           std::copy_n(labels.ptr(begin), (end - begin) * size.width, out);
                         }};
    for (const int level : {kParsedLevel, kSparseLevel}) {
      const Bytes stream = zlib_compress(rows, level);
      Bytes restored(labels.total());
      ASSERT_EQ(zlib_decompress(stream, restored), labels.total()) << size;
      EXPECT_TRUE(std::equal(restored.begin(), restored.end(), labels.data)) << size;
      own[level] += stream.size();
    }
    usual += zlib_compress(rows, 4).size();
  }
  for (const auto [level, size] : own) EXPECT_LT(size, usual) << level;
}

TEST(ParsedLabels, EveryTargetFindsTheLongestCopyAbove) {
  constexpr int kWidth = 40;
  const cv::Mat labels = repeating_labels({kWidth, 30}, 3);
  const std::uint8_t* first = labels.ptr(4);
  const auto count = static_cast<int>(labels.dataend - first);
  const auto length_from = [&](int at, int distance) {
    return std::min<std::ptrdiff_t>(
        std::mismatch(first + at, first + count, first + at - distance).first - (first + at), 255);
  };
  for (const Kernels& target : supported_kernels()) {
    std::vector<CopyAbove> found(count);
    target.copies_above(first, count, kWidth, kCopyAboveRows, found.data());
    for (int at = 0; at < count; ++at) {
      std::ptrdiff_t longest = 0;
      for (int up = 1; up <= kCopyAboveRows; ++up) {
        for (int left = 1 - kCopyAboveReach; left <= kCopyAboveReach; ++left)
          longest = std::max(longest, length_from(at, up * kWidth + left));
      }
      ASSERT_EQ(found[at].length, longest) << target.name;
      ASSERT_EQ(length_from(at, found[at].distance), longest) << target.name;
    }
  }
}

TEST(ParsedLabels, LibwebpReadsWhatOurWriterWrites) {
  for (const cv::Size size : list_sizes()) {
    for (const int entries : {1, 2, 3, 11, 17, 256}) {
      if (size.area() > 100000 && entries != 17) continue;
      const Palette palette(colors_of(noise(entries, 1, entries % 2 == 0 ? 4 : 3)));
      const cv::Mat labels = repeating_labels(size, entries);
      for (const auto kind : {Packing::Labels::parsed, Packing::Labels::usual}) {
        const Bytes stream = webp::write_labels(labels, palette.colors(), {.labels = kind});
        const Bytes file = write_webp_chunks(std::array{RiffChunk{"VP8L", stream}});
        EXPECT_TRUE(same_pixels(decode_image(file).pixels, reconstruct(palette, labels)))
            << size << entries;
      }
    }
  }
}

TEST(ParsedLabels, GiflibReadsWhatOurWriterWrites) {
  for (const cv::Size size : list_sizes()) {
    for (const int entries : {1, 2, 3, 5, 17, 128, 129, 256}) {
      const IndexedImage image(Palette(colors_of(noise(entries, 1, 3))),
                               repeating_labels(size, entries));
      EXPECT_TRUE(same_pixels(decode_image(encode(image, {.format = Format::gif}).image).pixels,
                              reconstruct(image)))
          << size << entries;
    }
  }
}

// Ever more codes come before the first strip's end, which passes where they widen.
TEST(ParsedLabels, AGifsStripsMayEndAtAnyCode) {
  for (const int entries : {2, 256}) {
    const Palette palette(colors_of(noise(entries, 1, 3)));
    cv::Mat labels(129, 256, CV_8UC1, cv::Scalar(0));
    cv::RNG random(1);
    for (int varied = 0; varied < 300; ++varied) {
      labels.data[varied] = static_cast<std::uint8_t>(random.uniform(0, entries));
      const cv::Mat read =
          decode_image(encode({palette, labels}, {.format = Format::gif}).image).pixels;
      ASSERT_EQ(cv::norm(read, reconstruct(palette, labels), cv::NORM_INF), 0) << varied;
    }
  }
}

}  // namespace palettize::testing
