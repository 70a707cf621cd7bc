#include "codec/pair/record.hpp"

#include <nlohmann/json.hpp>
#include <opencv2/core.hpp>

#include "base/format_text.hpp"
#include "codec/pair/npy.hpp"
#include "codec/png/deflate.hpp"
#include "codec/png/png.hpp"

namespace palettize {
namespace {

constexpr int kColorsVersion = 1;
constexpr int kDataVersion = 2;

std::optional<std::string_view> record_text(ByteView labels) {
  if (format_of_content(labels) == &kPng) return PngChunks(labels).text(kRecordKeyword);
  const std::string_view trailer = is_npy(labels) ? as_text(npy_trailer(labels)) : "";
  if (!trailer.starts_with(std::string(kRecordKeyword) + '\0')) return std::nullopt;
  return trailer.substr(kRecordKeyword.size() + 1);
}

}  // namespace

void Record::check(const cv::Mat& codebook, const std::filesystem::path& name) const {
  if (codebook_crc32 == checksum_of(codebook)) return;
  throw Error(format_text(
      "these labels were written with another codebook than {}; `allow_edited` uses it anyway",
      name.string()));
}

std::string checksum_of(const cv::Mat& codebook) {
  return format_text("{:08x}", checksum({codebook.data, codebook.total() * codebook.elemSize()}));
}

const char* name_of(ChannelOrder order) { return order == ChannelOrder::rgb ? "rgb" : "bgr"; }

std::string to_text(const Record& record) {
  nlohmann::ordered_json json{{"version", record.layout ? kDataVersion : kColorsVersion}};
  if (!record.layout) json["channel_order"] = name_of(record.order);
  json["codebook_crc32"] = record.codebook_crc32;
  if (const auto& layout = record.layout)
    json.update({{"shape", layout->shape}, {"image", layout->is_image}, {"dtype", layout->type}});
  if (record.color_tags.gamma) json["gAMA"] = *record.color_tags.gamma;
  if (record.color_tags.chromaticities) json["cHRM"] = *record.color_tags.chromaticities;
  return std::string(kRecordKeyword) + '\0' + json.dump();
}

std::optional<Record> read_record(ByteView labels) {
  const auto text = record_text(labels);
  if (!text) return std::nullopt;
  try {
    const auto json = nlohmann::ordered_json::parse(*text);
    const int version = json.at("version");
    if (version > kDataVersion)
      throw Error(format_text("format version {} needs a newer palettize", version));
    Record record;
    record.codebook_crc32 = json.at("codebook_crc32");
    if (version == kDataVersion) {
      Layout& layout = record.layout.emplace();
      json.at("shape").get_to(layout.shape);
      json.at("image").get_to(layout.is_image);
      json.at("dtype").get_to(layout.type);
      return record;
    }
    if (json.at("channel_order") == "rgb") record.order = ChannelOrder::rgb;
    if (json.contains("gAMA")) record.color_tags.gamma = json["gAMA"].get<std::uint32_t>();
    if (json.contains("cHRM"))
      record.color_tags.chromaticities = json["cHRM"].get<std::array<std::uint32_t, 8>>();
    return record;
  } catch (const nlohmann::json::exception&) {
    fail_damaged("its palettize record cannot be read");
  }
}

RawImage read_labels(ByteView file, std::uint64_t max_pixels, bool may_be_flat) {
  if (is_npy(file)) return {.pixels = read_npy_labels(file, max_pixels, may_be_flat)};
  if (const FileFormat* format = format_of_content(file); format != nullptr && !format->is_lossless)
    throw Error(format_text("{} changes pixel values, so it cannot hold labels", format->name));
  RawImage raw = read_raw({file, {max_pixels}, kMaxLabelSide});
  if (raw.pixels.depth() == CV_32F) throw Error("labels are integers, but this image holds floats");
  if (raw.pixels.channels() == 1) return raw;
  std::vector<cv::Mat> planes;
  cv::split(raw.pixels, planes);
  if (planes.size() >= 3 &&
      (cv::norm(planes[0], planes[1]) > 0 || cv::norm(planes[0], planes[2]) > 0)) {
    throw Error("this is a colour picture, not an image of labels");
  }
  raw.pixels = planes[0];
  return raw;
}

}  // namespace palettize
