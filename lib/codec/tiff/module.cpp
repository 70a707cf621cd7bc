#include <tiffio.h>

#include <algorithm>
#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <memory>
#include <opencv2/core.hpp>

#include "codec/module.hpp"
#include "palettize/data.hpp"

namespace palettize {
namespace {

// A TIFF in memory, whose messages are kept instead of printed.
class File {
 public:
  explicit File(ByteView data) : data_(data) {
    const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(
        TIFFOpenOptionsAlloc(), TIFFOpenOptionsFree);
    TIFFOpenOptionsSetErrorHandlerExtR(options.get(), on_error, this);
    TIFFOpenOptionsSetWarningHandlerExtR(options.get(), on_warning, this);
    tiff_.reset(TIFFClientOpenExt(
        "TIFF", "rm", this, on_read, [](thandle_t, void*, tmsize_t) -> tmsize_t { return -1; },
        on_seek, [](thandle_t) { return 0; },
        [](thandle_t self) -> toff_t { return of(self).data_.size(); }, nullptr, nullptr,
        options.get()));
    if (!tiff_) fail();
  }

  [[nodiscard]] TIFF* get() const { return tiff_.get(); }

  template <class T>
  [[nodiscard]] T field(ttag_t tag, T otherwise = 0) const {
    T value = otherwise;
    TIFFGetFieldDefaulted(get(), tag, &value);
    return value;
  }

  // libtiff calls samples that the file does not account for "unspecified", with a warning.
  [[nodiscard]] bool invented_extras() const { return invented_extras_; }

  // Errors so far were about tags, which viewers do without.
  void forget_errors() {
    error_.clear();
    passed_end_ = false;
  }
  void check(bool succeeded) const {
    if (!succeeded || !error_.empty()) fail();
  }
  [[noreturn]] void fail() const {
    if (passed_end_) fail_cut_off();
    throw Error("the TIFF is damaged, cut off or unsupported: " + error_, ErrorCode::damaged);
  }

 private:
  static File& of(void* self) { return *static_cast<File*>(self); }

  static tmsize_t on_read(thandle_t self, void* out, tmsize_t wanted) {
    File& file = of(self);
    const ByteView rest =
        file.data_.subspan(std::min<std::uint64_t>(file.position_, file.data_.size()));
    const std::size_t count = std::min<std::size_t>(wanted, rest.size());
    std::memcpy(out, rest.data(), count);
    file.position_ += count;
    file.passed_end_ = file.passed_end_ || count < static_cast<std::size_t>(wanted);
    return static_cast<tmsize_t>(count);
  }

  static toff_t on_seek(thandle_t self, toff_t offset, int origin) {
    File& file = of(self);
    file.position_ = offset + (origin == SEEK_CUR   ? file.position_
                               : origin == SEEK_END ? file.data_.size()
                                                    : 0);
    return file.position_;
  }

  [[gnu::format(printf, 4, 0)]] static int on_error(TIFF* /*tiff*/, void* self,
                                                    const char* /*where*/, const char* format,
                                                    va_list arguments) {
    std::array<char, 256> text{};
    std::vsnprintf(text.data(), text.size(), format, arguments);
    if (of(self).error_.empty()) of(self).error_ = text.data();
    return 1;
  }

  // The JPEG and fax decoders only warn of damage, and carry on with made-up pixels.
  [[gnu::format(printf, 4, 0)]] static int on_warning(TIFF* tiff, void* self, const char* where,
                                                      const char* format, va_list arguments) {
    const std::string_view source = where == nullptr ? "" : where;
    if (std::string_view(format).starts_with("Sum of Photometric"))
      of(self).invented_extras_ = true;
    return source == "JPEGLib" || source.starts_with("Fax")
               ? on_error(tiff, self, where, format, arguments)
               : 1;
  }

