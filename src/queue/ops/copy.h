#pragma once

#include <memory>
#include <optional>

#include "mem/box.h"
#include "mem/transfer.h"
#include "program/row_copy.h"
#include "queue/operation.h"

namespace clutch {

/// A box in a buffer. Its layout starts at an offset from the buffer's first byte.
struct BufferBox {
  Box in_storage(Extent extent) const { return {layout.shifted(buffer.window().begin), extent}; }
  Access reading(Extent extent, Device& device) const {
    return {buffer, in_storage(extent).span(), &device, true, false};
  }
  /// It also reads the gaps between the rows, which must survive.
  Access writing(Extent extent, Device& device) const {
    const Box box = in_storage(extent);
    return {buffer, box.span(), &device, box.has_gaps(), true};
  }

  Buffer& buffer;
  Layout layout;
};

/// Every command that copies bytes: reads, writes and copies, of rows or not, the maps of buffers
/// with no host side, and the moves that the scheduler adds.
class Copy final : public Operation {
 public:
  /// `device` is the queue's. Host layouts start at an address.
  static std::unique_ptr<Copy> read(Device& device, BufferBox source, Layout host, Extent extent);
  static std::unique_ptr<Copy> write(Device& device, BufferBox destination, Layout host,
                                     Extent extent);
  static std::unique_ptr<Copy> between(Device& device, BufferBox destination, BufferBox source,
                                       Extent extent);
  /// Brings bytes that `wanted` reads from another copy of its buffer.
  static std::unique_ptr<Copy> move(Device& device, const Access& wanted, Coherence::Move move);

  Copy(Device& device, ContextMemory& memory, const Transfer& transfer)
      : device_(device),
        memory_(memory),
        transfer_(transfer),
        by_kernel_(RowCopy::if_quicker(transfer)) {}

  /// The same copy once more, of one that has not been given to the scheduler.
  std::unique_ptr<Copy> again() const;

  void locate() override;
  Route route(const HostWrites& in_flight) override;
  void issue(StreamHandle stream) override;
  bool repeatable() const override;
  void conclude() override;
  void run_on_host() override;
  Description describe() const override;

 private:
  bool is_onto_itself() const;
  Route route_with_host(const HostWrites& in_flight);
  Place bounce_place() const { return packed_on_host(bounce_.address(), transfer_.extent); }

  Device& device_;
  ContextMemory& memory_;
  Transfer transfer_;
  std::optional<RowCopy> by_kernel_;
  /// A read may take its bytes from whichever copy has them.
  bool any_source_ = false;
  /// Small pageable transfers pass through this, to stay on the stream.
  Block bounce_;
};

}  // namespace clutch
