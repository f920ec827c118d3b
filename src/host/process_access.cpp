#include "host/process_access.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cstdint>

#include "base/file_descriptor.h"

namespace longpole {
namespace {

constexpr std::string_view kPtraceSettings =
    "AmbientCapabilities=CAP_SYS_PTRACE and CapabilityBoundingSet=CAP_SYS_PTRACE";

Process this_process() {
  return find_process(ProcessId{::getpid()}).value_or(Process{});
}

std::uint64_t capabilities_beyond_ours(const Process& process) {
  return process.capabilities & ~this_process().capabilities;
}

Obstacle another_user(const Process& process, bool is_socket_in_sight) {
  const std::string cause = fmt::format("belongs to another user (uid {})", process.user);
  const bool needs_ptrace = !is_socket_in_sight && capabilities_beyond_ours(process) != 0;
  const std::string under_systemd =
      fmt::format("Under systemd: systemctl edit longpole, and set DynamicUser=no, User={} and Group={}{}.",
                  process.user, process.group, needs_ptrace ? fmt::format(", with {}", kPtraceSettings) : "");
  if (::geteuid() == 0) {
    return {cause + ", and longpole is root without all of root's capabilities",
            "Run longpole as that user, or give it CAP_SYS_PTRACE and CAP_DAC_OVERRIDE.\n" + under_systemd};
  }
  return {cause,
          fmt::format("Run longpole as that user (sudo -u '#{}') or as root. In a container, root also "
                      "needs the SYS_PTRACE capability.\n{}",
                      process.user, under_systemd)};
}

Obstacle find_obstacle(const Process& process, const std::string& denied_path) {
  if (process.user != ::geteuid()) return another_user(process, !denied_path.empty());
  if (!denied_path.empty()) {
    return {"has its socket behind the permissions of " + denied_path,
            fmt::format("Run longpole with the groups of the process too, such as gid {}.", process.group)};
  }
  const std::string closed = "keeps its socket in a folder that longpole does not share, and ";
  const std::string grant_ptrace = fmt::format(
      "Give longpole CAP_SYS_PTRACE: sudo does, as does Docker's --cap-add SYS_PTRACE.\n"
      "Under systemd: systemctl edit longpole, and set {}.",
      kPtraceSettings);
  if (capabilities_beyond_ours(process) != 0)
    return {closed + "has capabilities that longpole lacks", grant_ptrace};
  if (process.group != ::getegid()) {
    return {closed + fmt::format("runs with another group (gid {})", process.group),
            fmt::format("Run longpole with that group (sudo -g '#{0}').\nUnder systemd: systemctl edit "
                        "longpole, and set Group={0}.",
                        process.group)};
  }
  return {closed + "is closed to its own user, by a change of user, a user namespace or a security module",
          grant_ptrace};
}

// In Kubernetes only root gets capabilities. The profile "baseline" leaves it a container's usual ones, and
// "general" adds SYS_PTRACE.
std::string kubectl_flags_for(const Process& process) {
  const bool is_alike = process.user == ::geteuid() && process.group == ::getegid();
  const bool needs_ptrace = is_alike || (process.user != 0 && process.capabilities != 0);
  const std::string_view profile = needs_ptrace ? "general" : process.user == 0 ? "baseline" : "restricted";
  const std::string identity =
      needs_ptrace ? R"("runAsUser": 0, "runAsNonRoot": false)"
                   : fmt::format(R"("runAsUser": {}, "runAsGroup": {})", process.user, process.group);
  return fmt::format(R"(--profile {} --custom <(echo '{{"securityContext": {{{}}}}}'))", profile, identity);
}

}  // namespace

bool can_see_files_of(const Process& process) {
  return FileDescriptor(::open(process.path("root").c_str(), O_PATH | O_CLOEXEC)).is_open();
}

// Each line of mountinfo starts with a mount's id, and an id belongs to only one namespace.
bool shares_mounts_with(const Process& process) {
  const auto first_mount = [](const Process& each) {
    const std::string mounts = each.read("mountinfo");
    return mounts.substr(0, mounts.find('\n'));
  };
  return first_mount(process) == first_mount(this_process());
}

Obstacle obstacle_to(const Process& process, const std::string& denied_path) {
  Obstacle obstacle = find_obstacle(process, denied_path);
  // The kubelet sets this in every container.
  if (this_process().environment("KUBERNETES_SERVICE_HOST"))
    obstacle.remedy =
        fmt::format("With kubectl debug, use: {}\n{}", kubectl_flags_for(process), obstacle.remedy);
  return obstacle;
}

}  // namespace longpole
