#include "queries/sources/input_file.h"

#include <utility>

namespace longpole {
namespace {

constexpr const char* kHowToGetATrace =
    "Take a trace with: longpole latency HOST:6060 --save app.trace\n"
    "For .NET: longpole latency PID --save app.nettrace\n"
    "Or save a Go trace unchanged: curl -o app.trace 'http://HOST:6060/debug/pprof/trace?seconds=10'";

}  // namespace

InputFile::InputFile(const File& file, CaptureContext context) : Input(file, std::move(context)) {}

InputFile::InputFile(const File& file) : Input(file) {}

InputFile::InputFile(const Recording& recording, Warnings& warnings) : Input(recording, warnings) {}

RecognizedFile InputFile::recognize() {
  RecognizedFile recognized = recognize_file(start());
  if (const Runtime* runtime = recognized.runtime; recognized.type.format == Format::trace)
    filter_copy_with(
        [runtime](const std::function<void(Bytes)>& output) { return runtime->secret_filter(output); });
  return recognized;
}

const Runtime& InputFile::runtime_of_trace() const {
  if (runtime() == nullptr) refuse(kHowToGetATrace);
  return *runtime();
}

}  // namespace longpole
