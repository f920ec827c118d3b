#include "analysis/report/duration_bands.h"

#include <algorithm>
#include <bit>

namespace longpole {
namespace {

constexpr std::size_t kBandBits = 3;
constexpr std::size_t kBandsInOctave = 1 << kBandBits;
// Shorter requests share the first band, and longer ones the last.
constexpr int kFirstBandShift = 3;
constexpr Nanos kShortestBanded = Nanos{kBandsInOctave} << kFirstBandShift;
constexpr Nanos kLongestBanded = kForever / 4;

Nanos start_of_band(std::size_t band) {
  return static_cast<Nanos>(kBandsInOctave + band % kBandsInOctave)
         << (kFirstBandShift + band / kBandsInOctave);
}

}  // namespace

std::size_t DurationBands::band_of(Nanos duration) {
  const auto units =
      static_cast<std::uint64_t>(std::clamp(duration, kShortestBanded, kLongestBanded)) >> kFirstBandShift;
  const std::size_t octave = static_cast<std::size_t>(std::bit_width(units)) - kBandBits - 1;
  return kBandsInOctave * octave + (units >> octave) - kBandsInOctave;
}

void DurationBands::add(Dot request, std::size_t room) {
  const std::size_t index = band_of(request.duration);
  if (index >= bands_.size()) bands_.resize(index + 1);
  Band& band = bands_[index];
  ++count_;
  if ((band.count++ & (band.stride - 1)) != 0) return;
  band.dots.push_back(request);
  if (band.dots.size() < room) return;
  for (std::size_t place = 0; place < band.dots.size(); place += 2) band.dots[place / 2] = band.dots[place];
  band.dots.resize((band.dots.size() + 1) / 2);
  band.stride *= 2;
}

std::size_t DurationBands::median_band() const {
  std::size_t band = 0;
  for (std::uint64_t below = 0; band < bands_.size(); ++band) {
    below += bands_[band].count;
    if (2 * below >= count_) break;
  }
  return band;
}

std::vector<DurationBands::Bar> DurationBands::histogram() const {
  std::vector<Bar> bars;
  for (std::size_t band = 0; band < bands_.size(); ++band) {
    if (bands_[band].count > 0)
      bars.push_back({start_of_band(band), start_of_band(band + 1), bands_[band].count});
  }
  return bars;
}

std::vector<DurationBands::Dot> DurationBands::dots(std::size_t limit) const {
  const auto count_with = [this](std::size_t room) {
    std::size_t count = 0;
    for (const Band& band : bands_) count += std::min(room, band.dots.size());
    return count;
  };
  std::size_t room = std::max<std::size_t>(limit, 1);
  while (room > 1 && count_with(room) > limit) room = room * 3 / 4;

  std::vector<Dot> chosen;
  for (const Band& band : bands_) {
    const std::size_t count = std::min(room, band.dots.size());
    for (std::size_t index = 0; index < count; ++index)
      chosen.push_back(band.dots[index * band.dots.size() / count]);
  }
  return chosen;
}

}  // namespace longpole
