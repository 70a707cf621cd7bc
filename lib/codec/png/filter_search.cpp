#include "codec/png/filter_search.hpp"

#include <array>
#include <cmath>
#include <numeric>

#include "base/arithmetic.hpp"
#include "base/effort.hpp"
#include "base/parallel.hpp"
#include "codec/png/deflate.hpp"

namespace palettize {
namespace {

using Filters = std::vector<PngFilter>;

constexpr std::array kFilters{PngFilter::none, PngFilter::sub, PngFilter::up, PngFilter::average,
                              PngFilter::paeth};

// The rule that the PNG specification suggests (12.8).
double sum_of_magnitudes(ByteView row) {
  std::size_t sum = 0;
  for (const std::uint8_t byte : row) sum += std::min<unsigned>(byte, 256 - byte);
  return static_cast<double>(sum);
}

// Less a term that all rows of one length share.
double entropy(ByteView row) {
  std::array<int, 256> counts{};
  for (const std::uint8_t byte : row) ++counts[byte];
  double bits = 0;
  for (const int count : counts) bits -= count > 1 ? count * std::log2(count) : 0;
  return bits;
}

// Some rows under each filter. A screenshot's text and its photograph want different ones.
class Band {
 public:
  Band(const PngForm& form, int begin, int end) : rows_(end - begin) {
    for (std::size_t i = 0; i < kFilters.size(); ++i)
      filtered_[i] = filtered_rows(form, kFilters[i], begin, end);
  }

  [[nodiscard]] std::vector<Filters> candidates(Effort effort) const {
    std::vector<Filters> found{Filters(rows_, PngFilter::none), by_least(sum_of_magnitudes)};
    if (effort == Effort::fast) return found;
    found.push_back(by_least(entropy));
    for (const PngFilter filter : std::span(kFilters).subspan(1)) {
      if (effort == Effort::max || filter != PngFilter::average) found.emplace_back(rows_, filter);
    }
    if (effort == Effort::max) found.push_back(by_trial());
    return found;
  }

  [[nodiscard]] int rows() const { return rows_; }

  /// Its first `count` rows.
  [[nodiscard]] Bytes with(const Filters& filters, int count) const {
    Bytes data;
    for (int y = 0; y < count; ++y) append(data, row(filters[y], y));
    return data;
  }

 private:
  [[nodiscard]] ByteView row(PngFilter filter, int y) const {
    const std::size_t size = filtered_[0].size() / rows_;
    return ByteView(filtered_[static_cast<std::size_t>(filter)]).subspan(y * size, size);
  }

  template <class Cost>
  [[nodiscard]] PngFilter cheapest(int y, Cost cost) const {
    std::array<double, kFilters.size()> costs{};
    std::ranges::transform(kFilters, costs.begin(),
                           [&](PngFilter filter) { return cost(row(filter, y)); });
    return kFilters[std::ranges::min_element(costs) - costs.begin()];
  }

  [[nodiscard]] Filters by_least(double (*cost)(ByteView)) const {
    Filters filters(rows_);
    for (int y = 0; y < rows_; ++y) filters[y] = cheapest(y, cost);
    return filters;
  }

  // Each row takes the filter that deflates best after the last few rows.
  [[nodiscard]] Filters by_trial() const {
    constexpr std::size_t kRowsInTrial = 5;
    constexpr int kLevel = 4;
    DeflateMeter meter(kLevel);
    Filters filters(rows_);
    const std::size_t size = row(PngFilter::none, 0).size();
    Bytes recent;
    for (int y = 0; y < rows_; ++y) {
      if (recent.size() == kRowsInTrial * size)
        recent.erase(recent.begin(), recent.begin() + static_cast<std::ptrdiff_t>(size));
      recent.resize(recent.size() + size);
      std::uint8_t* last = &recent[recent.size() - size];
      filters[y] = cheapest(y, [&](ByteView candidate) {
        std::ranges::copy(candidate, last);
        return static_cast<double>(meter.size_of(recent));
      });
      std::ranges::copy(row(filters[y], y), last);
    }
    return filters;
  }

  int rows_;
  std::array<Bytes, kFilters.size()> filtered_;
};

struct Choice {
  Filters filters;
  std::size_t size = 0;
};

// Grainy rows are the slowest to deflate, and are so alike that a few of them tell enough.
int rows_worth_trying(const Band& band, const Filters& likely, Effort effort) {
  constexpr int kOneIn = 8;
  constexpr std::size_t kLeastSample = 16 << 10;
  constexpr std::size_t kGrainyBelowRatio = 4;
  if (effort == Effort::max) return band.rows();
  const int few = divide_up(band.rows(), kOneIn);
  const Bytes sample = band.with(likely, few);
  const bool is_enough = sample.size() >= kLeastSample &&
                         DeflateMeter(1).size_of(sample) * kGrainyBelowRatio > sample.size();
  return is_enough ? few : band.rows();
}

// A quick search for repeats underrates unfiltered rows, so they and the best others meet again.
Choice choose(const Band& band, Effort effort) {
  std::vector<Choice> choices;
  for (Filters& filters : band.candidates(effort)) choices.push_back({std::move(filters)});
  const int rows = rows_worth_trying(band, choices[1].filters, effort);
  const auto rank = [&](std::span<Choice> rivals, int level) {
    DeflateMeter meter(level);
    for (Choice& rival : rivals)
      rival.size = meter.size_of(band.with(rival.filters, rows)) * band.rows() / rows;
    std::ranges::stable_sort(rivals, {}, &Choice::size);
  };
  if (choices.size() > 2) rank(std::span(choices).subspan(1), by_effort(effort, 1, 1, 6));
  choices.resize(by_effort(effort, 2, 2, 4));
  rank(choices, by_effort(effort, 2, 7, 9));
  return std::move(choices[0]);
}

Choice choose_filters(const PngForm& form, Effort effort) {
  constexpr std::size_t kBandBytes = 256 << 10;
  const int height = form.header.size.height;
  const std::size_t size = (form.header.row_bytes(form.header.size.width) + 1) * height;
  const auto rows = static_cast<int>(divide_up<std::size_t>(height, divide_up(size, kBandBytes)));
  std::vector<Choice> bands(divide_up(height, rows));
  parallel_for(bands.size(), [&](std::size_t i) {
    const int begin = static_cast<int>(i) * rows;
    bands[i] = choose(Band(form, begin, std::min(begin + rows, height)), effort);
  });
  Choice whole{.size = form.chunks.size()};
  for (const Choice& band : bands) {
    whole.filters.insert(whole.filters.end(), band.filters.begin(), band.filters.end());
    whole.size += band.size;
  }
  return whole;
}

}  // namespace

Bytes write_smallest_png(std::span<const PngForm> forms, Effort effort) {
  std::vector<Choice> choices;
  for (const PngForm& form : forms) choices.push_back(choose_filters(form, effort));
  const auto best = std::ranges::min_element(choices, {}, &Choice::size);
  return write_png_form(forms[best - choices.begin()], by_effort(effort, 5, 9, kSmallestLevel),
                        best->filters);
}

}  // namespace palettize
