#include <algorithm>
#include <cstdlib>
#include <memory>
#include <opencv2/core.hpp>

#include "base/memory.hpp"
#include "codec/jpeg/jpeg.hpp"
#include "codec/jpeg/libjpeg.hpp"
#include "codec/metadata/exif.hpp"

namespace palettize {
namespace {

constexpr int kExifMarker = JPEG_APP0 + 1;
constexpr int kProfileMarker = JPEG_APP0 + 2;
constexpr std::string_view kXmpPrefix("http://ns.adobe.com/xap/1.0/\0", 29);

// libjpeg's handlers throw through its C frames, which hold nothing that jpeg_destroy() misses.
class Decoder {
 public:
  explicit Decoder(ByteView data) : data_(data) {
    info_.err = jpeg_std_error(&errors_);
    errors_.error_exit = on_error;
    errors_.emit_message = on_message;
    jpeg_create_decompress(&info_);
    info_.client_data = this;
    progress_.progress_monitor = on_progress;
    info_.progress = &progress_;
    jpeg_mem_src(&info_, data.data(), data.size());
  }
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  ~Decoder() { jpeg_destroy_decompress(&info_); }

  cv::Size read_header(const DecodeRequest& request) {
    jpeg_read_header(&info_, TRUE);
    return request.checked_size(info_.image_width, info_.image_height);
  }

  RawImage read(const DecodeRequest& request) {
    jpeg_save_markers(&info_, kExifMarker, UINT16_MAX);
    jpeg_save_markers(&info_, kProfileMarker, UINT16_MAX);
    jpeg_save_markers(&info_, JPEG_COM, UINT16_MAX);
    const cv::Size size = read_header(request);
    static_cast<void>(request.chosen_frame(1));
    RawImage image;
    read_metadata(image);
    image.model = info_.num_components == 1   ? ColorModel::grey
                  : info_.num_components == 4 ? ColorModel::cmyk
                                              : ColorModel::bgr;
    if (image.model == ColorModel::bgr) info_.out_color_space = JCS_EXT_BGR;

    jpeg_start_decompress(&info_);
    image.pixels = allocate_image(size.height, size.width, CV_8UC(info_.output_components));
    while (info_.output_scanline < info_.output_height) {
      JSAMPROW row = image.pixels.ptr(static_cast<int>(info_.output_scanline));
      jpeg_read_scanlines(&info_, &row, 1);
    }
    if (ended_early_ && !complete_without_end_marker()) fail_cut_off();
    // Left-over data before the next marker shows that decoding went astray.
    if (!ended_early_ && jpeg_has_multiple_scans(&info_) == FALSE) jpeg_finish_decompress(&info_);
    // Every program that writes CMYK follows Photoshop in storing it inverted.
    if (image.model == ColorModel::cmyk) cv::bitwise_not(image.pixels, image.pixels);
    return image;
  }

 private:
  static Decoder& of(j_common_ptr info) { return *static_cast<Decoder*>(info->client_data); }

  [[noreturn]] static void on_error(j_common_ptr info) {
    if (info->client_data != nullptr && of(info).ended_early_) fail_cut_off();
    throw Error("the JPEG is damaged or unsupported: " + last_message(info), ErrorCode::damaged);
  }

  static void on_message(j_common_ptr info, int level) {
    if (level >= 0) return;
    switch (info->err->msg_code) {
      case JWRN_JPEG_EOF:
        of(info).ended_early_ = true;
        return;
      case JWRN_EXTRANEOUS_DATA:
        if (of(info).skipped_only_padding(info->err->msg_parm.i[0])) return;
        on_error(info);
      case JWRN_HIT_MARKER:
      case JWRN_HUFF_BAD_CODE:
      case JWRN_ARITH_BAD_CODE:
      case JWRN_MUST_RESYNC:
      case JWRN_BOGUS_PROGRESSION:
        on_error(info);
      default:
        return;
    }
  }

  // Each scan costs a pass over the picture, however few bytes it has.
  static void on_progress(j_common_ptr info) {
    constexpr int kMaxScans = 500;
    if (of(info).info_.input_scan_number > kMaxScans) fail_damaged("it has too many scans");
  }

  // Cameras leave a few stray bytes, or a run of filler, before a marker.
  [[nodiscard]] bool skipped_only_padding(std::size_t count) const {
    constexpr std::size_t kFewBytes = 8;
    if (info_.input_scan_number == 0 || count <= kFewBytes) return true;
    const std::size_t marker = data_.size() - std::min(info_.src->bytes_in_buffer, data_.size());
    const std::size_t length = std::min(count - kFewBytes, marker);
    const ByteView skipped = data_.subspan(marker - length, length);
    return std::ranges::all_of(skipped, [&](std::uint8_t byte) { return byte == skipped[0]; });
  }

  // Running out inside a Huffman-coded scan has already been reported.
  bool complete_without_end_marker() {
    if (info_.arith_code == TRUE) return false;
    if (info_.progressive_mode == FALSE) return jpeg_has_multiple_scans(&info_) == FALSE;
    return std::ranges::all_of(
        std::span(info_.coef_bits, info_.num_components), [](const auto& bits) {
          return std::ranges::all_of(bits, [](int missing) { return missing == 0; });
        });
  }

  void read_metadata(RawImage& image) {
    if (info_.density_unit == 1 || info_.density_unit == 2) {
      set_density(image.metadata, info_.X_density, info_.Y_density,
                  info_.density_unit == 1 ? kInchesPerMetre : kCentimetresPerMetre);
    }
    bool has_profile = false;
    for (const auto* marker = info_.marker_list; marker != nullptr; marker = marker->next) {
      const ByteView data(marker->data, marker->data_length);
      const std::string_view text = as_text(data);
      Annotations& annotations = image.metadata.annotations;
      if (marker->marker == JPEG_COM) image.text.push_back({"Comment", std::string(text)});
      has_profile =
          has_profile || (marker->marker == kProfileMarker && text.starts_with("ICC_PROFILE"));
      if (marker->marker != kExifMarker) continue;
      if (text.starts_with("Exif") && annotations.exif.empty()) apply_exif(data, image);
      if (text.starts_with(kXmpPrefix)) annotations.xmp = text.substr(kXmpPrefix.size());
    }
    JOCTET* profile = nullptr;
    unsigned int size = 0;
    if (jpeg_read_icc_profile(&info_, &profile, &size) == TRUE) {
      const std::unique_ptr<JOCTET, decltype(&std::free)> owner(profile, std::free);
      image.icc_profile.assign(profile, profile + size);
    }
    image.has_damaged_profile = has_profile && image.icc_profile.empty();
  }

  ByteView data_;
  jpeg_decompress_struct info_{};
  jpeg_error_mgr errors_{};
  jpeg_progress_mgr progress_{};
  bool ended_early_ = false;
};

}  // namespace

cv::Size probe_jpeg(const DecodeRequest& request) {
  return Decoder(request.data).read_header(request);
}

RawImage read_jpeg(const DecodeRequest& request) { return Decoder(request.data).read(request); }

}  // namespace palettize
