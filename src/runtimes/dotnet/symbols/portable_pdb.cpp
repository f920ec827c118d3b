#include "runtimes/dotnet/symbols/portable_pdb.h"

#include <algorithm>
#include <bit>
#include <string_view>

namespace longpole::dotnet {
namespace {

constexpr std::uint32_t kMetadataSignature = 0x424a5342;
constexpr std::uint32_t kRowOfToken = 0xffffff;
constexpr std::size_t kLongestFileName = 4096;
// The kind of custom information that lists an async method's awaits.
constexpr nettrace::Guid kAwaitsKind{0xc5, 0x2a, 0xfd, 0x54, 0x25, 0xe9, 0x1a, 0x40,
                                     0x9c, 0x2a, 0xf9, 0x4f, 0x17, 0x10, 0x72, 0xf8};

enum PdbTable : std::uint8_t {
  kMethodTable = 0x06,
  kDocumentTable = 0x30,
  kMethodDebugTable,
  kScopeTable,
  kVariableTable,
  kConstantTable,
  kImportTable,
  kStateMachineTable,
  kCustomTable
};

// Custom information can belong to a row of any of these tables. Its index has a tag of five bits, which is
// zero for a method.
constexpr std::uint64_t kCustomParentTables = 0x003d'1dc9'0c92'4757;
constexpr int kCustomTagBits = 5;

using RowCounts = std::array<std::uint32_t, 64>;

// The first bits say whether the number has one, two or four bytes, with the highest first.
struct PackedNumber {
  std::uint32_t value = 0;
  int bits = 7;

  explicit PackedNumber(ByteCursor& cursor) : value(cursor.byte()) {
    if (value < 0x80) return;
    bits = value < 0xc0 ? 14 : 29;
    for (int more = bits / 8; more > 0; --more) value = value << 8 | cursor.byte();
    value &= (1U << bits) - 1;
  }

