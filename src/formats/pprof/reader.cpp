#include "formats/pprof/reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <protozero/exception.hpp>
#include <utility>
#include <vector>

#include "base/text.h"
#include "formats/pprof/field_walk.h"
#include "formats/pprof/fields.h"
#include "formats/pprof/goroutine_text.h"
#include "formats/pprof/heap_text.h"
#include "formats/pprof/prune.h"
#include "formats/pprof/units.h"

namespace longpole::pprof {
namespace {

// Finds a table's row by its id. Most writers number the rows from one, and then no search is needed.
class Ids {
 public:
  void add(std::uint64_t id, std::size_t row) {
    if (others_.empty() && row == counted_ && id == row + 1) {
      ++counted_;
    } else {
      others_[id] = row;
    }
  }

  [[nodiscard]] std::size_t row_of(std::uint64_t id, std::string_view what) const {
    return id - 1 < counted_ && others_.empty() ? id - 1 : search(id, what);
  }

 private:
  [[nodiscard]] std::size_t search(std::uint64_t id, std::string_view what) const {
    if (const auto entry = others_.find(id); entry != others_.end()) return entry->second;
    if (id - 1 < counted_) return id - 1;
    throw Damage(fmt::format("{} {} is missing", what, id));
  }

  std::size_t counted_ = 0;
  boost::unordered_flat_map<std::uint64_t, std::size_t> others_;
};

// Reads one table at a time, each after those that it refers to.
class ProfileReader {
 public:
  ProfileReader(std::string_view bytes, const std::function<void(const Census&)>& approve) : bytes_(bytes) {
    const Census census = take_census(bytes);
    if (approve) approve(census);
    profile_.strings.reserve(census.strings);
    profile_.functions.reserve(census.functions);
    profile_.locations.reserve(census.locations);
    profile_.samples.reserve(census.samples);
    // These must never move, since the samples point into them.
    columns_->locations.reserve(census.frames);
    columns_->values.reserve(census.values);
    columns_->labels.reserve(census.labels);
    profile_.columns = columns_;
  }

  Profile read() {
    for_each(ProfileField::string, [this](std::string_view text) { profile_.strings.emplace_back(text); });
    if (profile_.strings.empty() || !profile_.strings.front().empty())
      throw Damage("it has no table of strings");
    for_each(ProfileField::sample_type,
             [this](std::string_view each) { profile_.sample_types.push_back(value_type(each)); });
    if (profile_.sample_types.empty()) throw Damage("it has no sample type");
    magnitudes_.resize(profile_.sample_types.size());
    read_header();
    for_each(ProfileField::mapping, [this](std::string_view each) { add_mapping(each); });
    for_each(ProfileField::function, [this](std::string_view each) { add_function(each); });
    for_each(ProfileField::location, [this](std::string_view each) { add_location(each); });
    for_each(ProfileField::sample, [this](std::string_view each) { add_sample(each); });
    for (std::size_t type = 0; type < magnitudes_.size(); ++type) {
      const Unit unit = unit_named(profile_.strings[profile_.sample_types[type].unit]);
      check_limit(magnitudes_[type], kMaxTotal / unit.size, "in the sum of its values");
    }
    prune(profile_.strings[drop_frames_], profile_.strings[keep_frames_], profile_);
    return std::move(profile_);
  }

 private:
  template <class Visit>
  void for_each(ProfileField wanted, Visit visit) const {
    for_each_field<ProfileField>(bytes_, [&](ProfileField field, const Value& value) {
      if (field == wanted) visit(value.bytes);
    });
  }

  [[nodiscard]] Profile::Text text(const Value& value) const {
    if (value.number >= profile_.strings.size())
      throw Damage(fmt::format("string {} is missing", value.number));
    return value.number;
  }

  [[nodiscard]] Profile::ValueType value_type(std::string_view bytes) const {
    Profile::ValueType type;
    for_each_field<ValueTypeField>(bytes, [&](ValueTypeField field, const Value& value) {
      if (field == ValueTypeField::type) type.type = text(value);
      if (field == ValueTypeField::unit) type.unit = text(value);
    });
    return type;
  }

  void read_header() {
    const std::size_t last_type = profile_.default_sample_type = profile_.sample_types.size() - 1;
    for_each_field<ProfileField>(bytes_, [&](ProfileField field, const Value& value) {
      if (field == ProfileField::drop_frames) drop_frames_ = text(value);
      if (field == ProfileField::keep_frames) keep_frames_ = text(value);
      if (field == ProfileField::time) profile_.time_ns = value.time();
      if (field == ProfileField::duration) profile_.duration_ns = value.time();
      if (field == ProfileField::period) profile_.period = value.signed_number();
      if (field == ProfileField::period_type) profile_.period_type = value_type(value.bytes);
      if (field == ProfileField::default_sample_type) {
        profile_.default_sample_type =
            profile_.find_sample_type(profile_.strings[text(value)]).value_or(last_type);
      }
    });
  }

  void add_mapping(std::string_view bytes) {
    std::uint64_t id = 0;
    std::uint64_t start = 0;
    Profile::Text file = 0;
    Profile::Text build = 0;
    for_each_field<MappingField>(bytes, [&](MappingField field, const Value& value) {
      if (field == MappingField::id) id = value.number;
      if (field == MappingField::start) start = value.number;
      if (field == MappingField::file) file = text(value);
      if (field == MappingField::build_id) build = text(value);
    });
    binaries_[id] = file;
    if (++profile_.mapping_count == 1)
      profile_.program = fmt::format("{} {} {:x}", profile_.strings[file], profile_.strings[build], start);
  }

