#include "formats/pprof/merge.h"

#include <cstdint>
#include <map>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>
#include <vector>

#include "formats/pprof/fields.h"

namespace longpole::pprof {
namespace {

using protozero::pbf_reader;
using protozero::pbf_wire_type;
using protozero::pbf_writer;

// The messages of profile.proto that refer to strings or to each other.
enum class Message : std::uint8_t { value_type, sample, label, mapping, location, line, function };
// What a field holds. Each profile numbers its strings, mappings, locations and functions in its own way.
enum class Role : std::uint8_t { string, mapping, location, function, own_id, label, line, plain };

Role role_of(Message message, std::uint32_t field) {
  using enum Role;
  // The roles of each message's fields, starting at field 1.
  static const std::map<Message, std::vector<Role>> roles{
      {Message::value_type, {string, string}},
      {Message::sample, {location, plain, label}},
      {Message::label, {string, string, plain, string}},
      {Message::mapping, {own_id, plain, plain, plain, string, string}},
      {Message::location, {own_id, mapping, plain, line}},
      {Message::line, {function}},
      {Message::function, {own_id, string, string, string}}};
  const std::vector<Role>& known = roles.at(message);
  return field >= 1 && field <= known.size() ? known[field - 1] : plain;
}

class ProfileMerger {
 public:
  void add(protozero::data_view profile) {
    renumbered_.clear();
    std::uint64_t index = 0;
    for (pbf_reader fields(profile); fields.next(tag(ProfileField::string), pbf_wire_type::length_delimited);)
      renumbered_[{Role::string, index++}] = intern_string(fields.get_string());
    // A table is added after those that it refers to.
    add_table(profile, ProfileField::mapping, Message::mapping, Role::mapping);
    add_table(profile, ProfileField::function, Message::function, Role::function);
    add_table(profile, ProfileField::location, Message::location, Role::location);
    for (pbf_reader fields(profile); fields.next(tag(ProfileField::sample), pbf_wire_type::length_delimited);)
      out_.add_message(tag(ProfileField::sample), renumber(fields.get_message(), Message::sample).bytes);
    add_header(profile);
    is_first_ = false;
  }

  std::string finish() {
    out_.add_uint64(tag(ProfileField::duration), duration_);
    return merged_;
  }

 private:
  struct Row {
    std::uint64_t id = 0;
    std::string bytes;  // Without its id.
  };

  static constexpr std::uint32_t tag(ProfileField field) { return static_cast<std::uint32_t>(field); }

  std::uint64_t intern_string(const std::string& text) {
    const auto [entry, is_new] = strings_.try_emplace(text, strings_.size());
    if (is_new) out_.add_string(tag(ProfileField::string), text);
    return entry->second;
  }

  void add_table(protozero::data_view profile, ProfileField field, Message message, Role role) {
    std::map<std::string, std::uint64_t>& ids = rows_[role];
    for (pbf_reader fields(profile); fields.next(tag(field), pbf_wire_type::length_delimited);) {
      Row row = renumber(fields.get_message(), message);
      const auto [entry, is_new] = ids.try_emplace(row.bytes, ids.size() + 1);
      renumbered_[{role, row.id}] = entry->second;
      if (!is_new) continue;
      pbf_writer(row.bytes).add_uint64(1, entry->second);
      out_.add_message(tag(field), row.bytes);
    }
  }

  // The header is taken from the first profile, except that durations are summed.
  void add_header(protozero::data_view profile) {
    for (pbf_reader fields(profile); fields.next();) {
      const std::uint32_t number = fields.tag();
      const bool is_number = fields.wire_type() == pbf_wire_type::varint;
      const bool is_type =
          fields.wire_type() == pbf_wire_type::length_delimited &&
          (number == tag(ProfileField::sample_type) || number == tag(ProfileField::period_type));
      if (is_number && number == tag(ProfileField::duration)) {
        duration_ += fields.get_uint64();
      } else if (is_first_ && is_type) {
        out_.add_message(number, renumber(fields.get_message(), Message::value_type).bytes);
      } else if (is_first_ && is_number) {
        const bool is_plain = number == tag(ProfileField::time) || number == tag(ProfileField::period);
        out_.add_uint64(number, new_number(is_plain ? Role::plain : Role::string, fields.get_uint64()));
      } else {
        fields.skip();
      }
    }
  }

  Row renumber(pbf_reader fields, Message message) {
    Row row;
    pbf_writer out(row.bytes);
    while (fields.next()) {
      const std::uint32_t number = fields.tag();
      const Role role = role_of(message, number);
      if (fields.wire_type() == pbf_wire_type::varint) {
        const std::uint64_t value = fields.get_uint64();
        if (role == Role::own_id) row.id = value;
        if (role != Role::own_id) out.add_uint64(number, new_number(role, value));
      } else if (fields.wire_type() != pbf_wire_type::length_delimited) {
        fields.skip();
      } else if (role == Role::label || role == Role::line) {
        out.add_message(
            number,
            renumber(fields.get_message(), role == Role::line ? Message::line : Message::label).bytes);
      } else if (message == Message::sample && role == Role::location) {
        std::vector<std::uint64_t> stack;
        for (const std::uint64_t id : fields.get_packed_uint64()) stack.push_back(new_number(role, id));
        out.add_packed_uint64(number, stack.begin(), stack.end());
      } else {
        out.add_bytes(number, fields.get_view());
      }
    }
    return row;
  }

  // Zero stands for none in every table.
  [[nodiscard]] std::uint64_t new_number(Role role, std::uint64_t number) const {
    if (role == Role::plain) return number;
    const auto found = renumbered_.find({role, number});
    return found == renumbered_.end() ? 0 : found->second;
  }

  std::string merged_;
  pbf_writer out_{merged_};
  std::map<std::string, std::uint64_t> strings_;
  std::map<Role, std::map<std::string, std::uint64_t>> rows_;
  std::map<std::pair<Role, std::uint64_t>, std::uint64_t> renumbered_;  // For the profile being added.
  std::uint64_t duration_ = 0;
  bool is_first_ = true;
};

}  // namespace

std::string merge_profiles(std::span<const Bytes> profiles) {
  ProfileMerger merger;
  for (const Bytes profile : profiles) merger.add({as_text(profile).data(), profile.size()});
  return merger.finish();
}

}  // namespace longpole::pprof
