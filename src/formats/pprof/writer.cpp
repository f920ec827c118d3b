#include "formats/pprof/writer.h"

#include <protozero/pbf_builder.hpp>

#include "formats/pprof/fields.h"

namespace longpole::pprof {
namespace {

using protozero::pbf_builder;

template <class Field, class Build>
std::string message(Build build) {
  std::string bytes;
  pbf_builder<Field> builder(bytes);
  build(builder);
  return bytes;
}

void append(std::string& bytes, ProfileField field, std::string_view content) {
  pbf_builder<ProfileField>(bytes).add_bytes(field, content.data(), content.size());
}

}  // namespace

Writer::Writer(const Header& header) {
  text("");
  for (const ValueType& type : header.sample_types)
    append(tables_, ProfileField::sample_type, value_type(type));
  if (header.period != 0) append(tables_, ProfileField::period_type, value_type(header.period_type));
  tables_ += message<ProfileField>([&](auto& profile) {
    profile.add_int64(ProfileField::period, header.period);
    profile.add_int64(ProfileField::time, header.time_ns);
    profile.add_int64(ProfileField::duration, header.duration_ns);
    profile.add_uint64(ProfileField::default_sample_type, text(header.default_sample_type));
  });
}

void Writer::add_sample(std::span<const Frame> stack, std::span<const std::int64_t> values,
                        std::span<const Label> labels) {
  std::vector<std::uint64_t> locations;
  for (const Frame& frame : stack) locations.push_back(location(frame));
  append(samples_, ProfileField::sample, message<SampleField>([&](auto& sample) {
           sample.add_packed_uint64(SampleField::location, locations.begin(), locations.end());
           sample.add_packed_int64(SampleField::value, values.begin(), values.end());
           for (const Label& label : labels) {
             sample.add_message(SampleField::label, message<LabelField>([&](auto& fields) {
                                  fields.add_uint64(LabelField::key, text(label.key));
                                  if (!label.text.empty())
                                    fields.add_uint64(LabelField::text, text(label.text));
                                  if (label.number != 0) fields.add_int64(LabelField::number, label.number);
                                }));
           }
         }));
}

std::uint64_t Writer::text(std::string_view string) {
  if (const auto known = texts_.find(string); known != texts_.end()) return known->second;
  append(strings_, ProfileField::string, string);
  return texts_.emplace(string, texts_.size()).first->second;
}

std::string Writer::value_type(const ValueType& value) {
  return message<ValueTypeField>([&](auto& fields) {
    fields.add_uint64(ValueTypeField::type, text(value.type));
    fields.add_uint64(ValueTypeField::unit, text(value.unit));
  });
}

std::uint64_t Writer::function(const Frame& frame) {
  const std::uint64_t name = text(frame.function);
  const std::uint64_t file = text(frame.file);
  const auto added = functions_.try_emplace({name, file}, functions_.size() + 1);
  const std::uint64_t id = added.first->second;
  if (!added.second) return id;
  append(tables_, ProfileField::function, message<FunctionField>([&](auto& fields) {
           fields.add_uint64(FunctionField::id, id);
           fields.add_uint64(FunctionField::name, name);
           fields.add_uint64(FunctionField::file, file);
         }));
  return id;
}

std::uint64_t Writer::location(const Frame& frame) {
  const std::uint64_t function_id = frame.address == 0 ? function(frame) : 0;
  const std::uint64_t place = frame.address == 0 ? static_cast<std::uint64_t>(frame.line) : frame.address;
  const auto added = locations_.try_emplace({function_id, place}, locations_.size() + 1);
  const std::uint64_t id = added.first->second;
  if (!added.second) return id;
  append(tables_, ProfileField::location, message<LocationField>([&](auto& fields) {
           fields.add_uint64(LocationField::id, id);
           if (frame.address != 0) {
             fields.add_uint64(LocationField::address, frame.address);
             return;
           }
           fields.add_message(LocationField::line, message<LineField>([&](auto& line) {
                                line.add_uint64(LineField::function, function_id);
                                line.add_int64(LineField::number, frame.line);
                              }));
         }));
  return id;
}

}  // namespace longpole::pprof
