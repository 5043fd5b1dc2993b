#include "program/variants/start_gate.h"

#include <atomic>

namespace clutch {

std::optional<StartGate> StartGate::find(Context& context, Device& device) {
  std::uint32_t* word = device.fences().gate_word();
  if (!word) return std::nullopt;
  const auto kernel = context.part<BuiltinKernels>().find(device, "clutch_gate");
  return kernel ? std::optional(StartGate(*kernel, *word)) : std::nullopt;
}

void StartGate::close(StreamHandle stream) const {
  kernel_.launch(
      stream, 1, {1, 1},
      {BuiltinKernel::argument(word_), BuiltinKernel::argument(std::atomic_ref(*word_).load())});
}

void StartGate::open() const { ++std::atomic_ref(*word_); }

}  // namespace clutch
