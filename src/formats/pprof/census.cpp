#include "formats/pprof/census.h"

#include "formats/pprof/field_walk.h"
#include "formats/pprof/fields.h"
#include "formats/pprof/limits.h"
#include "formats/pprof/profile.h"

namespace longpole::pprof {
namespace {

// An entry in a hash table of ids, just after the table has doubled.
constexpr std::uint64_t kBytesPerId = 48;

void count_sample(std::string_view sample, Census& census) {
  check_limit(++census.samples, kMaxSamples, "samples");
  std::uint64_t frames = 0;
  for_each_field<SampleField>(sample, [&](SampleField field, const Value& value) {
    if (field == SampleField::location) frames += value.count_numbers();
    if (field == SampleField::value) census.values += value.count_numbers();
    if (field == SampleField::label) ++census.labels;
  });
  check_frames(frames, census.frames += frames);
}

void count_location(std::string_view location, Census& census) {
  check_limit(++census.locations, kMaxLocations, "locations");
  for_each_field<LocationField>(location, [&](LocationField field, const Value& /*value*/) {
    if (field == LocationField::line) ++census.lines;
  });
}

}  // namespace

std::uint64_t Census::bytes_in_memory() const {
  return strings * sizeof(std::string) + string_bytes + (mappings + functions + locations) * kBytesPerId +
         functions * sizeof(Profile::Function) + locations * sizeof(Profile::Location) +
         lines * 2 * sizeof(Profile::Line) + samples * sizeof(Profile::Sample) +
         frames * sizeof(std::uint32_t) + values * sizeof(std::int64_t) + labels * sizeof(Profile::Label);
}

Census take_census(std::string_view profile) {
  Census census;
  std::uint64_t sample_types = 0;
  for_each_field<ProfileField>(profile, [&](ProfileField field, const Value& value) {
    switch (field) {
      case ProfileField::sample: count_sample(value.bytes, census); break;
      case ProfileField::location: count_location(value.bytes, census); break;
      case ProfileField::sample_type: check_limit(++sample_types, kMaxSampleTypes, "sample types"); break;
      case ProfileField::mapping: check_limit(++census.mappings, kMaxLocations, "mappings"); break;
      case ProfileField::function: check_limit(++census.functions, kMaxFunctions, "functions"); break;
      case ProfileField::string:
        check_limit(++census.strings, kMaxSamples, "strings");
        census.string_bytes += value.bytes.size();
        break;
      default: break;
    }
  });
  return census;
}

}  // namespace longpole::pprof
