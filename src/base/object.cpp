#include "base/object.h"

#include <map>
#include <mutex>
#include <unordered_map>
#include <utility>

#include "base/log.h"

namespace clutch {
namespace {

struct Census {
  std::mutex mutex;
  std::uint64_t made = 0;
  std::unordered_map<Object*, std::uint64_t> serials;
};

/// Returns null unless CLUTCH_LOG asks for the memory report.
Census* census() {
  static Census* const instance = logging(LogLevel::memory) ? new Census : nullptr;
  return instance;
}

}  // namespace

Object::Object(ObjectKind own_kind) : Handle{.kind = own_kind} {
  if (Census* all = census()) {
    const std::lock_guard lock(all->mutex);
    all->serials.emplace(this, all->made++);
  }
}

Object::~Object() {
  kind.store(ObjectKind::destroyed, std::memory_order_relaxed);
  if (Census* all = census()) {
    const std::lock_guard lock(all->mutex);
    all->serials.erase(this);
  }
}

std::vector<Ref<Object>> held_objects() {
  std::map<std::uint64_t, Ref<Object>> by_age;
  if (Census* all = census()) {
    const std::lock_guard lock(all->mutex);
    for (const auto& [object, serial] : all->serials) {
      if (object->application_references() > 0) by_age[serial] = Ref<Object>::if_alive(*object);
    }
  }
  std::vector<Ref<Object>> held;
  for (auto& [serial, object] : by_age) {
    if (object) held.push_back(std::move(object));
  }
  return held;
}

}  // namespace clutch