  void add_function(std::string_view bytes) {
    Profile::Function function;
    for_each_field<FunctionField>(bytes, [&](FunctionField field, const Value& value) {
      if (field == FunctionField::id) functions_.add(value.number, profile_.functions.size());
      if (field == FunctionField::name) function.name = text(value);
      if (field == FunctionField::file) function.file = text(value);
    });
    profile_.functions.push_back(function);
  }

  [[nodiscard]] Profile::Text binary_of(std::uint64_t mapping) const {
    const auto known = binaries_.find(mapping);
    return known == binaries_.end() ? 0 : known->second;
  }

  void add_location(std::string_view bytes) {
    Profile::Location location;
    for_each_field<LocationField>(bytes, [&](LocationField field, const Value& value) {
      if (field == LocationField::id) locations_.add(value.number, profile_.locations.size());
      if (field == LocationField::mapping) location.binary = binary_of(value.number);
      if (field == LocationField::address) location.address = value.number;
      if (field == LocationField::line) add_line(value.bytes, location);
    });
    profile_.locations.push_back(std::move(location));
  }

  void add_line(std::string_view bytes, Profile::Location& location) const {
    std::uint64_t function = 0;
    std::int64_t number = 0;
    for_each_field<LineField>(bytes, [&](LineField field, const Value& value) {
      if (field == LineField::function) function = value.number;
      if (field == LineField::number) number = value.signed_number();
    });
    if (function != 0) location.lines.push_back({functions_.row_of(function, "function"), number});
  }

  void add_sample(std::string_view bytes) {
    Profile::Columns& columns = *columns_;
    const std::size_t first_location = columns.locations.size();
    const std::size_t first_value = columns.values.size();
    const std::size_t first_label = columns.labels.size();
    std::size_t frames = 0;
    for_each_field<SampleField>(bytes, [&](SampleField field, const Value& value) {
      if (field == SampleField::location) {
        value.for_each_number([&](std::uint64_t id) {
          const std::size_t location = locations_.row_of(id, "location");
          columns.locations.push_back(static_cast<std::uint32_t>(location));
          frames += std::max<std::size_t>(1, profile_.locations[location].lines.size());
        });
      } else if (field == SampleField::value) {
        value.for_each_number(
            [&](std::uint64_t each) { columns.values.push_back(static_cast<std::int64_t>(each)); });
      } else if (field == SampleField::label) {
        add_label(value.bytes);
      }
    });
    const Profile::Sample sample{std::span(columns.locations).subspan(first_location),
                                 std::span(columns.values).subspan(first_value),
                                 std::span(columns.labels).subspan(first_label)};
    if (sample.values.size() != profile_.sample_types.size()) {
      throw Damage(fmt::format("a sample has {} values for {} types", sample.values.size(),
                               profile_.sample_types.size()));
    }
    check_frames(frames, profile_.frame_count += frames);
    for (std::size_t type = 0; type < sample.values.size(); ++type) {
      const auto bits = static_cast<std::uint64_t>(sample.values[type]);
      check_limit(magnitudes_[type] += std::min(bits, 0 - bits), kMaxTotal, "in the sum of its values");
    }
    profile_.samples.push_back(sample);
  }

  void add_label(std::string_view bytes) {
    Profile::Label label;
    for_each_field<LabelField>(bytes, [&](LabelField field, const Value& value) {
      if (field == LabelField::key) label.key = text(value);
      if (field == LabelField::text) label.text = text(value);
      if (field == LabelField::number) label.number = value.signed_number();
    });
    if (label.text != 0 || label.number != 0) columns_->labels.push_back(label);
  }

  std::string_view bytes_;
  Profile profile_;
  std::shared_ptr<Profile::Columns> columns_ = std::make_shared<Profile::Columns>();
  Profile::Text drop_frames_ = 0;
  Profile::Text keep_frames_ = 0;
  boost::unordered_flat_map<std::uint64_t, Profile::Text> binaries_;
  Ids functions_;
  Ids locations_;
  std::vector<std::uint64_t> magnitudes_;  // The sum of absolute values, by sample type.
};

}  // namespace

std::optional<TranslatedText> translate_text(std::string_view text) {
  if (is_heap_text(text)) return translate_heap_text(text);
  if (is_goroutine_text(text)) return translate_goroutine_text(text);
  return std::nullopt;
}

Profile read_profile(Bytes bytes, const std::function<void(const Census&)>& approve) {
  try {
    const std::optional<TranslatedText> translated = translate_text(as_text(bytes));
    if (!translated) return ProfileReader(as_text(bytes), approve).read();
    Profile profile = ProfileReader(translated->profile, approve).read();
    profile.is_text = true;
    profile.is_cut = translated->is_cut;
    if (profile.is_cut)
      profile.warnings.add(Warning::truncated,
                           "the profile's last stacks are missing, and they may be its largest");
    if (translated->has_shortened_stacks)
      profile.warnings.add(Warning::over_limit,
                           "over " + with_commas(kMaxDumpedFrames) + " frames in a goroutine");
    return profile;
  } catch (const protozero::end_of_buffer_exception&) {
    throw Damage("it is cut short");
  } catch (const protozero::exception& error) {
    throw Damage(error.what());
  }
}

}  // namespace longpole::pprof
