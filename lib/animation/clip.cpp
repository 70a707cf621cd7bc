#include <algorithm>
#include <cctype>
#include <cmath>

#include "animation/frame_decoder.hpp"
#include "base/parallel.hpp"
#include "image/pixel_source.hpp"
#include "internal/files.hpp"
#include "internal/option_table.hpp"

namespace palettize {
namespace {

namespace fs = std::filesystem;

double get_default_seconds(const Options& options) { return 1 / options.fps.value_or(kUsualFps); }

class GivenFrames : public FrameReader {
 public:
  GivenFrames(NextFrame next, const Options& options)
      : next_(std::move(next)),
        order_(options.input_order),
        seconds_(get_default_seconds(options)) {}

  std::optional<RawFrame> next() override {
    const std::optional<Frame> frame = next_();
    if (!frame) return std::nullopt;
    const double seconds = frame->seconds.value_or(seconds_);
    if (!(seconds > 0) || std::isinf(seconds)) throw UsageError("a frame lasts a positive time");
    return frame_of(
        {.pixels = PixelSource(frame->pixels, order_).to_bgra(), .model = ColorModel::bgr},
        seconds);
  }

  [[nodiscard]] double share_read() const override { return 0; }

 private:
  NextFrame next_;
  ChannelOrder order_;
  double seconds_;
};

class Stills : public FrameReader {
 public:
  Stills(std::vector<fs::path> paths, const DecodeOptions& decode, const Options& options)
      : paths_(std::move(paths)), decode_(decode), seconds_(get_default_seconds(options)) {}

  std::optional<RawFrame> next() override {
    if (given_ == paths_.size()) return std::nullopt;
    const fs::path& path = paths_[given_++];
    const auto picture = [path, decode = decode_] {
      ByteStream stream = ByteStream::open(path);
      return read_raw({stream.peek(SIZE_MAX), decode});
    };
    return RawFrame{.seconds = seconds_, .picture = picture, .file = path};
  }

  [[nodiscard]] double share_read() const override {
    return static_cast<double>(given_) / static_cast<double>(paths_.size());
  }

