#include "base/recycled.h"

#include <pthread.h>

#include <optional>
#include <utility>

namespace clutch {
namespace {

/// The limit is enough for the commands that one poll retires. Under AddressSanitizer it is zero,
/// as the sanitizer must see every block freed.
#ifdef __SANITIZE_ADDRESS__
constexpr std::size_t most_spare = 0;
#else
constexpr std::size_t most_spare = 256;
#endif

}  // namespace

bool SpareBlocks::open() noexcept {
  if (std::exchange(was_opened_, true) || most_spare == 0) return false;
  // Clean up through a pthread key. Registering a thread_local's destructor can end the process
  // when memory is short.
  static const std::optional<pthread_key_t> key = []() -> std::optional<pthread_key_t> {
    pthread_key_t made{};
    return pthread_key_create(&made, close_all) == 0 ? std::optional(made) : std::nullopt;
  }();
  if (!key) return false;
  older_ = static_cast<SpareBlocks*>(pthread_getspecific(*key));
  if (pthread_setspecific(*key, this) != 0) return false;
  room_ = most_spare;
  return true;
}

void SpareBlocks::close_all(void* newest) {
  for (auto* blocks = static_cast<SpareBlocks*>(newest); blocks; blocks = blocks->older_) {
    while (blocks->first_) ::operator delete(std::exchange(blocks->first_, blocks->first_->next));
    blocks->room_ = 0;
  }
}

}  // namespace clutch
