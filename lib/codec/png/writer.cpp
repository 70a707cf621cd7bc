#include <array>
#include <cstring>

#include "base/parallel.hpp"
#include "codec/lz/sparse_parser.hpp"
#include "codec/packed_rows.hpp"
#include "codec/png/annotations.hpp"
#include "codec/png/deflate.hpp"
#include "codec/png/png.hpp"
#include "image/colors.hpp"
#include "kernels/kernels.hpp"

namespace palettize {
namespace {

Bytes words(std::span<const std::uint32_t> values) {
  Bytes bytes;
  for (const std::uint32_t value : values) append_big_endian(bytes, value);
  return bytes;
}

// What the rows are made from.
struct Source {
  const cv::Mat& samples;
  std::span<const Color> palette;
  PngHeader header;
  bool blue_first = true;
  std::span<const PngFilter> filters = {};  // For each row. If empty, a sample decides.
};

void pack_row(const Source& source, int y, std::uint8_t* out) {
  const cv::Mat& samples = source.samples;
  const int channels = source.header.channels();
  if (channels > 1 && source.blue_first) {
    if (samples.channels() == 1) {
      paint_row(samples, y, source.palette, channels, out);
    } else {
      std::memcpy(out, samples.ptr(y), samples.cols * samples.elemSize());
    }
    return kernels().swap_red_blue(out, channels, samples.cols);
  }
  const std::uint8_t* in = samples.ptr(y);
  if (source.header.depth <= 8)
    return pack_samples(in, samples.cols * samples.channels(), source.header.depth, out);
  for (const std::uint16_t word : std::span(samples.ptr<std::uint16_t>(y),
                                            static_cast<std::size_t>(samples.cols) * channels)) {
    *out++ = static_cast<std::uint8_t>(word >> 8U);
    *out++ = static_cast<std::uint8_t>(word);
  }
}

// Both rows start with `step` zeros.
template <PngFilter kFilter>
void subtract_predictions(const std::uint8_t* row, const std::uint8_t* above, std::size_t step,
                          std::size_t size, std::uint8_t* __restrict out) {
  for (std::size_t i = 0; i < size; ++i) {
    out[i] = static_cast<std::uint8_t>(row[i + step] -
                                       predict(kFilter, row[i], above[i + step], above[i]));
  }
}

// Rows as deflate will get them, each after its filter byte. `filters` has one for each row of the
// image, or one for all.
void filter_rows(const Source& source, std::span<const PngFilter> filters, int begin, int end,
                 std::uint8_t* __restrict out) {
  const PngHeader& header = source.header;
  const std::size_t size = header.row_bytes(header.size.width);
  const std::size_t step = header.filter_step();
  Bytes row(step + size);
  Bytes above(step + size);
  if (begin > 0) pack_row(source, begin - 1, &above[step]);
  for (int y = begin; y < end; ++y, out += size) {
    const PngFilter filter = filters[y % filters.size()];
    *out++ = static_cast<std::uint8_t>(filter);
    if (filter == PngFilter::none && filters.size() == 1) {
      pack_row(source, y, out);
      continue;
    }
    pack_row(source, y, &row[step]);
    constexpr std::array kSubtract{
        subtract_predictions<PngFilter::none>, subtract_predictions<PngFilter::sub>,
        subtract_predictions<PngFilter::up>, subtract_predictions<PngFilter::average>,
        subtract_predictions<PngFilter::paeth>};
    kSubtract[static_cast<std::size_t>(filter)](row.data(), above.data(), step, size, out);
    row.swap(above);
  }
}

// Labels seldom gain from a filter, but those of a grey image or a gradient do. A sample decides.
PngFilter choose_filter(const Source& source, int level) {
  const PngHeader& header = source.header;
  constexpr int kPlaces = 4;
  constexpr int kLeastRows = 4;
  constexpr int kThoroughLevel = 9;
  const int rows = level >= kThoroughLevel
                       ? header.size.height / (2 * kPlaces)
                       : std::max(header.size.height / (32 * kPlaces), kLeastRows);
  constexpr std::size_t kLeastWorthTrying = 1 << 15;
  if (level == kFastestLevel || source.samples.total() < kLeastWorthTrying ||
      header.size.height < 2 * kPlaces * kLeastRows)
    return PngFilter::none;

  constexpr std::array kTriedFilters{PngFilter::none, PngFilter::paeth, PngFilter::sub,
                                     PngFilter::up};
  const std::size_t place_size = (header.row_bytes(header.size.width) + 1) * rows;
  std::vector<std::size_t> sizes(level >= kThoroughLevel ? kTriedFilters.size() : 2);
  parallel_for(sizes.size(), [&](std::size_t i) {
    Bytes sample(place_size * kPlaces);
    for (int place = 0; place < kPlaces; ++place) {
      const int top = header.size.height / (2 * kPlaces) * (2 * place + 1) - rows / 2;
      filter_rows(source, {&kTriedFilters[i], 1}, top, top + rows, &sample[place * place_size]);
    }
    sizes[i] = DeflateMeter(1).size_of(sample);
  });
  // A thorough search for matches gains more on unfiltered rows than this quick one shows.
  sizes[0] -= sizes[0] / 4;
  return kTriedFilters[std::ranges::min_element(sizes) - sizes.begin()];
}

// A small job is mostly start-up, and hardly notices one level more.
int choose_level(const cv::Mat& labels, int level) {
  constexpr std::size_t kSmallArea = 1 << 20;
  if (level != kLabelsDeflateLevel && level != kParsedLevel) return level;
  if (lz::is_mostly_runs(labels)) return kSparseLevel;
  return level == kLabelsDeflateLevel && labels.total() < kSmallArea ? level + 1 : level;
}

Bytes compress_rows(const Source& source, int level) {
  const PngHeader& header = source.header;
  if (header.color == PngColor::indexed) level = choose_level(source.samples, level);
  const auto compress = [&](std::span<const PngFilter> filters) {
    const auto fill = [&](int begin, int end, std::uint8_t* out) {
      filter_rows(source, filters, begin, end, out);
    };
    return zlib_compress({header.size.height, header.row_bytes(header.size.width) + 1, fill},
                         level);
  };
  if (!source.filters.empty()) return compress(source.filters);
  const PngFilter filter = choose_filter(source, level);
  Bytes stream = compress(std::array{filter});
  if (filter == PngFilter::none || level != kSparseLevel) return stream;
  // The sample may have missed all of a graphic's text, whose repeats a filter spoils.
  Bytes unfiltered = compress(std::array{PngFilter::none});
  return std::move(unfiltered.size() < stream.size() ? unfiltered : stream);
}

// `chunks` go between the header and the pixels.
Bytes assemble(const Source& source, ByteView chunks, int level) {
  const PngHeader& header = source.header;
  const Bytes stream = compress_rows(source, level);
  constexpr std::size_t kRoomForFraming = 2048;
  Bytes file = start_png(header);
  file.reserve(stream.size() + chunks.size() + kRoomForFraming);
  append(file, chunks);
  // Some readers refuse chunks of over 8 MB.
  constexpr std::size_t kMaxChunk = 4 << 20;
  for (std::size_t at = 0; at < stream.size(); at += kMaxChunk) {
    add_chunk(file, "IDAT", ByteView(stream).subspan(at, std::min(kMaxChunk, stream.size() - at)));
  }
  add_chunk(file, "IEND", {});
  return file;
}

}  // namespace

Bytes start_png(const PngHeader& header) {
  Bytes file(kPngSignature.begin(), kPngSignature.end());
  Bytes fields = words(std::array{static_cast<std::uint32_t>(header.size.width),
                                  static_cast<std::uint32_t>(header.size.height)});
  fields.insert(fields.end(), {static_cast<std::uint8_t>(header.depth),
                               static_cast<std::uint8_t>(header.color), 0, 0, 0});
  add_chunk(file, "IHDR", fields);
  return file;
}

void add_png_metadata(Bytes& file, const Metadata& metadata) {
  if (const Bytes& icc = metadata.icc_profile; !icc.empty()) {
    Bytes data{'I', 'C', 'C', 0, 0};  // Its name, and deflate.
    const auto fill = [&](int, int, std::uint8_t* out) { std::ranges::copy(icc, out); };
    append(data, zlib_compress({1, icc.size(), fill}, kUsualDeflateLevel));
    add_chunk(file, "iCCP", data);
  }
  if (metadata.gamma) add_chunk(file, "gAMA", words(std::array{*metadata.gamma}));
  if (metadata.chromaticities) add_chunk(file, "cHRM", words(*metadata.chromaticities));
  if (metadata.pixels_per_metre) {
    Bytes density = words(*metadata.pixels_per_metre);
    density.push_back(1);  // The unit is the metre.
    add_chunk(file, "pHYs", density);
  }
}

void add_png_palette(Bytes& file, std::span<const Color> palette) {
  Bytes rgb;
  Bytes alpha;
  for (const Color color : palette) {
    rgb.insert(rgb.end(), {color.r, color.g, color.b});
    alpha.push_back(color.a);
  }
  while (!alpha.empty() && alpha.back() == kOpaque) alpha.pop_back();
  add_chunk(file, "PLTE", rgb);
  if (!alpha.empty()) add_chunk(file, "tRNS", alpha);
}

Bytes filtered_rows(const PngForm& form, PngFilter filter, int begin, int end) {
  Bytes rows((form.header.row_bytes(form.header.size.width) + 1) * (end - begin));
  filter_rows({form.samples, {}, form.header, false}, {&filter, 1}, begin, end, rows.data());
  return rows;
}

Bytes write_png_form(const PngForm& form, int level, std::span<const PngFilter> filters) {
  return assemble({form.samples, {}, form.header, false, filters}, form.chunks, level);
}

Bytes write_png(const cv::Mat& samples, const PngContent& content, int level) {
  const bool indexed = content.color == PngColor::indexed;
  PngHeader header{.size = samples.size(), .color = content.color};
  if (indexed) header.depth = std::max(index_depth(content.palette.size()), content.min_depth);
  if (content.color == PngColor::grey && samples.depth() == CV_16U) header.depth = 16;
  Bytes chunks;
  add_png_metadata(chunks, content.metadata);
  if (indexed) write_png_annotations(chunks, content.metadata.annotations);
  if (indexed) add_png_palette(chunks, content.palette);
  if (!content.text.empty()) add_chunk(chunks, "tEXt", as_bytes(content.text));
  Bytes file = assemble({samples, content.palette, header}, chunks, level);
  if (!content.may_widen_labels || header.depth == 8 || !lz::is_mostly_runs(samples)) return file;
  // Packed labels repeat only where a glyph has the same alignment within a byte.
  header.depth = 8;
  Bytes widened = assemble({samples, content.palette, header}, chunks, level);
  return std::move(widened.size() < file.size() ? widened : file);
}

}  // namespace palettize
