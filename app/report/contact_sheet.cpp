#include <cmath>

#include "base/format_text.hpp"
#include "batch/digest.hpp"
#include "console.hpp"
#include "report/html.hpp"
#include "report/paths.hpp"
#include "report/report.hpp"
#include "writing.hpp"

namespace palettize::app {
namespace {

constexpr int kThumbnailSide = 128;

constexpr std::array kHeadings{
    "File", "Before and after", "Status", "Colours", "Before", "After", "Share", "PSNR", "Quality"};

// Narrow screens show each cell's heading beside it.
std::string number_cell(std::string_view heading, std::optional<double> value,
                        const std::string& text) {
  if (!value) return "<td data-value=\"\"></td>";
  return format_text(R"(<td data-heading="{}" data-value="{}">{}</td>)", heading, *value, text);
}

struct Row {
  std::string pictures;
  std::uint64_t bytes_in = 0;
  std::uint64_t bytes_out = 0;
  std::optional<double> colors;
  std::optional<Difference> difference;

  [[nodiscard]] std::string number_cells() const {
    constexpr double kAboveAny = 1000;
    const auto when = [](bool known, double value) {
      return known ? std::optional(value) : std::nullopt;
    };
    const auto before = static_cast<double>(bytes_in);
    const auto after = static_cast<double>(bytes_out);
    const Difference found = difference.value_or(Difference());
    return number_cell("Colours", colors, format_text("{}", colors.value_or(0))) +
           number_cell("Before", when(before > 0, before), format_bytes(before)) +
           number_cell("After", when(after > 0, after), format_bytes(after)) +
           number_cell("Share", when(before > 0, after / before),
                       format_text("{:.0f}%", 100 * after / before)) +
           number_cell("PSNR", when(difference.has_value(), std::min(found.psnr, kAboveAny)),
                       found.mse == 0 ? "exact" : format_text("{:.2f} dB", found.psnr)) +
           number_cell("Quality",
                       when(difference.has_value(), found.mse == 0 ? kAboveAny : found.quality),
                       format_text("{:.1f}", found.quality));
  }
};

// It leads to `file`, unless that is empty.
std::string thumbnail(const Image& image, std::string_view description, const fs::path& file,
                      const Arguments& arguments) {
  std::string tag = image_tag(
      encode_png(make_preview(image.pixels, kThumbnailSide), image.metadata), description);
  if (file.empty()) return tag;
  std::string address;
  for (const char c : get_page_relative_path(file, arguments).string()) {
    const auto byte = static_cast<unsigned char>(c);
    address += std::isalnum(byte) != 0 || c == '/' || c == '.' ? std::string(1, c)
                                                               : format_text("%{:02X}", byte);
  }
  return format_text(R"(<a href="{}">{}</a>)", address, tag);
}

void measure(const Outcome& outcome, ByteView replaced, const Arguments& arguments, Row& row) {
  const std::vector<fs::path>& outputs = outcome.outputs;
  const bool is_pair = outputs.size() >= 2 && extension_of(outputs[0]) == ".npy";
  row.bytes_in = replaced.empty() ? fs::file_size(outcome.input) : replaced.size();
  row.bytes_out = fs::file_size(outputs[0]) + (is_pair ? fs::file_size(outputs[1]) : 0);
  if (image_format(read_file(outcome.input, kSignatureBytes)).empty()) return;
  const Bytes original =
      replaced.empty() ? read_file(outcome.input) : Bytes(replaced.begin(), replaced.end());
  const Bytes output =
      is_pair ? encode_picture(load_pair(outputs[0], outputs[1], arguments.pair), ".png").file
              : read_file(outputs[0]);
  Options options = arguments.options;
  if (arguments.batch.shared_palette) options.palette = Palette({Color{}});  // Any means sRGB.
  // A copy is its input, whatever the options say.
  if (outcome.action == Action::kept)
    options = {.format = Format::png, .max_pixels = options.max_pixels};
  const Remeasurement found = remeasure(original, output, options);
  row.pictures =
      thumbnail(found.before, "Before", replaced.empty() ? outcome.input : "", arguments) +
      thumbnail(found.after, "After", outputs[is_pair ? 1 : 0], arguments);
  if (const auto colors = count_distinct_colors(found.after.pixels, Palette::kMaxSize))
    row.colors = static_cast<double>(*colors);
  row.difference = found.difference;
}

// The last line vouches for all before it.
std::string seal_of(ByteView page) {
  return format_text("<!-- palettize {:016x} -->\n", content_of(page).digest);
}

}  // namespace

void ContactSheet::add(const Outcome& outcome, ByteView original) {
  Row row{.pictures = escaped(replace_absolute_paths(
              outcome.status == Status::failed ? outcome.error : outcome.reason, arguments_))};
  try {
    if (outcome.status != Status::failed && !outcome.outputs.empty())
      measure(outcome, original, arguments_, row);
  } catch (const std::runtime_error&) {
    // A file that is no picture that can be read back has a row without any.
  }
  const fs::path name = arguments_.command == run_batch
                            ? outcome.input.lexically_proximate(arguments_.inputs[0])
                            : get_page_relative_path(outcome.input, arguments_);
  const std::string html = format_text(
      "<tr class=\"{0}\"><td>{1}</td><td>{2}</td><td>{0}</td>{3}</tr>\n", name_of(outcome.status),
      escaped(name.string()), row.pictures, row.number_cells());
  const std::lock_guard lock(mutex_);
  rows_[outcome.input] = html;
  bytes_in_ += row.bytes_in;
  bytes_out_ += row.bytes_out;
  failures_ += outcome.status == Status::failed ? 1 : 0;
}

bool ContactSheet::is_unedited(const fs::path& path) {
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored)) return false;
  const Bytes file = read_file(path);
  const ByteView page =
      ByteView(file).first(file.size() - std::min(file.size(), seal_of({}).size()));
  return std::ranges::equal(ByteView(file).subspan(page.size()), seal_of(page));
}

Bytes ContactSheet::page() const {
  const auto before = static_cast<double>(bytes_in_);
  const auto after = static_cast<double>(bytes_out_);
  std::string body = format_text(
      R"(<p id="totals"><b>{} → {} ({:.0f}%), <span class="{}">{} failed</span></b></p>)"
      "<p>Choose a heading to sort by it, or a thumbnail to open its file. Higher PSNR and quality "
      "are better: at "
      "quality 90 a picture looks the same, and 70 is high.</p><table><thead><tr>",
      format_bytes(before), format_bytes(after), 100 * after / std::max(before, 1.0),
      failures_ > 0 ? "failed" : "", failures_);
  for (const char* heading : kHeadings)
    body += format_text("<th><button>{}</button></th>", heading);
  body += "</tr></thead><tbody>\n";
  for (const auto& row : rows_) body += row.second;
  Bytes page = html_page(format_text("{} file{}", rows_.size(), rows_.size() == 1 ? "" : "s"),
                         format_command_line(arguments_), body + "</tbody></table>\n");
  std::ranges::copy(seal_of(page), std::back_inserter(page));
  return page;
}

}  // namespace palettize::app