  ByteView data_;
  std::uint64_t position_ = 0;
  bool passed_end_ = false;
  bool invented_extras_ = false;
  std::string error_;
  std::unique_ptr<TIFF, decltype(&TIFFClose)> tiff_{nullptr, TIFFClose};
};

// Thumbnails and masks are not pages.
cv::Size go_to_page(File& file, const DecodeRequest& request) {
  std::vector<tdir_t> pages;
  bool more = true;
  for (tdir_t directory = 0; more; ++directory) {
    if ((file.field<std::uint32_t>(TIFFTAG_SUBFILETYPE) &
         (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) == 0)
      pages.push_back(directory);
    more = TIFFLastDirectory(file.get()) == 0;
    if (more && TIFFReadDirectory(file.get()) == 0) file.fail();
  }
  constexpr std::size_t kCanonMarkAt = 8;
  if (pages.empty() || as_text(request.data).substr(kCanonMarkAt).starts_with("CR\2")) {
    throw Error("this is a camera raw file or a preview, not a finished picture");
  }
  if (TIFFSetDirectory(file.get(), pages[request.chosen_frame(pages.size())]) == 0) file.fail();
  file.forget_errors();
  return request.checked_size(file.field<std::uint32_t>(TIFFTAG_IMAGEWIDTH),
                              file.field<std::uint32_t>(TIFFTAG_IMAGELENGTH));
}

cv::Size probe_size(const DecodeRequest& request) {
  File file(request.data);
  return go_to_page(file, request);
}

// OpenCV's type for the samples, or -1.
int sample_depth(const File& file) {
  const int bits = file.field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE);
  switch (file.field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT)) {
    case SAMPLEFORMAT_IEEEFP:
      return bits == 16 ? CV_16F : bits == 32 ? CV_32F : bits == 64 ? CV_64F : -1;
    case SAMPLEFORMAT_INT:
      throw Error("TIFFs of signed integers hold measurements, not colours; 'cluster' takes them");
    default:
      return bits == 8 ? CV_8U : bits == 16 ? CV_16U : -1;
  }
}

// A tile is always whole, but the last strip has only the rows that are left.
void read_piece(const File& file, cv::Point at, std::uint16_t plane, const cv::Mat& piece,
                int rows) {
  TIFF* tiff = file.get();
  const bool tiled = TIFFIsTiled(tiff) != 0;
  const auto bytes = static_cast<tmsize_t>(piece.step * (tiled ? piece.rows : rows));
  file.check(
      bytes ==
      (tiled ? TIFFReadEncodedTile(tiff, TIFFComputeTile(tiff, at.x, at.y, 0, plane), piece.data,
                                   bytes)
             : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, at.y, plane), piece.data, bytes)));
}

// The bytes of each pixel's first `bands` samples, from strips or tiles, interleaved or in planes.
cv::Mat read_bytes(const File& file, const DecodeRequest& request, cv::Size size, int sample,
                   int bands) {
  const bool tiled = TIFFIsTiled(file.get()) != 0;
  const bool planar = file.field<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
  const int stored = sample * (planar ? 1 : file.field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL));
  const int taken = sample * (planar ? 1 : bands);
  const cv::Size piece_size =
      tiled ? request.checked_size(file.field<std::uint32_t>(TIFFTAG_TILEWIDTH),
                                   file.field<std::uint32_t>(TIFFTAG_TILELENGTH))
            : request.checked_size(
                  size.width, std::min<std::uint32_t>(
                                  file.field<std::uint32_t>(TIFFTAG_ROWSPERSTRIP), size.height));
  const cv::Mat piece(piece_size.height, piece_size.width * stored, CV_8UC1);
  cv::Mat bytes(size.height, size.width * sample * bands, CV_8UC1);
  const auto place = [&](cv::Rect area, int plane) {
    read_piece(file, area.tl(), static_cast<std::uint16_t>(plane), piece, area.height);
    // Where the layouts agree, a row is one run.
    const int runs = stored == sample * bands ? 1 : area.width;
    for (int y = 0; y < area.height; ++y) {
      for (int i = 0; i < runs; ++i)
        std::copy_n(piece.ptr(y, i * stored), taken * area.width / runs,
                    bytes.ptr(area.y + y, ((area.x + i) * bands + plane) * sample));
    }
  };
  for (int plane = 0; plane < (planar ? bands : 1); ++plane) {
    for (int y = 0; y < size.height; y += piece_size.height) {
      for (int x = 0; x < size.width; x += piece_size.width)
        place(cv::Rect({x, y}, piece_size) & cv::Rect({0, 0}, size), plane);
    }
  }
  return bytes;
}

