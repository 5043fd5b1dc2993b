#include "device/cuda/cuda_peers.h"

#include <map>
#include <memory>
#include <mutex>
#include <numeric>
#include <utility>
#include <vector>

#include "base/log.h"

namespace clutch::cuda {
namespace {

using Calls = GpuCalls<Api, PrimaryContext>;

/// The test copy is large, because small copies may bypass the copy engines.
constexpr std::size_t test_words = 1 << 18;
constexpr std::size_t test_size = test_words * sizeof(std::uint32_t);

/// A block of one device's memory, with a stream. The destructor waits for the stream before it
/// frees the block.
class TestBlock {
 public:
  explicit TestBlock(Driver& driver)
      : driver_(driver),
        stream_(driver.create_stream(), [&driver](auto* made) { driver.destroy_stream(made); }),
        address_(driver.allocate(test_size)) {}
  ~TestBlock() {
    try {
      finish();
    } catch (...) {
      report_exception("testing a peer");
    }
    driver_.free(address_);
  }
  TestBlock(const TestBlock&) = delete;
  TestBlock& operator=(const TestBlock&) = delete;

  DeviceAddress address() const { return address_; }
  CUstream stream() const { return reinterpret_cast<CUstream>(stream_.get()); }
  void finish() { driver_.finish(stream_.get()); }

  void write(const std::vector<std::uint32_t>& words) {
    driver_.copy(stream_.get(), CopyDirection::to_device, address_,
                 reinterpret_cast<std::uint64_t>(words.data()), test_size);
    finish();
  }

  std::vector<std::uint32_t> read() {
    std::vector<std::uint32_t> words(test_words);
    driver_.copy(stream_.get(), CopyDirection::to_host,
                 reinterpret_cast<std::uint64_t>(words.data()), address_, test_size);
    finish();
    return words;
  }

 private:
  Driver& driver_;
  const std::shared_ptr<OpaqueStream> stream_;
  const DeviceAddress address_;
};

bool copy_arrives(const Calls& to, const Calls& from) {
  std::vector<std::uint32_t> pattern(test_words);
  TestBlock source(from.driver);
  TestBlock destination(to.driver);
  destination.write(pattern);
  std::iota(pattern.begin(), pattern.end(), 0x9E3779B9U);
  source.write(pattern);
  to.call(to.api.memcpy_peer, destination.address(), to.context.get(), source.address(),
          from.context.get(), test_size, destination.stream());
  return destination.read() == pattern;
}

/// What is known of direct copies between two devices.
enum class Verdict : std::uint8_t { untested, arrive, lose_data };

Verdict test(const Calls& one, const Calls& other) try {
  if (copy_arrives(one, other) && copy_arrives(other, one)) return Verdict::arrive;
  log(LogLevel::error,
      "a direct copy between GPUs {} and {} lost data, as can happen behind an IOMMU; their "
      "copies will go through the host",
      one.driver.ordinal(), other.driver.ordinal());
  return Verdict::lose_data;
} catch (...) {
  report_exception("testing direct copies between two GPUs");
  return Verdict::untested;
}

struct Connection {
  /// False if the test could not be run, as on a full card, and must be tried again.
  bool is_settled = false;
  bool is_safe = false;
};

Connection connect(const Calls& one, const Calls& other) {
  const int forwards = one.attempt(one.api.ctx_enable_peer_access, other.context.get(), 0U);
  const int backwards = other.attempt(other.api.ctx_enable_peer_access, one.context.get(), 0U);
  const bool is_theirs = forwards == CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED ||
                         backwards == CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED;
  if (!is_theirs && forwards != CUDA_SUCCESS && backwards != CUDA_SUCCESS) return {true, true};
  const Verdict verdict = test(one, other);
  if (verdict == Verdict::arrive) return {true, true};
  // Access that the application has enabled stays, as its own kernels may depend on it.
  if (forwards == CUDA_SUCCESS) one.attempt(one.api.ctx_disable_peer_access, other.context.get());
  if (backwards == CUDA_SUCCESS)
    other.attempt(other.api.ctx_disable_peer_access, one.context.get());
  return {verdict != Verdict::untested, !is_theirs};
}

struct Pair {
  /// Held during the test, so only the copies between these two devices wait for the test.
  std::mutex mutex;
  std::pair<std::uint32_t, std::uint32_t> tested_serials{};
  Connection connection;
};

Pair& pair_of(int low, int high) {
  static auto& mutex = *new std::mutex;
  static auto& pairs = *new std::map<std::pair<int, int>, Pair>;
  const std::lock_guard lock(mutex);
  return pairs[{low, high}];
}

}  // namespace

bool connect_peers(const Calls& one, const Calls& other) {
  const bool in_order = one.driver.ordinal() < other.driver.ordinal();
  const Calls& low = in_order ? one : other;
  const Calls& high = in_order ? other : one;
  low.context.get();
  high.context.get();
  const std::pair serials(low.context.serial(), high.context.serial());
  Pair& pair = pair_of(low.driver.ordinal(), high.driver.ordinal());
  const std::lock_guard lock(pair.mutex);
  if (pair.tested_serials != serials || !pair.connection.is_settled) {
    pair.connection = connect(low, high);
    pair.tested_serials = serials;
  }
  return pair.connection.is_safe;
}

}  // namespace clutch::cuda
