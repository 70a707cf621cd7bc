#include <gtest/gtest.h>

#include "codec/format.hpp"
#include "codec/palette/text.hpp"
#include "codec/png/deflate.hpp"
#include "codec/png/forms.hpp"
#include "support/images.hpp"

namespace palettize::testing {
namespace {

std::string hex_list(std::string_view text) {
  std::string list;
  const Swatches found = parse_palette_text(text);
  for (const Color color : found.colors) list += to_hex(color);
  return list;
}

std::string error_from(std::string_view text) {
  try {
    return hex_list(text);
  } catch (const Error& error) {
    return error.what();
  }
}

void expect_round_trip(const cv::Mat& data, int level) {
  const auto fill = [&](int begin, int end, std::uint8_t* out) {
    std::copy_n(data.ptr(begin), (end - begin) * data.step[0], out);
  };
  Bytes back(data.rows * data.step[0]);
  ASSERT_EQ(zlib_decompress(zlib_compress({data.rows, data.step[0], fill}, level), back),
            back.size());
  EXPECT_TRUE(std::ranges::equal(back, ByteView(data.data, back.size())));
}

}  // namespace

TEST(Deflate, PiecesPackedInParallelJoinIntoOneStream) {
  // Noise ends in a stored block and a photograph in a coded one, at every bit position.
  for (int extra = 0; extra < 12; ++extra) {
    expect_round_trip(extra % 4 == 0 ? noise(400, 280 + extra, 3) : photo(400, 280 + extra),
                      1 + extra % 6);
  }
}

TEST(Deflate, TheSmallestLevelTakesAnyData) {
  for (const cv::Size size : {cv::Size(1, 1), {2, 1}, {86, 1}, {300, 7}, {130, 101}}) {
    expect_round_trip(noise(size.width, size.height, 3), kSmallestLevel);
    expect_round_trip(photo(size.width, size.height), kSmallestLevel);
    expect_round_trip(cv::Mat(size, CV_8UC3, cv::Scalar::all(0)), kSmallestLevel);
  }
  // Over two stretches, with copies from the window's far end.
  expect_round_trip(cv::repeat(noise(10922, 1, 3), 65, 1), kSmallestLevel);
}

TEST(Deflate, TheSmallestLevelBeatsLibdeflatesBest) {
  const cv::Mat samples = photo(200, 150);
  const Bytes data = filtered_rows(plain_form(samples), PngFilter::paeth, 0, samples.rows);
  const RowSource rows{1, data.size(),
                       [&](int, int, std::uint8_t* out) { std::ranges::copy(data, out); }};
  EXPECT_LT(zlib_compress(rows, kSmallestLevel).size(), zlib_compress(rows, 12).size());
}

TEST(Deflate, TheFastestLevelTakesAnyDataInOnePieceOrSeveral) {
  for (const cv::Size size : {cv::Size(1, 1), {300, 7}, {1000, 751}, {800000, 1}}) {
    expect_round_trip(noise(size.width, size.height, 3), kFastestLevel);
    expect_round_trip(cv::repeat(photo(size.width, 1), size.height, 1), kFastestLevel);
    expect_round_trip(cv::Mat(size, CV_8UC3, cv::Scalar::all(0)), kFastestLevel);
  }
}

TEST(Formats, EachIndexedFileReadsBackExactly) {
  for (const IndexedFormat* format : indexed_formats()) {
    if (format->info.is_pair || format_of_extension(format->info.extension) == nullptr) continue;
    for (const cv::Mat& image : {photo(37, 21), soft_icon(33)}) {
      for (const int colors : {1, 2, 4, 5, 16, 17, 256}) {
        const Result result = convert(
            {image}, {.format = format_for(format->info.extension, false), .colors = colors});
        EXPECT_TRUE(
            same_pixels(decode_image(result.encoded.image).pixels, reconstruct(result.image)))
            << format->info.name << colors;
        EXPECT_EQ(probe(result.encoded.image).size, image.size());
        EXPECT_EQ(result.notes.empty(),
                  format->alpha == AlphaSupport::soft || image.channels() == 3);
      }
    }
  }
}

TEST(Formats, APngHasTheSmallestDepthThatFits) {
  constexpr std::size_t kDepthAt = 24;
  for (const auto& [colors, depth] : {std::pair{2, 1}, {3, 2}, {4, 2}, {5, 4}, {16, 4}, {17, 8}}) {
    EXPECT_EQ(
        convert({photo(30, 30)}, {.format = Format::png, .colors = colors}).encoded.image[kDepthAt],
        depth);
  }
}

TEST(PaletteText, IsReadAsPeopleSaveIt) {
  for (const char* text :
       {"ff0000\n00ff7f", "\xEF\xBB\xBF#FF0000\r\n\r\n#00FF7F\r\n", "ff0000\r00ff7f\r",
        "# mine\n#Title\n; note\n// note\n  ff0000 ; red\n00ff7f # spring green\n",
        "#f00 red\n0x00ff7f\tdeep sea\n", "\"#ff0000\", \"#00ff7f\",\n", "ff0000;00ff7f",
        "#ff0000 SKU 100234\n#00ff7f facade", "ff0000; was 00ff00\n00ff7f decade",
        "255 0 0\nrgb(0, 255, 127)\n", "2.55e+02 0.0e+00 0\n0.2,255.0,126.6",
        ";paint.net Palette File\nFFFF0000\nFF00FF7F\n",
        "GIMP Palette\nName: two\nColumns: 2\n#Colors: 2\n255   0   0\t100 red\n  0 255 127\n",
        R"(["#ff0000", [0, 255, 127]])", R"({"colors": [{"hex": "f00"}, "00ff7f"]})"}) {
    EXPECT_EQ(error_from(text), "#ff0000#00ff7f") << text;
  }
}

TEST(PaletteText, ABadLineIsNamed) {
  for (const char* line : {"#ff00zz", "#ffffgg", "12345", "1122", "300 0 0", "red", "#add more",
                           "#N/A,0,0", "#REF!", "#2024 palette", "rgb(9, 9, 9, 0.5)",
                           "#ff0000 100234", "#ff0000 was #00ff00", "ff0000 #00ff0"}) {
    EXPECT_TRUE(error_from(std::string("000000\n\n") + line).starts_with("line 3: ")) << line;
  }
  EXPECT_NE(error_from("1.0 0.5 0.0").find("scale them"), std::string::npos);
  EXPECT_TRUE(error_from("GIMP Palette\n1 2\n").starts_with("line 2: "));
  EXPECT_NE(error_from("[\n\"#000\",\n}").find("line 3"), std::string::npos);
  EXPECT_NE(error_from(std::string_view("ASEF\0\1", 6)).find("binary"), std::string::npos);
  EXPECT_NE(error_from("\xFF\xFE#").find("UTF-16"), std::string::npos);
}

}  // namespace palettize::testing
