#pragma once

#include <vector>

#include "queue/operation.h"

/// The commands that tell a driver where managed memory should be. For any other memory they do no
/// work, and only keep their place in the order.
namespace clutch {

/// Addresses within a buffer that has an allocation.
struct PointerRange {
  Buffer& buffer;
  ByteRange addresses;

  /// The same range, as offsets from the buffer's first byte.
  ByteRange offsets() const { return addresses.shifted(-buffer.fixed_address()); }
};

class Prefetch final : public Operation {
 public:
  Prefetch(Device& device, bool to_host) : device_(device), to_host_(to_host) {}

  void add(const PointerRange& range);

  Route route(const Situation& /*situation*/) override {
    return ranges_.empty() ? Route::none : Route::stream;
  }
  void issue(StreamHandle stream) override;

 private:
  Device& device_;
  const bool to_host_;
  std::vector<ByteRange> ranges_;
};

class Advise final : public Operation {
 public:
  Advise(Device& device, const PointerRange& range, Advice advice);

  Route route(const Situation& /*situation*/) override;
  void issue(StreamHandle stream) override;

 private:
  bool applies() const { return addresses_.size() > 0 && allocation_.migrates_to(device_); }

  Device& device_;
  Allocation& allocation_;
  const ByteRange addresses_;
  const Advice advice_;
};

}  // namespace clutch
