// Every job gives the same bytes on 1, 2 and 8 threads. ThreadSanitizer runs this file too.

#include <gtest/gtest.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>

#include "base/text.hpp"
#include "support/images.hpp"

namespace palettize::testing {
namespace {

// An arena of its own has this many threads even on a machine with fewer cores.
Bytes run_on_threads(int thread_count, const std::function<Bytes()>& job) {
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, thread_count);
  return tbb::task_arena(thread_count).execute(job);
}

void expect_same_bytes(const std::function<Bytes()>& job) {
  const Bytes expected = run_on_threads(1, job);
  ASSERT_FALSE(expected.empty());
  for (const int thread_count : {2, 8})
    EXPECT_TRUE(run_on_threads(thread_count, job) == expected) << thread_count << " threads";
}

// From text such as ".webp quality=10".
Options parse_job(std::string_view job) {
  const std::vector<std::string_view> words = split(job, " ");
  const bool is_pair = words[0] == "pair";
  Options options = is_pair ? Options() : Options::for_quantize();
  if (!is_pair) options.format = format_for(words[0], false);
  for (const std::string_view word : std::span(words).subspan(1))
    set_option(options, word.substr(0, word.find('=')), word.substr(word.find('=') + 1));
  return options;
}

// Tall enough for several strips. The odd width leaves unused bits in a packed row's last byte.
constexpr int kWidth = 261;
constexpr int kHeight = 400;

class Stills : public ::testing::TestWithParam<const char*> {};

TEST_P(Stills, DoNotDependOnTheThreadCount) {
  const Options options = parse_job(GetParam());
  const cv::Mat pixels = photo(kWidth, kHeight);
  expect_same_bytes([&] { return convert(Image{pixels}, options).encoded.image; });
}

INSTANTIATE_TEST_SUITE_P(
    Threads, Stills,
    ::testing::Values(".png", ".gif", ".webp", ".bmp", ".bin palette=gray4", ".h colors=4", "pair",
                      ".png quality=10", ".gif quality=10", ".webp quality=10", "pair quality=10",
                      ".png max-bytes=4k", ".gif max-bytes=6k", ".webp max-bytes=3k",
                      ".png palette=bw max-bytes=9k", ".webp palette=bw quality=0",
                      ".png effort=max colors=8", ".png effort=max palette=gray4",
                      ".png dither=atkinson colors=4", ".png dither=blue-noise colors=16",
                      "pair method=meanshift", "pair smooth=4,16 min-region=20"));

class Clips : public ::testing::TestWithParam<const char*> {};

TEST_P(Clips, DoNotDependOnTheThreadCount) {
  constexpr int kFrameCount = 4;
  const Options options = parse_job(GetParam());
  const cv::Mat background = photo(kWidth, kHeight);
  const cv::Mat sprite = photo(60, kHeight, 2);
  expect_same_bytes([&] {
    int index = 0;
    const Clip clip([&]() -> std::optional<Frame> {
      if (++index > kFrameCount) return std::nullopt;
      const cv::Mat frame = background.clone();
      sprite.copyTo(frame.colRange(40 * index, 40 * index + sprite.cols));
      return Frame{frame};
    });
    return animate(clip, options).file();
  });
}

INSTANTIATE_TEST_SUITE_P(Threads, Clips,
                         ::testing::Values(".gif", ".png", ".webp", ".webp palette=bw",
                                           ".gif quality=40", ".webp max-bytes=20k"));

TEST(Threads, RepackingDoesNotDependOnTheThreadCount) {
  const Bytes file = encode_png(photo(4 * kWidth, kHeight));
  expect_same_bytes([&] { return repack(file, Options::for_quantize()); });
}

TEST(Threads, ClusteringDoesNotDependOnTheThreadCount) {
  const cv::Mat rows = noise(5, 40'000, 1);
  for (const Method method : {Method::kmeans, Method::meanshift}) {
    expect_same_bytes([&] {
      const Partition partition = cluster(rows, {.method = method, .clusters = 12});
      return Bytes(partition.labels.begin(), partition.labels.end());
    });
  }
}

}  // namespace
}  // namespace palettize::testing
