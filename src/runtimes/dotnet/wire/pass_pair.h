#pragma once

#include <array>

#include "runtimes/dotnet/wire/event_pass.h"

namespace longpole::dotnet {

// Feeds two passes from one stream of events.
class PassPair final : public EventPass {
 public:
  PassPair(EventPass& one, EventPass& other) : members_{{{&one}, {&other}}} {}

  void begin(const nettrace::TraceHeader& header) override {
    for (const Member& member : members_) member.pass->begin(header);
  }
  [[nodiscard]] bool wants(const nettrace::EventType& type) const override {
    return members_[0].pass->wants(type) || members_[1].pass->wants(type);
  }
  void on_event(const nettrace::Event& event) override {
    for (Member& member : members_) {
      if (member.wanted.by(*member.pass, *event.type)) member.pass->on_event(event);
    }
  }
  void on_lost(std::uint64_t events) override {
    for (const Member& member : members_) member.pass->on_lost(events);
  }

 private:
  struct Member {
    EventPass* pass = nullptr;
    WantedTypes wanted;
  };

  std::array<Member, 2> members_;
};

}  // namespace longpole::dotnet