 private:
  std::vector<fs::path> paths_;
  DecodeOptions decode_;
  double seconds_;
  std::size_t given_ = 0;
};

// Sorts as the name does, but with each number by its value.
std::string make_natural_key(const fs::path& path) {
  constexpr std::size_t kLongestNumber = 20;
  const std::string name = path.filename();
  std::string key;
  for (std::size_t at = 0; at < name.size();) {
    const std::size_t digits = std::min(name.find_first_not_of("0123456789", at), name.size()) - at;
    if (digits > 0) key.append(kLongestNumber - std::min(digits, kLongestNumber), '0');
    key += name.substr(at, std::max<std::size_t>(digits, 1));
    at += std::max<std::size_t>(digits, 1);
  }
  return key;
}

std::vector<fs::path> list_stills(const fs::path& directory) {
  std::vector<fs::path> paths;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(directory, error)) {
    if (is_image_extension(extension_of(entry.path())) &&
        !entry.path().filename().native().starts_with('.'))
      paths.push_back(entry.path());
  }
  if (paths.empty())
    throw Error(error ? error.message() : "it holds no pictures", ErrorCode::file_system,
                directory);
  return paths;
}

// A shell lists one directory's files, each once, in an order that depends on its locale. Any other
// list is in the user's own order.
bool is_shell_listing(std::vector<fs::path> paths) {
  std::ranges::sort(paths);
  return std::ranges::adjacent_find(paths, [](const fs::path& a, const fs::path& b) {
           return a == b || a.parent_path() != b.parent_path();
         }) == paths.end();
}

Clip::Source source_of_stills(std::vector<fs::path> paths, bool sorts,
                              const DecodeOptions& decode) {
  if (sorts) {
    std::vector<std::pair<std::string, fs::path>> keyed;
    keyed.reserve(paths.size());
    for (fs::path& path : paths) keyed.emplace_back(make_natural_key(path), std::move(path));
    std::ranges::sort(keyed);
    std::ranges::transform(keyed, paths.begin(), &std::pair<std::string, fs::path>::second);
  }
  return {.open =
              [paths, decode](const Options& options) {
                return std::make_unique<Stills>(paths, decode, options);
              },
          .decode = decode,
          .files = paths};
}

// Null unless the stream is an animation.
const FileFormat* animated_format(ByteStream stream) {
  const FileFormat* format = format_of_content(stream.peek(kSignatureBytes));
  try {
    return format != nullptr && format->is_animation != nullptr &&
                   format->is_animation(std::move(stream))
               ? format
               : nullptr;
  } catch (const Error&) {
    return nullptr;  // Reading it as a still gives the cause.
  }
}

Frames open_stream(ByteStream stream, const DecodeOptions& decode) {
  const ByteView head = stream.peek(kSignatureBytes);
  if (is_y4m(head)) return open_y4m(std::move(stream), decode);
  const FileFormat* format = format_of_content(head);
  if (format == nullptr || format->open_frames == nullptr)
    throw Error("it is not a Y4M stream or an animation; any other video has to be a file",
                ErrorCode::damaged);
  return format->open_frames(std::move(stream), decode);
}

Clip::Source source_of_file(const fs::path& path, const DecodeOptions& decode) {
  Clip::Source source{
      .open = [path,
               decode](const Options&) { return open_stream(ByteStream::open(path), decode); },
      .decode = decode,
      .name = path,
      .files = {path}};
  std::error_code ignored;
  source.opens_once = path == "-" || fs::is_other(path, ignored);
  if (source.opens_once) return source;
  const Bytes head = read_file(path, kSignatureBytes);
  if (is_y4m(head)) return source;
  if (format_of_content(head) == nullptr) {
    source.open = [path, decode](const Options& options) {
      return open_video({path, decode, options.start, thread_limit()});
    };
    return source;
  }
  source.format = animated_format(ByteStream::open(path));
  if (source.format == nullptr || decode.frame) return source_of_stills({path}, false, decode);
  source.whole_file = [path] { return read_file(path); };
  source.file_size = fs::file_size(path);
  return source;
}

}  // namespace

Clip::Clip(Source source) : source_(std::make_shared<const Source>(std::move(source))) {}

Clip::Clip(NextFrame next)
    : Clip(Source{.open =
                      [given = std::move(next)](const Options& options) {
                        return std::make_unique<GivenFrames>(given, options);
                      },
                  .opens_once = true}) {}

Clip Clip::from_files(const std::vector<fs::path>& paths, const DecodeOptions& options) {
  if (paths.empty()) throw UsageError("a clip needs at least one file");
  std::error_code ignored;
  if (paths.size() == 1) {
    return Clip(fs::is_directory(paths[0], ignored)
                    ? source_of_stills(list_stills(paths[0]), true, options)
                    : source_of_file(paths[0], options));
  }
  return Clip(source_of_stills(paths, is_shell_listing(paths), options));
}

Clip Clip::from_bytes(ByteView file, const DecodeOptions& options) {
  return Clip(source_of_bytes(file, options));
}

Clip::Source source_of_bytes(ByteView file, const DecodeOptions& decode) {
  return {.open = [file, decode](const Options&) { return open_stream(ByteStream(file), decode); },
          .decode = decode,
          .format = animated_format(ByteStream(file)),
          .whole_file = [file] { return Bytes(file.begin(), file.end()); },
          .file_size = file.size()};
}

const std::vector<fs::path>& Clip::files() const { return source_->files; }

NextFrame Clip::frames(const Options& options) const {
  validate(options);
  return read_frames(*source_, options, kFineTiming);
}

bool is_animation(ByteView file) { return animated_format(ByteStream(file)) != nullptr; }

bool is_animation(const fs::path& path) {
  std::error_code ignored;
  return path != "-" && fs::is_regular_file(path, ignored) &&
         animated_format(naming(path, [&] { return ByteStream::open(path); })) != nullptr;
}

}  // namespace palettize