cv::Mat read_samples(const File& file, const DecodeRequest& request, cv::Size size, int depth,
                     int channels) {
  constexpr int kMaxSamples = 16;
  if (file.field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL) > kMaxSamples)
    throw Error("the TIFF has too many channels to be a picture");
  const cv::Mat bytes =
      read_bytes(file, request, size, static_cast<int>(CV_ELEM_SIZE1(depth)), channels);
  if (depth == CV_8U) return bytes.reshape(channels);
  cv::Mat pixels;
  cv::Mat(size, CV_MAKETYPE(depth, channels), bytes.data)
      .convertTo(pixels, depth == CV_16U ? depth : CV_32F);
  return pixels;
}

std::optional<Samples> read_all_bands(const DecodeRequest& request) {
  File file(request.data);
  const cv::Size size = go_to_page(file, request);
  const int photometric = file.field<std::uint16_t>(TIFFTAG_PHOTOMETRIC);
  const int bits = file.field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE);
  const int form = file.field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT);
  const char kind = form == SAMPLEFORMAT_IEEEFP ? 'f' : form == SAMPLEFORMAT_INT ? 'i' : 'u';
  const NumberType* type = number_type_named(kind + std::to_string(bits / 8));
  if (type == nullptr || bits % 8 != 0 || photometric == PHOTOMETRIC_PALETTE ||
      photometric == PHOTOMETRIC_YCBCR)
    return std::nullopt;
  const int bands = file.field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL);
  if (bands > kMaxBands) throw Error("it has over " + std::to_string(kMaxBands) + " bands");
  // Many bands count as more pixels.
  constexpr int kPictureBytes = 16;
  if (static_cast<std::uint64_t>(size.width) * size.height * bands * type->size() / kPictureBytes >
      request.options.max_pixels)
    throw PixelLimitError("its samples are over the limit; `max_pixels` raises it");
  return Samples{size, bands, type, read_bytes(file, request, size, type->size(), bands)};
}

// Bilevel, indexed, YCbCr and the like, which libtiff converts.
void read_converted(const File& file, cv::Size size, RawImage& image) {
  std::array<char, 1024> reason{};
  if (TIFFRGBAImageOK(file.get(), reason.data()) == 0)
    throw Error(std::string("this kind of TIFF is not supported: ") + reason.data());
  image.pixels.create(size, CV_8UC4);
  // Asking for the file's own orientation leaves the rows as they are stored.
  file.check(TIFFReadRGBAImageOriented(file.get(), size.width, size.height,
                                       image.pixels.ptr<std::uint32_t>(), image.orientation,
                                       1) != 0);
  image.model = ColorModel::rgb;
}

void read_metadata(const File& file, RawImage& image) {
  image.orientation = std::clamp<int>(file.field<std::uint16_t>(TIFFTAG_ORIENTATION), 1, 8);
  if (const int unit = file.field<std::uint16_t>(TIFFTAG_RESOLUTIONUNIT); unit != RESUNIT_NONE) {
    set_density(image.metadata, file.field<float>(TIFFTAG_XRESOLUTION),
                file.field<float>(TIFFTAG_YRESOLUTION),
                unit == RESUNIT_INCH ? kInchesPerMetre : kCentimetresPerMetre);
  }
  std::uint32_t size = 0;
  const std::uint8_t* profile = nullptr;
  if (TIFFGetField(file.get(), TIFFTAG_ICCPROFILE, &size, &profile) != 0)
    append(image.icc_profile, {profile, size});
  const char* xmp = nullptr;
  if (TIFFGetField(file.get(), TIFFTAG_XMLPACKET, &size, &xmp) != 0)
    image.metadata.annotations.xmp.assign(xmp, size);
}

// libtiff's conversion drops the alpha of everything but plain grey and RGB.
void add_alpha(const File& file, const DecodeRequest& request, int alpha_sample, RawImage& image) {
  const int depth = sample_depth(file);
  if (depth != CV_8U && depth != CV_16U)
    throw Error("TIFFs with alpha at this bit depth are not supported");
  cv::Mat alpha;
  cv::extractChannel(read_samples(file, request, image.pixels.size(), depth, alpha_sample + 1),
                     alpha, alpha_sample);
  alpha.convertTo(alpha, CV_8U, depth == CV_8U ? 1 : 255.0 / UINT16_MAX);
  cv::insertChannel(alpha, image.pixels, 3);
}

