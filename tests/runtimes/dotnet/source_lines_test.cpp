#include "runtimes/dotnet/live/sessions/source_lines.h"

#include <gmock/gmock.h>

#include <random>

#include "base/utf16.h"
#include "runtimes/dotnet/symbols/embedded_pdb.h"
#include "support/files.h"

namespace longpole::dotnet {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using FileBytes = std::vector<std::uint8_t>;

// Sample.LoadAsync's own stub is the first method, and the one that runs its body the second.
constexpr std::uint32_t kBodyToken = 0x06000002;
constexpr Address kBodyStart = 0x5000;

FileBytes sample_file(const std::string& name) {
  const std::string bytes = read_file(LONGPOLE_ROOT "/tests/runtimes/dotnet/pdb/" + name);
  return {bytes.begin(), bytes.end()};
}

// Gives SourceLines a rundown of that one method, in a module that asks for the PDB `id`.
std::vector<MethodLines> lines_from(const std::map<std::string, FileBytes>& files, const nettrace::Guid& id) {
  std::vector<MethodLines> found;
  SourceLines lines(
      [&](const std::string& path) { return files.contains(path) ? files.at(path) : FileBytes(); },
      [&](const MethodLines& each) { found.push_back(each); });
  const nettrace::EventType type{std::string(kRundownProvider)};
  const auto raise = [&](EventKind kind, const ByteWriter& payload) {
    lines.follow(kind, {.type = &type, .payload = payload.bytes()});
  };

  // Its machine code is a prologue, then a late part of its IL, and then an early one.
  ByteWriter offsets =
      ByteWriter().fixed<std::uint64_t>(7).fixed<std::array<char, 9>>({}).fixed<std::uint16_t>(3);
  raise(EventKind::native_offsets, offsets.fixed<std::array<std::int32_t, 6>>({-2, 30, 150, 0, 40, 20}));
  ByteWriter method = ByteWriter()
                          .fixed<std::array<std::uint64_t, 3>>({7, 1, kBodyStart})
                          .fixed<std::array<std::uint32_t, 3>>({100, kBodyToken, 0});
  write_utf16(method, "App.Sample+<LoadAsync>d__0");
  raise(EventKind::method_rundown, method);
  ByteWriter module = ByteWriter().fixed<std::array<std::uint64_t, 3>>({1});
  write_utf16(module, "/app/sample.dll");
  write_utf16(module, "");
  raise(EventKind::module_rundown, module.fixed<std::uint16_t>(0).fixed<nettrace::Guid>(id));
  raise(EventKind::rundown_complete, {});
  return found;
}

nettrace::Guid id_of_pdb(const FileBytes& pdb) {
  return PortablePdb::parse(pdb).value().id();
}

void expect_samples_lines(const std::vector<MethodLines>& found) {
  ASSERT_EQ(found.size(), 1);
  const MethodLines lines = parse_method_lines(method_lines_payload(found.front()).bytes()).value();
  EXPECT_EQ(lines.file, "/src/tests/runtimes/dotnet/pdb/Sample.cs");
  EXPECT_THAT(lines.await_lines, ElementsAre(8, 12));
  EXPECT_EQ(lines.line_of_call(kBodyStart + 20), 0);
  EXPECT_EQ(lines.line_of_call(kBodyStart + 40), 12);
  EXPECT_EQ(lines.line_of_call(kBodyStart + 41), 8);
}

TEST(SourceLines, ComeFromAPdbBesideTheAssembly) {
  const FileBytes pdb = sample_file("sample.pdb");
  expect_samples_lines(lines_from({{"/app/sample.pdb", pdb}}, id_of_pdb(pdb)));
}

TEST(SourceLines, ComeFromAnEmbeddedPdbEvenWithAStaleOneBesideIt) {
  const FileBytes assembly = sample_file("sample.dll");
  expect_samples_lines(
      lines_from({{"/app/sample.dll", assembly}, {"/app/sample.pdb", sample_file("sample.pdb")}},
                 id_of_pdb(embedded_pdb_of(assembly))));
}

TEST(SourceLines, AreLeftOutForAMissingForeignOrCutPdb) {
  const FileBytes pdb = sample_file("sample.pdb");
  EXPECT_THAT(lines_from({}, id_of_pdb(pdb)), IsEmpty());
  EXPECT_THAT(
      lines_from({{"/app/sample.pdb", pdb}, {"/app/sample.dll", sample_file("sample.dll")}}, {1, 2, 3}),
      IsEmpty());
  for (auto end = pdb.begin(); end < pdb.end(); end += std::min<std::ptrdiff_t>(37, pdb.end() - end)) {
    EXPECT_THAT(lines_from({{"/app/sample.pdb", {pdb.begin(), end}}}, id_of_pdb(pdb)), IsEmpty());
  }
}

TEST(SourceLines, OfADamagedPdbAreStillFitToBeSaved) {
  const FileBytes pdb = sample_file("sample.pdb");
  const nettrace::Guid id = id_of_pdb(pdb);
  std::mt19937 random(1);  // NOLINT(cert-msc*,bugprone-random-generator-seed): the test must repeat.
  int answered = 0;
  for (int round = 0; round < 500; ++round) {
    FileBytes damaged = pdb;
    for (int flip = 0; flip < 20; ++flip)
      damaged[random() % damaged.size()] = static_cast<std::uint8_t>(random());
    for (const MethodLines& lines : lines_from({{"/app/sample.pdb", damaged}}, id)) {
      EXPECT_TRUE(parse_method_lines(method_lines_payload(lines).bytes()));
      ++answered;
    }
  }
  EXPECT_GT(answered, 0);
  EXPECT_LT(answered, 500);
}

}  // namespace
}  // namespace longpole::dotnet
