// Finds GPS data by its own signatures, and not through the container, so that one mechanism serves
// every format and damaged files too. It is overwritten where it lies, which keeps all offsets.

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "codec/boxes.hpp"
#include "codec/format.hpp"
#include "palettize/conversion.hpp"

namespace palettize {
namespace {

using namespace std::string_view_literals;

// Their checksums, or packets that cut a tag in two, would not survive an edit.
constexpr std::array kStreamSignatures{"\x1A\x45\xDF\xA3"sv, "OggS"sv, "FLV\x01"sv,
                                       "\x30\x26\xB2\x75"sv};
// Camera raw files, Photoshop, AVI and WAV, and JPEG XL.
constexpr std::array kOtherSignatures{"IIRO"sv,     "IIRS"sv, "IIU\0"sv,
                                      "FUJIFILM"sv, "8BPS"sv, "RIFF"sv};
constexpr std::array kFirstBoxes{"ftyp"sv, "moov"sv, "mdat"sv, "wide"sv, "free"sv, "JXL "sv};
constexpr std::size_t kTypeSize = 4;

bool starts_with_any(std::string_view text, std::span<const std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](auto prefix) { return text.starts_with(prefix); });
}

bool contains_any(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](auto word) { return text.contains(word); });
}

class LocationFinder {
 public:
  explicit LocationFinder(ByteView file) : file_(file), text_(as_text(file)) {}