// Only the first of the extra samples is ever taken for alpha.
bool read_extra_samples(const File& file, int colors, RawImage& image) {
  std::uint16_t declared = 0;
  const std::uint16_t* kinds = nullptr;
  TIFFGetFieldDefaulted(file.get(), TIFFTAG_EXTRASAMPLES, &declared, &kinds);
  const int extras =
      colors > 0 ? file.field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL) - colors : declared;
  // OpenCV writes alpha without declaring it.
  const bool undeclared = extras == 1 && (declared == 0 || file.invented_extras());
  const bool has_alpha =
      undeclared || (extras > 0 && declared > 0 && kinds[0] != EXTRASAMPLE_UNSPECIFIED);
  image.premultiplied = has_alpha && declared > 0 && kinds[0] == EXTRASAMPLE_ASSOCALPHA;
  note_unread_bands(extras - (has_alpha ? 1 : 0), image);
  return has_alpha;
}

template <class Change>
void change_planes(cv::Mat& pixels, Change change) {
  std::vector<cv::Mat> planes;
  cv::split(pixels, planes);
  change(planes);
  cv::merge(planes, pixels);
}

void invert_grey(cv::Mat& pixels) {
  const double white = pixels.depth() == CV_8U    ? UINT8_MAX
                       : pixels.depth() == CV_16U ? UINT16_MAX
                                                  : 1;
  change_planes(
      pixels, [&](std::vector<cv::Mat>& planes) { planes[0].convertTo(planes[0], -1, -1, white); });
}

// TIFF 6.0, section 23, has a* and b* signed, and 256 steps to each of their units at 16 bits.
void to_icc_lab(cv::Mat& pixels, bool is_signed) {
  change_planes(pixels, [&](std::vector<cv::Mat>& planes) {
    const int depth = pixels.depth();
    for (std::size_t c = 0; c < planes.size(); ++c) {
      cv::Mat& plane = planes[c];
      const bool is_axis = c == 1 || c == 2;
      if (depth == CV_32F) {
        plane.convertTo(plane, CV_16U,
                        UINT16_MAX / (is_axis  ? 255.0
                                      : c == 0 ? 100
                                               : 1),
                        is_axis ? 128 * 257 : 0);
        continue;
      }
      if (is_axis && is_signed)
        cv::bitwise_xor(plane, cv::Scalar(depth == CV_8U ? 0x80 : 0x8000), plane);
      if (depth == CV_16U && (is_axis || (c == 0 && !is_signed)))
        plane.convertTo(plane, -1, 257.0 / 256);
    }
  });
}

RawImage read(const DecodeRequest& request) {
  File file(request.data);
  const cv::Size size = go_to_page(file, request);
  RawImage image;
  read_metadata(file, image);

  const int photometric = file.field<std::uint16_t>(TIFFTAG_PHOTOMETRIC);
  const bool grey = photometric == PHOTOMETRIC_MINISBLACK || photometric == PHOTOMETRIC_MINISWHITE;
  const bool lab = photometric == PHOTOMETRIC_CIELAB || photometric == PHOTOMETRIC_ICCLAB;
  const int colors = grey                                    ? 1
                     : lab || photometric == PHOTOMETRIC_RGB ? 3
                     : photometric == PHOTOMETRIC_SEPARATED  ? 4
                                                             : 0;
  const int samples = file.field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL);
  const int depth = sample_depth(file);
  const bool has_alpha = read_extra_samples(file, colors, image);
  if (colors == 0 || depth < 0 || samples < colors) {
    read_converted(file, size, image);
    if (has_alpha) add_alpha(file, request, samples - (image.has_unread_band ? 2 : 1), image);
    if (grey) {
      // A grey profile applies only to grey pixels.
      change_planes(image.pixels,
                    [](std::vector<cv::Mat>& planes) { planes = {planes[0], planes[3]}; });
      image.model = ColorModel::grey;
    }
    return image;
  }
  image.model = grey          ? ColorModel::grey
                : lab         ? ColorModel::lab
                : colors == 3 ? ColorModel::rgb
                              : ColorModel::cmyk;
  image.pixels = read_samples(file, request, size, depth, has_alpha ? colors + 1 : colors);
  if (photometric == PHOTOMETRIC_MINISWHITE) invert_grey(image.pixels);
  if (lab) to_icc_lab(image.pixels, photometric == PHOTOMETRIC_CIELAB);
  return image;
}

