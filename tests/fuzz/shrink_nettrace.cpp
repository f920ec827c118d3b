// Cuts a .NET recording down to a seed for the fuzzer: a few events in a row, and the methods on their
// stacks.
#include <array>
#include <exception>
#include <iostream>
#include <map>
#include <optional>
#include <set>
#include <span>

#include "base/text.h"
#include "runtimes/dotnet/named_file.h"
#include "runtimes/dotnet/wire/event_pass.h"
#include "runtimes/dotnet/wire/runtime_events.h"
#include "runtimes/dotnet/wire/writer.h"

namespace longpole {
namespace {

constexpr int kEventsKept = 300;
// Samples and their pauses would crowd out the rest.
constexpr int kEventsOfAKind = 25;
constexpr std::uint32_t kMethodLoad = 143;
constexpr std::uint32_t kMethodInRundown = 144;
constexpr std::uint32_t kRundownEnd = 146;

// Sees the recording twice: to learn which addresses are used, and to write.
class Shrinker final : public dotnet::EventPass {
 public:
  explicit Shrinker(std::string first_provider) : first_provider_(std::move(first_provider)) {}

  void begin(const nettrace::TraceHeader& header) override {
    kept_ = 0;
    kept_of_kind_.clear();
    if (++passes_ == 2) writer_.emplace(header, [](Bytes bytes) { std::cout << as_text(bytes); });
  }
  [[nodiscard]] bool wants(const nettrace::EventType& /*type*/) const override { return true; }
  void on_event(const nettrace::Event& event) override {
    if (!keeps(event)) return;
    if (writer_) return writer_->write(event);
    addresses_.insert(event.stack.begin(), event.stack.end());
  }
  void finish() {
    if (writer_) writer_->finish();
  }

 private:
  bool keeps(const nettrace::Event& event) {
    const nettrace::EventType& type = *event.type;
    const bool is_rundown = type.provider == dotnet::kRundownProvider;
    if (type.id == (is_rundown ? kMethodInRundown : kMethodLoad)) {
      ByteCursor method(event.payload);
      method.take(16);
      const auto start = method.fixed<nettrace::Address>();
      const auto used = addresses_.lower_bound(start);
      return writer_ && used != addresses_.end() && *used - start < method.fixed<std::uint32_t>();
    }
    if (is_rundown) return type.id == kRundownEnd;
    if (type.provider == "Longpole") return true;
    if (kept_ == 0 && !contains(type.provider, first_provider_)) return false;
    if (++kept_of_kind_[type.index] > kEventsOfAKind) return false;
    return ++kept_ <= kEventsKept;
  }

  std::string first_provider_;
  int passes_ = 0;
  int kept_ = 0;
  std::map<std::size_t, int> kept_of_kind_;
  std::set<nettrace::Address> addresses_;
  std::optional<nettrace::Writer> writer_;
};

}  // namespace
}  // namespace longpole

int main(int argc, char** argv) {
  const std::span arguments(argv, static_cast<std::size_t>(argc));
  try {
    if (arguments.size() == 3) {
      longpole::Input input({arguments[1]});
      longpole::dotnet::NamedFile file(input);
      longpole::Shrinker shrinker(arguments[2]);
      file.replay(std::array<longpole::dotnet::EventPass*, 1>{&shrinker});
      file.replay(std::array<longpole::dotnet::EventPass*, 1>{&shrinker});
      shrinker.finish();
      return 0;
    }
    std::cerr << "usage: shrink_nettrace FILE PROVIDER_OF_THE_FIRST_EVENT >SEED\n";
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
  }
  return 2;
}
