#include <algorithm>

#include "internal/option_table.hpp"
#include "methods/table.hpp"
#include "options/values.hpp"
#include "palettize/codec.hpp"
#include "palettize/regions.hpp"

namespace palettize {
namespace {

using Text = std::string_view;

// The type of a field's value, whether or not the field is optional.
template <class T>
T get_value_type(T Options::*);
template <class T>
T get_value_type(std::optional<T> Options::*);

template <auto kField, auto kParse>
void set_parsed(Options& options, Text text) {
  options.*kField = kParse(text);
}

template <auto kField>
void set_number(Options& options, Text text) {
  options.*kField = parse_value<decltype(get_value_type(kField))>(text);
}

// `kChoices` lists the enumeration's names in its order.
template <auto kField, const Text& kChoices>
void set_choice(Options& options, Text text) {
  options.*kField = static_cast<decltype(get_value_type(kField))>(parse_choice(text, kChoices));
}

template <auto kField>
bool differs(const Options& options) {
  static const Options kDefaults;
  return options.*kField != kDefaults.*kField;
}

constexpr auto kMethodText = [] {
  std::array<char, 64> text{};
  char* end = text.data();
  for (const MethodSpec& method : kMethods) {
    if (end != text.data()) *end++ = '|';
    end = std::ranges::copy(method.name, end).out;
  }
  return text;
}();
constexpr Text kMethodChoices = kMethodText.data();
constexpr Text kBooleans = "false|true";
constexpr Text kMetadataRules = "keep|strip";
constexpr Text kResamplers = "area|nearest";
constexpr Text kEfforts = "fast|normal|max";
constexpr Text kGoals = "squared|visible";
constexpr Text kOrders = "bgr|rgb";
constexpr Text kAlphaModes = "keep|binary|flatten";
constexpr Text kSorts = "light|hue|share";
constexpr Text kInits = "split|kmeans++|random|mean";
constexpr Text kSpaces = "srgb|oklab|lab|xyb";
constexpr Text kAssigns = "nearest|votes";
constexpr Text kDithers = "none|diffusion|ordered|atkinson|bayer2|bayer4|bayer8|blue-noise";

constexpr unsigned kQuantize = get_command_bit(Command::quantize);
constexpr unsigned kCluster = get_command_bit(Command::cluster);
constexpr unsigned kPalette = get_command_bit(Command::palette);
constexpr unsigned kReconstruct = get_command_bit(Command::reconstruct);
constexpr unsigned kCompare = get_command_bit(Command::compare);
constexpr unsigned kStills = kQuantize | get_command_bit(Command::compress);
constexpr unsigned kClips = kQuantize | get_command_bit(Command::animate);
constexpr unsigned kPictures = kStills | kClips;
constexpr unsigned kColors = kPictures | kPalette;
constexpr unsigned kClustering = kColors | kCluster;
constexpr unsigned kAll = kClustering | kReconstruct | kCompare;

// The frame, the pixel limit and the channel order come before the files that are read with them.
constexpr auto kSpecs = std::to_array<OptionSpec>({
    {"frame", "N", ValueType::integer, "Files", "The frame or page to read, from 0",
     kStills | kCluster | kPalette | kCompare,
     kForFiles | kForLossless | kForcesConversion | kNotInPlace, set_number<&Options::frame>,
     differs<&Options::frame>},
    {"max-pixels", "N", ValueType::integer, "Files", "Refuse larger images (default 500000000)",
     kAll, kKeepsBytes | kForLossless, set_number<&Options::max_pixels>,
     differs<&Options::max_pixels>},
    {"metadata", kMetadataRules, ValueType::choice, "Files",
     "Text, EXIF and XMP (default: keep in place, else strip)", kQuantize, kForFiles | kForLossless,
     set_choice<&Options::metadata, kMetadataRules>, differs<&Options::metadata>},
    {"lossless", "", ValueType::flag, "Files", "Only repack; every pixel stays", kQuantize,
     kEveryday | kForFiles | kForLossless, set_choice<&Options::lossless, kBooleans>,
     differs<&Options::lossless>},
    {"colors", "K", ValueType::integer, "Palette", "How many colours or clusters", kClustering,
     kEveryday, set_number<&Options::colors>, differs<&Options::colors>},
    {"method", kMethodChoices, ValueType::choice, "Palette", "How to find them (default kmeans)",
     kClustering, kForBuiltPalettes, set_choice<&Options::method, kMethodChoices>,
     differs<&Options::method>},
    {"effort", kEfforts, ValueType::choice, "Palette",
     "Time against quality and size (default normal)", kClustering, kEveryday | kForLossless,
     set_choice<&Options::effort, kEfforts>, differs<&Options::effort>},
    {"goal", kGoals, ValueType::choice, "Palette", "Minimise squared sRGB error or visible error",
     kColors, 0, set_choice<&Options::goal, kGoals>, differs<&Options::goal>},
    {"seed", "N", ValueType::integer, "Palette", "Seed for random choices (default 0)", kClustering,
     0, set_number<&Options::seed>, differs<&Options::seed>},
    {"keep", "COLOUR", ValueType::color, "Palette", "Pin an entry, such as '#ff0000'; repeatable",
     kColors, kRepeatable | kNamesColors | kForBuiltPalettes,
     [](Options& o, Text t) { o.keep.push_back(parse_color(t)); }, differs<&Options::keep>},
    {"bits", "RGB", ValueType::integer, "Palette",
     "Only colours of so many bits, such as 565 or 332", kColors, kNamesColors | kForBuiltPalettes,
     [](Options& o, Text t) { o.bits = Bits{parse_value<int>(t)}; }, differs<&Options::bits>},
    {"sort", kSorts, ValueType::choice, "Palette",
     "The order of a built palette, after the kept colours", kStills | kPalette,
     kForcesConversion | kForStills | kForBuiltPalettes, set_choice<&Options::sort, kSorts>,
     differs<&Options::sort>},
    {"alpha", kAlphaModes, ValueType::choice, "Palette",
     "Keep transparency, make it on or off, or remove it", kColors, kForcesConversion,
     set_choice<&Options::alpha, kAlphaModes>, differs<&Options::alpha>},
    {"background", "COLOUR", ValueType::color, "Palette",
     "What shows through when flattening (default white), or a matte for binary alpha",
     kColors | kReconstruct, 0, set_parsed<&Options::background, parse_color>,
     differs<&Options::background>},
    {"channel-order", kOrders, ValueType::choice, "Palette",
     "Column order of .npy codebooks (default bgr)", kColors | kReconstruct, kForLossless,
     set_choice<&Options::channel_order, kOrders>, differs<&Options::channel_order>},
    {"init", kInits, ValueType::choice, "K-means",
     "First centres (default split; for cluster, kmeans++)", kClustering, kForKMeans,
     [](Options& o, Text t) {
       o.init = Init{parse_choice(t == "k-means++" ? "kmeans++" : t, kInits)};
     },
     differs<&Options::init>},
    {"restarts", "N", ValueType::integer, "K-means", "Starts to try, keeping the best", kClustering,
     kForKMeans, set_number<&Options::restarts>, differs<&Options::restarts>},
    {"max-iter", "N", ValueType::integer, "K-means", "Most iterations from one start", kClustering,
     kForKMeans, set_number<&Options::max_iter>, differs<&Options::max_iter>},
    {"tolerance", "T", ValueType::number, "K-means",
     "Stop when centres move less, as scikit-learn's tol", kClustering, kForKMeans,
     set_number<&Options::tolerance>, differs<&Options::tolerance>},
    {"distance", "euclidean|manhattan|P", ValueType::text_number, "K-means",
     "Minkowski distance, P from 1 to 64", kClustering, kForKMeans,
     set_parsed<&Options::distance, parse_distance>, differs<&Options::distance>},
    {"weights", "R,G,B", ValueType::numbers, "K-means", "Weight of each axis in the distance",
     kColors, kForKMeans,
     [](Options& o, Text t) { o.weights = parse_list<3>(t, "three numbers such as 3,4,2"); },
     differs<&Options::weights>},
    {"color-space", kSpaces, ValueType::choice, "K-means", "Where distances are measured", kColors,
     kForKMeans, set_choice<&Options::color_space, kSpaces>,
     [](const Options& o) { return o.color_space && o.color_space != ColorSpace::srgb; }},
    {"bandwidth", "R", ValueType::number, "Mean-shift",
     "Window radius in sRGB levels or the data's units (default: search within -k)", kClustering,
     kForMeanShift | kForcesConversion, set_number<&Options::bandwidth>,
     differs<&Options::bandwidth>},
    {"quantile", "Q", ValueType::number, "Mean-shift", "Estimate the radius as scikit-learn does",
     kClustering, kForMeanShift | kForcesConversion, set_number<&Options::quantile>,
     differs<&Options::quantile>},
    {"assign", kAssigns, ValueType::choice, "Mean-shift",
     "How colours join clusters (default nearest)", kStills | kCluster | kPalette,
     kForMeanShift | kForStills, set_choice<&Options::assign, kAssigns>, differs<&Options::assign>},
    {"palette", "FILE", ValueType::palette, "Labels",
     "Map to a file's colours, a list such as '#000,#fff', bw, gray4, gray16 or web", kColors,
     kEveryday | kNamesColors,
     [](Options& o,
        Text t) { o.palette = load_palette(t, o.channel_order, get_decode_options(o)); },
     differs<&Options::palette>},
    {"device-palette", "P", ValueType::text, "Labels",
     "Write these colours, or codes such as 0,1,3, in place of the palette's", kStills,
     kForStills | kNotInPlace, set_device_palette,
     [](const Options& o) { return o.device_palette || !o.device_codes.empty(); }},
    {"dither", kDithers, ValueType::choice, "Labels", "How to mix colours", kPictures, kEveryday,
     set_choice<&Options::dither, kDithers>, differs<&Options::dither>},
    {"dither-strength", "S", ValueType::number, "Labels", "From 0 to 1 (default 1)", kPictures, 0,
     set_number<&Options::dither_strength>, differs<&Options::dither_strength>},
    {"dot-gamma", "G", ValueType::number, "Labels",
     "Mix dots as sRGB to this power; 2.2 is like light (default 1)", kPictures, kNamesColors,
     set_number<&Options::dot_gamma>, differs<&Options::dot_gamma>},
    {"quality", "Q", ValueType::number, "Labels",
     "The smallest file that scores Q on SSIMULACRA2's scale, not pngquant's: 70 is high",
     kPictures, kEveryday, set_parsed<&Options::quality, parse_quality>,
     differs<&Options::quality>},
    {"min-quality", "Q", ValueType::number, "Labels", "Fail, writing nothing, below this score",
     kPictures, 0, set_number<&Options::min_quality>, differs<&Options::min_quality>},
    {"max-bytes", "N", ValueType::text_number, "Labels", "The best picture that fits, such as 200k",
     kPictures, kEveryday, set_parsed<&Options::max_bytes, parse_byte_count>,
     differs<&Options::max_bytes>},
    {"mask", "FILE", ValueType::mask, "Regions",
     "A grey weight for each pixel; black ones do not count", kStills | kCluster | kPalette,
     kForStills, [](Options& o, Text t) { o.mask = load_mask(t, {.max_pixels = o.max_pixels}); },
     [](const Options& o) { return !o.mask.empty(); }},
    {"smooth", "SP,SR", ValueType::numbers, "Regions",
     "First flatten texture, within these spatial and colour radii", kStills | kPalette,
     kForcesConversion | kNotInPlace | kForStills,
     [](Options& o, Text t) { o.smooth = parse_list<2>(t, "two radii such as 16,32"); },
     differs<&Options::smooth>},
    {"min-region", "N", ValueType::integer, "Regions",
     "Merge smaller regions, and remove fringes between inks", kStills,
     kForcesConversion | kNotInPlace | kForStills, set_number<&Options::min_region>,
     differs<&Options::min_region>},
    {"crop", "WxH+X+Y", ValueType::text, "Size", "First cut this part out of the upright picture",
     kPictures, kEveryday | kForcesConversion | kNotInPlace, set_parsed<&Options::crop, parse_crop>,
     differs<&Options::crop>},
    {"rotate", "90|180|270", ValueType::integer, "Size", "Then rotate it clockwise", kPictures,
     kForcesConversion | kNotInPlace, set_number<&Options::rotate>, differs<&Options::rotate>},
    {"resample", kResamplers, ValueType::choice, "Size",
     "Average areas (the default), or copy pixels, which may also enlarge", kPictures, 0,
     set_choice<&Options::resample, kResamplers>, differs<&Options::resample>},
    {"width", "N", ValueType::integer, "Size", "Shrink to fit this width, keeping the shape",
     kPictures, kEveryday | kForcesConversion | kNotInPlace, set_number<&Options::width>,
     differs<&Options::width>},
    {"height", "N", ValueType::integer, "Size", "Shrink to fit this height", kPictures,
     kEveryday | kForcesConversion | kNotInPlace, set_number<&Options::height>,
     differs<&Options::height>},
    {"cover", "", ValueType::flag, "Size",
     "Fill the width and the height exactly, and crop the rest", kPictures,
     kForcesConversion | kNotInPlace, set_choice<&Options::cover, kBooleans>,
     differs<&Options::cover>},
    {"fps", "F", ValueType::text_number, "Animation",
     "Frames per second (default: the clip's own, or 20 for stills)", kClips,
     kForcesConversion | kNotInPlace | kForAnimations, set_parsed<&Options::fps, parse_rate>,
     differs<&Options::fps>},
    {"start", "T", ValueType::text_number, "Animation", "Where to begin, as 2.5 or 1:30", kClips,
     kForcesConversion | kNotInPlace | kForAnimations, set_parsed<&Options::start, parse_seconds>,
     differs<&Options::start>},
    {"duration", "T", ValueType::text_number, "Animation", "How much to take", kClips,
     kForcesConversion | kNotInPlace | kForAnimations,
     set_parsed<&Options::duration, parse_seconds>, differs<&Options::duration>},
    {"speed", "F", ValueType::number, "Animation", "Play this many times as fast", kClips,
     kEveryday | kForcesConversion | kNotInPlace | kForAnimations, set_number<&Options::speed>,
     differs<&Options::speed>},
    {"bounce", "", ValueType::flag, "Animation", "Play forwards, and then backwards", kClips,
     kForcesConversion | kNotInPlace | kForAnimations, set_choice<&Options::bounce, kBooleans>,
     differs<&Options::bounce>},
    {"hold", "T", ValueType::text_number, "Animation", "Show the last frame this much longer",
     kClips, kForcesConversion | kNotInPlace | kForAnimations,
     set_parsed<&Options::hold, parse_seconds>, differs<&Options::hold>},
    {"loop", "N", ValueType::integer, "Animation",
     "How often it plays; 0 is for ever (default: the clip's own, or 0)", kClips,
     kForcesConversion | kNotInPlace | kForAnimations, set_number<&Options::loop>,
     differs<&Options::loop>},
    {"threads", "N", ValueType::integer, "Options", "Most threads to use (default: every core)",
     kAll, kKeepsBytes | kForLossless, set_number<&Options::threads>, differs<&Options::threads>},
});

}  // namespace

std::string OptionSpec::quote_field() const {
  std::string field = format_text("`{}`", name);
  std::ranges::replace(field, '-', '_');
  return field;
}

std::span<const OptionSpec> get_option_specs() { return kSpecs; }

const OptionSpec* find_set_option(const Options& options, OptionTrait trait) {
  const auto* found = std::ranges::find_if(
      kSpecs, [&](const OptionSpec& spec) { return spec.has(trait) && spec.is_set(options); });
  return found == kSpecs.end() ? nullptr : found;
}

void set_option(Options& options, std::string_view name, std::string_view text) {
  const auto* spec = std::ranges::find(kSpecs, name, &OptionSpec::name);
  if (spec == kSpecs.end()) throw UsageError(format_text("there is no option '{}'", name));
  try {
    spec->set(options, text);
  } catch (const UsageError& error) {
    throw UsageError(format_text("{}: {}", spec->quote_field(), error.what()));
  }
}

}  // namespace palettize
