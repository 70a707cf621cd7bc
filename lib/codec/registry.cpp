#include <algorithm>
#include <array>

#include "base/format_text.hpp"
#include "base/text.hpp"
#include "codec/format.hpp"

namespace palettize {
namespace {

constexpr std::array kFileFormats{&kPng,       &kJpeg,    &kBmp,     &kPnm,      &kPam,
                                  &kGif,       &kWebp,    &kTiff,    &kJpeg2000, &kHeif,
                                  &kSunRaster, &kOpenExr, &kRadiance};

// In the order of the enumeration Format.
constexpr std::array kIndexedFormats{&kPairWithPng, &kPairWithNpy, &kIndexedPng, &kIndexedGif,
                                     &kIndexedWebp, &kIndexedBmp,  &kPackedRows, &kCHeader};

bool is_listed(std::string_view word, std::string_view words) {
  return std::ranges::contains(split(words, " "), word);
}

template <class Test>
const FileFormat* find_format(Test test) {
  const auto* found =
      std::ranges::find_if(kFileFormats, [&](const FileFormat* format) { return test(*format); });
  return found == kFileFormats.end() ? nullptr : *found;
}

}  // namespace

const FileFormat* format_of_content(ByteView file) {
  const std::string_view head = as_text(file).substr(0, kSignatureBytes);
  return find_format([&](const FileFormat& format) { return format.recognises(head); });
}

const FileFormat* format_of_extension(std::string_view extension) {
  return find_format(
      [&](const FileFormat& format) { return is_listed(extension, format.extensions); });
}

const IndexedFormat& indexed_format(Format format) {
  return *kIndexedFormats.at(static_cast<std::size_t>(format));
}

std::span<const IndexedFormat* const> indexed_formats() { return kIndexedFormats; }

void check_built_in(const FileFormat& format) {
  if (is_listed(format.build_name, PALETTIZE_LEFT_OUT))
    throw Error(format_text("this build of palettize leaves out {}", format.name),
                ErrorCode::left_out);
}

std::string_view image_format(ByteView data) {
  const FileFormat* format = format_of_content(data);
  return format == nullptr ? "" : format->name;
}

bool is_image_extension(std::string_view extension) {
  return format_of_extension(extension) != nullptr;
}

const FormatInfo& describe(Format format) { return indexed_format(format).info; }

bool holds_animations(Format format) { return indexed_format(format).animation != nullptr; }

std::optional<Format> find_own_format(ByteView file) {
  return find_own_format(format_of_content(file));
}

std::optional<Format> find_own_format(const FileFormat* content) {
  const auto* found = std::ranges::find_if(kIndexedFormats, [&](const IndexedFormat* format) {
    return format->animation != nullptr && format->animation->read_as == content;
  });
  if (found == kIndexedFormats.end()) return std::nullopt;
  return static_cast<Format>(found - kIndexedFormats.begin());
}

Format format_for(std::string_view extension, bool pair) {
  std::vector<std::string_view> known;
  for (std::size_t i = 0; i < kIndexedFormats.size(); ++i) {
    const FormatInfo& info = kIndexedFormats[i]->info;
    if (info.is_pair != pair) continue;
    const AnimationFormat* animation = kIndexedFormats[i]->animation;
    if (extension.empty() || extension == info.extension ||
        (animation != nullptr && is_listed(extension, animation->read_as->extensions)))
      return static_cast<Format>(i);
    known.push_back(info.extension);
  }
  throw UsageError(format_text("{} {}, not {}",
                               pair ? "labels are written as" : "an indexed file is",
                               join_alternatives(known), extension));
}

}  // namespace palettize