struct Sink {
  Bytes file;
  std::size_t position = 0;

  TIFF* open() {
    return TIFFClientOpen(
        "TIFF", "w", this, [](thandle_t, void*, tmsize_t) -> tmsize_t { return 0; }, on_write,
        on_seek, [](thandle_t) { return 0; },
        [](thandle_t self) -> toff_t { return static_cast<Sink*>(self)->file.size(); }, nullptr,
        nullptr);
  }

  static tmsize_t on_write(thandle_t self, void* data, tmsize_t size) {
    Sink& sink = *static_cast<Sink*>(self);
    sink.file.resize(std::max<std::size_t>(sink.file.size(), sink.position + size));
    std::memcpy(sink.file.data() + sink.position, data, size);
    sink.position += size;
    return size;
  }

  static toff_t on_seek(thandle_t self, toff_t offset, int origin) {
    Sink& sink = *static_cast<Sink*>(self);
    return sink.position = offset + (origin == SEEK_CUR   ? sink.position
                                     : origin == SEEK_END ? sink.file.size()
                                                          : 0);
  }
};

// With Deflate, which more readers have than LZW. Three or four bands, unless signed, are RGB, with
// the alpha declared.
Bytes write(const Samples& samples) {
  constexpr int kStripBytes = 1 << 16;
  Sink sink;
  const std::unique_ptr<TIFF, decltype(&TIFFClose)> tiff(sink.open(), TIFFClose);
  bool written = tiff != nullptr;
  const char kind = samples.type->kind();
  const bool is_rgb = (samples.bands == 3 || samples.bands == 4) && kind != 'i';
  const std::initializer_list<std::pair<int, int>> fields{
      {TIFFTAG_IMAGEWIDTH, samples.size.width},
      {TIFFTAG_IMAGELENGTH, samples.size.height},
      {TIFFTAG_BITSPERSAMPLE, 8 * samples.type->size()},
      {TIFFTAG_SAMPLEFORMAT, kind == 'f'   ? SAMPLEFORMAT_IEEEFP
                             : kind == 'i' ? SAMPLEFORMAT_INT
                                           : SAMPLEFORMAT_UINT},
      {TIFFTAG_SAMPLESPERPIXEL, samples.bands},
      {TIFFTAG_PHOTOMETRIC, is_rgb ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK},
      {TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG},
      {TIFFTAG_COMPRESSION, COMPRESSION_ADOBE_DEFLATE},
      {TIFFTAG_ZIPQUALITY, 1},
      {TIFFTAG_ROWSPERSTRIP, std::max(kStripBytes / samples.bytes.cols, 1)}};
  for (const auto& [tag, value] : fields)
    written = written && TIFFSetField(tiff.get(), tag, value) != 0;
  const std::vector<std::uint16_t> extras(
      samples.bands - (is_rgb ? 3 : 1), is_rgb ? EXTRASAMPLE_UNASSALPHA : EXTRASAMPLE_UNSPECIFIED);
  if (!extras.empty())
    written = written && TIFFSetField(tiff.get(), TIFFTAG_EXTRASAMPLES,
                                      static_cast<int>(extras.size()), extras.data()) != 0;
  for (int y = 0; written && y < samples.size.height; ++y) {
    Bytes row(samples.bytes.ptr(y), samples.bytes.ptr(y) + samples.bytes.cols);
    written = TIFFWriteScanline(tiff.get(), row.data(), y, 0) == 1;
  }
  if (!written || TIFFFlush(tiff.get()) == 0) throw Error("libtiff could not encode the picture");
  return sink.file;
}

}  // namespace
}  // namespace palettize

const palettize::Module palettize_module{.probe = palettize::probe_size,
                                         .read = palettize::read,
                                         .read_samples = palettize::read_all_bands,
                                         .write_samples = palettize::write};
