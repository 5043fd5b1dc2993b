#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "mem/box.h"
#include "mem/host_hazards.h"
#include "mem/transfer.h"
#include "queue/operation.h"
#include "queue/ops/row_copy.h"

namespace clutch {

/// A box in a buffer. Its layout starts at an offset from the buffer's first byte.
struct BufferBox {
  Box in_storage(Extent extent) const { return {layout.shifted(buffer.window().begin), extent}; }
  Access reading(Extent extent, Device& device) const {
    return {buffer, in_storage(extent).span(), &device, true, false};
  }
  /// If the box has gaps between its rows, the access also counts as a read, so that the gaps
  /// survive.
  Access writing(Extent extent, Device& device) const {
    const Box box = in_storage(extent);
    return {buffer, box.span(), &device, box.has_gaps(), true};
  }

  Buffer& buffer;
  Layout layout;
};

/// Sends a small write to the buffer's host copy, if only the host has those bytes and the write
/// can run at once. On the device, each such write would split the buffer's next move in two.
/// Returns whether the access now goes to the host.
bool redirect_to_host(Access& write, const Situation& situation);

/// The operation of every command that copies bytes: reads, writes and copies (rectangular or not),
/// maps that need a copy, and the moves that the scheduler adds.
class Copy : public Operation {
 public:
  /// `device` is the queue's device. A host layout starts at an address, not at an offset.
  static std::unique_ptr<Copy> read(Device& device, BufferBox source, Layout host, Extent extent);
  static std::unique_ptr<Copy> write(Device& device, BufferBox destination, Layout host,
                                     Extent extent);
  static std::unique_ptr<Copy> between(Device& device, BufferBox destination, BufferBox source,
                                       Extent extent);
  /// Makes a move, which fetches bytes that `wanted` reads from another copy of its buffer.
  static std::unique_ptr<Copy> move(Device& device, const Access& wanted, Coherence::Move move);

  Copy(Device& device, ContextMemory& memory, const Transfer& transfer)
      : device_(device),
        memory_(memory),
        transfer_(transfer),
        by_kernel_(RowCopy::if_quicker(memory.context(), transfer)) {}

  /// Makes another operation for the same work. The original must not have been submitted.
  Copy(const Copy& original)
      : Operation(original),
        device_(original.device_),
        memory_(original.memory_),
        transfer_(original.transfer_),
        by_kernel_(original.by_kernel_),
        unsettled_(original.unsettled_) {}

  void locate(const Situation& situation) override;
  Route route(const Situation& situation) override;
  void prepare() override;
  void issue(StreamHandle stream) override;
  void finish() override;
  void run_on_host() override;
  bool repeatable() const override;
  std::unique_ptr<Operation> again() const override { return std::make_unique<Copy>(*this); }
  Description describe() const override;

 private:
  /// Which end of the copy, if any, has its location chosen only when the command starts.
  enum class Unsettled : std::uint8_t { neither, source, destination };

  bool is_onto_itself() const;
  Route route_with_host(const Situation& situation);
  void issue_inline(StreamHandle stream);
  Place bounce_place() const { return packed_on_host(bounce_.address(), transfer_.extent); }
  /// The part of a read that the stream does.
  Transfer download() const {
    return bounce_ ? Transfer{bounce_place(), transfer_.source, transfer_.extent} : transfer_;
  }

  Device& device_;
  ContextMemory& memory_;
  Transfer transfer_;
  std::optional<RowCopy> by_kernel_;
  std::optional<RowCopy> small_read_;
  Unsettled unsettled_ = Unsettled::neither;
  /// Whether the streams can reach the host's end. Empty until the driver has been asked.
  std::optional<bool> is_reached_;
  /// A pinned block that small pageable transfers pass through, so that they stay on the stream.
  Block bounce_;
  bool is_prepared_ = false;
  bool is_inline_ = false;
  std::vector<std::byte> inlined_;
  Stores stores_ = Stores::cached;
  std::optional<HostHazards::Write> pending_write_;
};

}  // namespace clutch