  std::optional<Bytes> make_clean_copy() {
    if (text_.starts_with("II")) scan_tiff(0);
    for (const std::string_view header : {"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv})
      for_each_match(header, [&](std::size_t offset) { scan_tiff(offset); });
    scan_xmp();
    for_each_match("moov", [&](std::size_t offset) { scan_movie(offset); });
    scan_unreadable();
    if (is_stuck_ || (!edits_.empty() && starts_with_any(text_, kStreamSignatures)))
      throw Error(
          "it may hold GPS data that cannot be removed, so it was not copied; `metadata` keep "
          "copies it as it is",
          ErrorCode::location);
    if (edits_.empty()) return std::nullopt;
    Bytes copy(file_.begin(), file_.end());
    for (const Edit& edit : edits_) {
      const std::span range = std::span(copy).subspan(edit.offset, edit.size);
      std::ranges::fill(range, edit.filler);
      std::ranges::copy(edit.start, range.begin());
    }
    return copy;
  }

 private:
  // Overwrites a range with `start`, and then with `filler`.
  struct Edit {
    std::size_t offset;
    std::size_t size;
    std::string start = {};
    std::uint8_t filler = 0;
  };

  // An image file directory, with the widths of classic TIFF or of BigTIFF.
  struct Directory {
    ByteView tiff;
    Endian endian;
    int offset_size;
    std::uint64_t start;

    [[nodiscard]] int get_count_size() const { return offset_size == 4 ? 2 : offset_size; }
    [[nodiscard]] std::size_t get_entry_size() const { return 4 + (2 * offset_size); }
    [[nodiscard]] std::uint64_t get_entry(std::uint64_t index) const {
      return start + get_count_size() + (index * get_entry_size());
    }
    // 0 beyond the end, so that what is left of a cut-off block still counts.
    [[nodiscard]] std::uint64_t read(std::uint64_t offset, int size) const {
      return lies_within(offset, size, tiff) ? ByteReader(tiff.subspan(offset), endian).number(size)
                                             : 0;
    }
    [[nodiscard]] std::uint64_t count_entries() const {
      constexpr std::uint64_t kMaxEntries = 1024;  // More mean that it is no directory.
      const std::uint64_t count = read(start, get_count_size());
      return start == 0 || count > kMaxEntries ? 0 : count;
    }
  };

  template <class Visit>
  void for_each_match(std::string_view word, Visit visit) const {
    for (std::size_t offset = text_.find(word); offset != std::string_view::npos;
         offset = text_.find(word, offset + 1))
      visit(offset);
  }

  void erase(ByteView block, std::uint64_t offset, std::uint64_t size, std::string start = {}) {
    if (offset >= block.size()) return;
    size = std::min<std::uint64_t>(size, block.size() - offset);
    start.resize(std::min<std::size_t>(start.size(), size));
    edits_.push_back(
        {static_cast<std::size_t>(block.data() - file_.data()) + offset, size, std::move(start)});
  }

  void scan_tiff(std::size_t offset) {
    constexpr int kGpsPointer = 0x8825;
    constexpr int kBigTiff = 43;
    Directory directory{file_.subspan(offset), text_[offset] == 'I' ? Endian::little : Endian::big,
                        4, 0};
    if (directory.read(2, 2) == kBigTiff) directory.offset_size = 8;
    const int width = directory.offset_size;
    directory.start = directory.read(width, width);
    // Canon's CR3 stores the GPS directory as a TIFF of its own.
    if (text_.substr(0, offset).ends_with("CMT4")) erase_gps(directory);
    // The budget ends a chain of pages that loops.
    for (std::uint64_t count = 0; (count = directory.count_entries()) > 0 && page_budget_ > 0;
         --page_budget_) {
      for (std::uint64_t index = 0; index < count; ++index) {
        const std::uint64_t entry = directory.get_entry(index);
        if (directory.read(entry, 2) != kGpsPointer || directory.read(entry + 4, width) != 1)
          continue;
        Directory gps = directory;
        const bool is_long = directory.read(entry + 2, 2) == 4;
        gps.start = directory.read(entry + 4 + width, is_long ? 4 : width);
        erase_gps(gps);
      }
      const std::uint64_t next = directory.read(directory.get_entry(count), width);
      if (next == directory.start) break;
      directory.start = next;
    }
  }

  // It stays as a directory without entries, which is valid.
  void erase_gps(const Directory& gps) {
    constexpr std::array kTypeSizes{0, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8};
    const int width = gps.offset_size;
    const std::uint64_t count = gps.count_entries();
    bool has_data = false;
    for (std::uint64_t index = 0; index < count; ++index) {
      const std::uint64_t entry = gps.get_entry(index);
      has_data = has_data || gps.read(entry, 2) != 0;  // Tag 0 is only a version.
      const std::uint64_t type = gps.read(entry + 2, 2);
      const std::uint64_t size =
          (type < kTypeSizes.size() ? kTypeSizes[type] : 0) * gps.read(entry + 4, width);
      if (std::cmp_greater(size, width)) erase(gps.tiff, gps.read(entry + 4 + width, width), size);
    }
    if (has_data) erase(gps.tiff, gps.start, gps.get_entry(count) - gps.start);
  }

  void scan_xmp() {
    constexpr std::string_view kEmpty =
        R"(<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"/>)";
    constexpr std::string_view kEnd = "</rdf:RDF>";
    std::size_t end = 0;
    for_each_match("<rdf:RDF", [&](std::size_t start) {
      if (start < end) return;
      end = std::min(text_.find(kEnd, start), text_.size() - kEnd.size()) + kEnd.size();
      const std::string packet = lowercase(text_.substr(start, end - start));
      if (!contains_any(packet, {"gpslat", "gpslong", "gpscoord"})) return;
      if (!text_.substr(0, end).ends_with(kEnd) || packet.size() < kEmpty.size()) is_stuck_ = true;
      edits_.push_back({start, packet.size(), std::string(kEmpty), ' '});
    });
  }

  void scan_movie(std::size_t type_offset) {
    constexpr std::array kChildren{"mvhd"sv, "trak"sv, "udta"sv, "meta"sv, "iods"sv, "uuid"sv};
    if (type_offset < kTypeSize || !lies_within(type_offset, 3 * kTypeSize, file_) ||
        !starts_with_any(text_.substr(type_offset + (2 * kTypeSize)), kChildren))
      return;
    const ByteView rest = file_.subspan(type_offset - kTypeSize);
    const std::size_t size = ByteReader(rest, Endian::big).u32();
    scan_boxes(rest.first(size < 2 * kTypeSize ? rest.size() : std::min(size, rest.size())), 0);
  }

  void scan_boxes(ByteView data, int depth) {
    constexpr int kMaxDepth = 6;  // That of a sample description.
    constexpr std::array kContainers{"moov"sv, "trak"sv, "mdia"sv, "minf"sv, "stbl"sv};
    for (const FileBox& box : boxes_in(data)) {
      const std::string_view content = as_text(box.data);
      if (depth < kMaxDepth && std::ranges::contains(kContainers, box.type))
        scan_boxes(box.data, depth + 1);
      // A track of positions, as from GoPro, Google, DJI, Sony, Apple or a dashboard camera.
      if (box.type == "gps " ||
          (box.type == "stsd" &&
           contains_any(content, {"gpmd", "camm", "djmd", "rtmd", ".location"})))
        is_stuck_ = true;
      if ((box.type == "udta" || box.type == "meta") &&
          contains_any(lowercase(content), {"\xA9xyz", "loci", "location", "gps"})) {
        const ByteView type = as_bytes(box.type);
        erase(file_, type.data() - file_.data(), kTypeSize, "free");
        erase(box.data, 0, box.data.size());
      }
    }
  }

  // Compressed or hex-coded metadata, and the tags of the stream containers.
  void scan_unreadable() {
    if (contains_any(text_, {"brobExif", "brobxml ", "Raw profile type"}) ||
        contains_any(text_, {"XML:com.adobe.xmp\0\1"sv, "zTXtXML:com.adobe.xmp"}))
      is_stuck_ = true;
    if (!starts_with_any(text_, kStreamSignatures)) return;
    if (contains_any(text_, {"l\0o\0c\0a\0t\0i\0o\0n"sv})) is_stuck_ = true;
    constexpr std::size_t kMaxDistance = 48;  // From a tag's name to its value.
    for (const std::string_view name : {"location"sv, "LOCATION"sv}) {
      for_each_match(name, [&](std::size_t offset) {
        const std::string_view value = text_.substr(offset, kMaxDistance);
        const auto starts_coordinate = [](char sign, char digit) {
          return (sign == '+' || sign == '-') && digit >= '0' && digit <= '9';
        };
        if (std::ranges::adjacent_find(value, starts_coordinate) != value.end()) is_stuck_ = true;
      });
    }
  }

  ByteView file_;
  std::string_view text_;
  std::vector<Edit> edits_;
  bool is_stuck_ = false;
  int page_budget_ = 1 << 16;
};

}  // namespace

std::optional<Bytes> remove_location(ByteView file) {
  const std::string_view head = as_text(file);
  const bool is_media =
      format_of_content(file) != nullptr || starts_with_any(head, kStreamSignatures) ||
      starts_with_any(head, kOtherSignatures) ||
      (head.size() > kTypeSize && starts_with_any(head.substr(kTypeSize), kFirstBoxes));
  return is_media ? LocationFinder(file).make_clean_copy() : std::nullopt;
}

Bytes make_public_copy(ByteView picture) {
  Bytes copy(picture.begin(), picture.end());
  try {
    copy = strip_metadata(picture);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a damaged file is searched whole.
  }
  return LocationFinder(copy).make_clean_copy().value_or(copy);
}

}  // namespace palettize