  // The sign is in the lowest bit.
  [[nodiscard]] std::int32_t as_signed() const {
    return static_cast<std::int32_t>(value >> 1) - ((value & 1) == 0 ? 0 : 1 << (bits - 1));
  }
};

std::uint32_t read_packed(ByteCursor& cursor) {
  return PackedNumber(cursor).value;
}

std::uint32_t read_index(ByteCursor& cursor, std::size_t width) {
  return width == 2 ? cursor.fixed<std::uint16_t>() : cursor.fixed<std::uint32_t>();
}

std::map<std::string_view, Bytes> find_streams(Bytes file) {
  std::map<std::string_view, Bytes> streams;
  ByteCursor root(file);
  if (root.fixed<std::uint32_t>() != kMetadataSignature) return streams;
  root.take(8);
  root.take(root.fixed<std::uint32_t>() + std::uint64_t{2});  // The version's name, and flags.
  for (auto count = root.fixed<std::uint16_t>(); count > 0 && root.ok(); --count) {
    const auto [offset, size] = root.fixed<std::array<std::uint32_t, 2>>();
    const std::string_view name = as_text(root.rest()).substr(0, as_text(root.rest()).find('\0'));
    root.take(name.size() / 4 * 4 + 4);
    streams[name] = ByteCursor(file, offset).take(size);
  }
  return streams;
}

void read_row_counts(ByteCursor& cursor, std::uint64_t tables, RowCounts& rows) {
  for (; tables != 0; tables &= tables - 1) rows.at(std::countr_zero(tables)) = cursor.fixed<std::uint32_t>();
}

std::size_t custom_parent_width(const RowCounts& rows) {
  for (std::uint64_t tables = kCustomParentTables; tables != 0; tables &= tables - 1) {
    if (rows.at(std::countr_zero(tables)) >= 1U << (16 - kCustomTagBits)) return 4;
  }
  return 2;
}

// Each record holds the steps from the one before. Returns the method's first document, or zero at damage.
std::uint32_t read_statements(ByteCursor records, std::uint32_t document, MethodSource& source) {
  read_packed(records);  // The signature of its variables.
  if (document == 0) document = read_packed(records);
  std::uint32_t current = document;
  std::uint32_t first_document = 0;
  std::uint32_t offset = 0;
  std::uint32_t line = 0;
  for (bool is_first = true; !records.at_end(); is_first = false) {
    const std::uint32_t step = read_packed(records);
    if (step == 0 && !is_first) {
      current = read_packed(records);
      continue;
    }
    if (offset + step < offset) return 0;
    offset += step;
    const std::uint32_t lines = read_packed(records);
    const std::uint32_t columns = read_packed(records);
    if (lines == 0 && columns == 0) continue;  // The compiler added this code.
    const PackedNumber line_step(records);
    read_packed(records);  // Its column.
    line += source.statements.empty() ? line_step.value : static_cast<std::uint32_t>(line_step.as_signed());
    if (source.statements.empty()) first_document = current;
    source.statements.push_back({offset, current == first_document ? line : 0});
  }
  return records.ok() ? first_document : 0;
}

}  // namespace

std::uint32_t MethodSource::line_at(std::uint32_t il_offset) const {
  const auto after = std::ranges::upper_bound(statements, il_offset, {}, &Statement::il_offset);
  // Optimised code often gives its first statement the offset of the compiler's own code before it.
  return statements.empty() ? 0 : (after == statements.begin() ? after : after - 1)->line;
}

std::optional<PortablePdb> PortablePdb::parse(std::vector<std::uint8_t> bytes) {
  PortablePdb pdb(std::move(bytes));
  std::map<std::string_view, Bytes> streams = find_streams(pdb.bytes_);
  pdb.blobs_ = streams["#Blob"];
  if (!pdb.read_tables(streams["#Pdb"], streams["#~"], streams["#GUID"])) return std::nullopt;
  return pdb;
}

bool PortablePdb::read_tables(Bytes pdb_stream, Bytes table_stream, Bytes guids) {
  // An index is as wide as its table needs, and some of those tables are in the assembly.
  RowCounts rows{};
  ByteCursor assembly(pdb_stream);
  id_ = assembly.fixed<nettrace::Guid>();
  assembly.take(8);  // The rest of the id, and the entry point.
  read_row_counts(assembly, assembly.fixed<std::uint64_t>(), rows);

  ByteCursor tables(table_stream);
  tables.take(6);
  const std::uint8_t wide_heaps = tables.byte();
  tables.byte();
  const auto present = tables.fixed<std::uint64_t>();
  tables.take(8);  // Which tables are sorted.
  read_row_counts(tables, present, rows);
  if (!assembly.ok() || std::countr_zero(present) < kDocumentTable) return false;

  const auto heap_width = [&](int bit) -> std::size_t { return (wide_heaps & bit) == 0 ? 2 : 4; };
  const auto row_width = [&](PdbTable table) -> std::size_t { return rows.at(table) <= 0xffff ? 2 : 4; };
  const std::size_t text_width = heap_width(1);
  const std::size_t guid_width = heap_width(2);
  const std::size_t blob_width = heap_width(4);
  const auto take_table = [&](PdbTable table, std::size_t row_size) {
    return ByteCursor(tables.take(rows.at(table) * row_size));
  };

  for (ByteCursor row = take_table(kDocumentTable, 2 * blob_width + 2 * guid_width); !row.at_end();) {
    documents_.push_back(read_index(row, blob_width));
    row.take(blob_width + 2 * guid_width);
  }
  for (ByteCursor row = take_table(kMethodDebugTable, row_width(kDocumentTable) + blob_width);
       !row.at_end();) {
    methods_.push_back({read_index(row, row_width(kDocumentTable)), read_index(row, blob_width)});
  }
  take_table(kScopeTable, row_width(kMethodTable) + row_width(kImportTable) + row_width(kVariableTable) +
                              row_width(kConstantTable) + 8);
  take_table(kVariableTable, 4 + text_width);
  take_table(kConstantTable, text_width + blob_width);
  take_table(kImportTable, row_width(kImportTable) + blob_width);
  take_table(kStateMachineTable, 2 * row_width(kMethodTable));
  const std::size_t parent_width = custom_parent_width(rows);
  for (ByteCursor row = take_table(kCustomTable, parent_width + guid_width + blob_width); !row.at_end();) {
    const std::uint32_t parent = read_index(row, parent_width);
    const Bytes kind =
        ByteCursor(guids, (read_index(row, guid_width) - std::uint64_t{1}) * kAwaitsKind.size())
            .take(kAwaitsKind.size());
    const std::uint32_t value = read_index(row, blob_width);
    if (parent % (1U << kCustomTagBits) == 0 && std::ranges::equal(kind, kAwaitsKind))
      awaits_[parent >> kCustomTagBits] = value;
  }
  return tables.ok();
}

Bytes PortablePdb::blob(std::uint32_t index) const {
  ByteCursor cursor(blobs_, index);
  return cursor.take(read_packed(cursor));
}

// A name is a separator, and then the blobs of the parts that it joins.
std::string PortablePdb::document_name(std::uint32_t row) const {
  if (row == 0 || row > documents_.size()) return {};
  ByteCursor parts(blob(documents_[row - 1]));
  const auto separator = parts.fixed<char>();
  std::string name;
  for (bool is_first = true; !parts.at_end(); is_first = false) {
    if (!is_first && separator != '\0') name += separator;
    const std::string_view part = as_text(blob(read_packed(parts)));
    if (name.size() + part.size() > kLongestFileName || part.find('\0') != std::string_view::npos) return {};
    name += part;
  }
  return name;
}

std::optional<MethodSource> PortablePdb::source_of(std::uint32_t method_token) const {
  const std::uint32_t row = method_token & kRowOfToken;
  if (row == 0 || row > methods_.size()) return std::nullopt;
  MethodSource source;
  const MethodRow method = methods_[row - 1];
  source.file = document_name(read_statements(ByteCursor(blob(method.statements)), method.document, source));
  if (source.file.empty()) return std::nullopt;

  if (const auto listed = awaits_.find(row); listed != awaits_.end()) {
    ByteCursor awaits(blob(listed->second));
    awaits.take(4);  // Where it catches exceptions.
    while (!awaits.at_end()) {
      source.await_lines.push_back(source.line_at(awaits.fixed<std::uint32_t>()));
      awaits.take(4);  // Where it resumes, and then in which method.
      read_packed(awaits);
    }
  }
  return source;
}

}  // namespace longpole::dotnet
