// Reads a portable PDB, which gives the source file and line of each instruction of an assembly's methods.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "runtimes/dotnet/wire/event.h"

namespace longpole::dotnet {

struct MethodSource {
  struct Statement {
    std::uint32_t il_offset = 0;
    std::uint32_t line = 0;  // Zero if it is from another file than the method's first.
  };

  std::string file;
  std::vector<Statement> statements;  // By offset. Code that the compiler added belongs to the one before.
  std::vector<std::uint32_t> await_lines;

  [[nodiscard]] std::uint32_t line_at(std::uint32_t il_offset) const;
};

class PortablePdb {
 public:
  // Nothing if the bytes are not a portable PDB, or its tables are cut short.
  static std::optional<PortablePdb> parse(std::vector<std::uint8_t> bytes);

  // A move keeps the views into the bytes valid, and a copy would not.
  PortablePdb(PortablePdb&&) = default;
  PortablePdb& operator=(PortablePdb&&) = default;
  ~PortablePdb() = default;

  // The same as in the assembly that it was built with.
  [[nodiscard]] const nettrace::Guid& id() const { return id_; }
  // Nothing if the method has no source, or its record is damaged.
  [[nodiscard]] std::optional<MethodSource> source_of(std::uint32_t method_token) const;

 private:
  struct MethodRow {
    std::uint32_t document = 0;
    std::uint32_t statements = 0;
  };

  explicit PortablePdb(std::vector<std::uint8_t> bytes) : bytes_(std::move(bytes)) {}
  bool read_tables(Bytes pdb_stream, Bytes table_stream, Bytes guids);
  [[nodiscard]] Bytes blob(std::uint32_t index) const;
  [[nodiscard]] std::string document_name(std::uint32_t row) const;

  std::vector<std::uint8_t> bytes_;
  Bytes blobs_;
  nettrace::Guid id_{};
  // These tables hold indexes of blobs.
  std::vector<std::uint32_t> documents_;
  std::vector<MethodRow> methods_;
  std::map<std::uint32_t, std::uint32_t> awaits_;  // By a method's row.
};

}  // namespace longpole::dotnet
