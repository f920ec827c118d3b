#include <gmock/gmock.h>

#include "base/utf16.h"
#include "runtimes/dotnet/wire/secret_eraser.h"
#include "runtimes/dotnet/wire/writer.h"
#include "support/files.h"
#include "support/run_longpole.h"

namespace longpole::nettrace {
namespace {

using testing::HasSubstr;
using testing::Not;

std::string in_utf16(std::string_view text) {
  ByteWriter units;
  write_utf16(units, text);
  return std::string(as_text(units.bytes()));
}

// As the runtime writes them: ProcessInfo, and RuntimeInformation from two providers.
std::string trace_of(std::string_view command_line) {
  std::string bytes;
  TypeTable types;
  Writer writer({}, [&](Bytes block) { bytes += as_text(block); });
  const std::string info = in_utf16(command_line) + in_utf16("Linux");
  writer.write({.type = types.intern(
                    {.provider = "Microsoft-DotNETCore-EventPipe",
                     .id = 1,
                     .name = "ProcessInfo",
                     .fields = {{"CommandLine", FieldKind::utf16_string}, {"OS", FieldKind::utf16_string}}}),
                .payload = as_bytes(info)});
  const std::string runtime = std::string(25, '\1') + in_utf16(command_line) + std::string(16, '\2');
  for (const char* provider : {"Microsoft-Windows-DotNETRuntime", "Microsoft-Windows-DotNETRuntimeRundown"})
    writer.write({.type = types.intern({.provider = provider, .id = 187}), .payload = as_bytes(runtime)});
  writer.finish();
  return bytes;
}

std::string erased(std::string_view trace, std::size_t chunk_size) {
  std::string copy;
  SecretEraser eraser([&](Bytes bytes) { copy += as_text(bytes); });
  for (std::size_t at = 0; at < trace.size(); at += chunk_size)
    eraser.feed(as_bytes(trace.substr(at, chunk_size)));
  eraser.finish();
  return copy;
}

TEST(CommandLines, AreErasedFromACopyWhateverItsChunksAndWhereverItIsCut) {
  const std::string trace = trace_of("dotnet Shop.dll --password sesame");
  const std::string secret = in_utf16("sesame");
  const std::string copy = erased(trace, trace.size());
  EXPECT_EQ(copy.size(), trace.size());
  EXPECT_THAT(copy, HasSubstr(in_utf16("dotnet Shop.dll") + in_utf16("Linux")));
  EXPECT_THAT(copy, HasSubstr(in_utf16("dotnet Shop.dll") + std::string(16, '\2')));
  EXPECT_EQ(erased(trace, 1), copy);
  for (std::size_t size = 0; size <= trace.size(); ++size)
    ASSERT_THAT(erased(trace.substr(0, size), 100), Not(HasSubstr(secret))) << size;
}

TEST(CommandLines, InBytesSkippedAsDamageAreNotCopied) {
  const std::string whole = trace_of("dotnet Shop.dll --password sesame");
  constexpr std::size_t kBytesBeforeName = 15;
  const std::size_t block = whole.find("EventBlock") - kBytesBeforeName;
  const std::size_t size = whole.rfind("SPBlock") - kBytesBeforeName - block;
  // The block of events twice over: first with a broken tag, then as it should be.
  const std::string broken = '\x7f' + whole.substr(block + 1, size - 1);
  const std::string trace = whole.substr(0, block) + broken + whole.substr(block);
  const std::string good = erased(whole, whole.size());
  const std::string wanted = good.substr(0, block) + std::string(broken.size(), '\0') + good.substr(block);
  for (const std::size_t chunk_size : {std::size_t{1}, std::size_t{100}, trace.size()})
    EXPECT_EQ(erased(trace, chunk_size), wanted) << chunk_size;
  // With no block after them, they are left out like a last block that is cut short.
  EXPECT_EQ(erased(whole.substr(0, block) + broken, 100), good.substr(0, block));
}

TEST(CommandLines, WithoutArgumentsAreCopiedUnchanged) {
  const std::string trace = trace_of("dotnet Shop.dll");
  EXPECT_EQ(erased(trace, 7), trace);
}

TEST(CommandLines, OfAnotherToolsFileAreNeitherListedNorSaved) {
  const TempFolder folder;
  const std::string file = folder.add("a.nettrace", trace_of("dotnet Shop.dll --password sesame"));
  EXPECT_THAT(run_longpole({"events", file}).out, HasSubstr(R"(CommandLine="dotnet Shop.dll" OS=Linux)"));
  const std::string saved = folder.path() / "saved";
  run_longpole({"memory", file, "--save", saved});
  EXPECT_THAT(read_file(saved),
              testing::AllOf(HasSubstr(in_utf16("dotnet Shop.dll")), Not(HasSubstr(in_utf16("sesame")))));
}

}  // namespace
}  // namespace longpole::nettrace
