#include <algorithm>
#include <chrono>
#include <cstring>
#include <memory>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include "base/align.h"
#include "base/error.h"
#include "device/cpu/grid.h"
#include "device/cpu/module.h"
#include "standin/core/addresses.h"
#include "standin/core/memory.h"
#include "standin/core/surfaces.h"
#include "standin/filing.h"

namespace clutch::standin {
namespace {

struct Module {
  static constexpr const char* kind = "module";

  int device;
  Executable gpu;
  /// Empty if the program has no CPU build.
  Executable cpu;
  std::shared_ptr<OpaqueModule> code;
  std::map<std::string, void*> functions;
  Progress uses;
  std::uint32_t registers = 0;
};

struct Kernel {
  static constexpr const char* kind = "function";

  int device;
  Module* module;
  const KernelInfo* info;
  std::uint32_t allowed_dynamic_size;
};

Handles<Module>& modules() { return the<Handles<Module>>(); }
Handles<Kernel>& kernels() { return the<Handles<Kernel>>(); }

std::optional<Executable> filed_build(std::string_view image, std::string_view kind) {
  const std::optional<std::string> bytes = read_whole(filed_path(image, kind));
  return bytes ? decode_program_binary(*bytes, Origin::compiler).native : std::nullopt;
}

std::uint32_t private_size() { return setting("STANDIN_PRIVATE_SIZE", 0); }

std::uint32_t largest_group(const Kernel& kernel) {
  // AMD's code is compiled for the largest group.
  if (model.family == TargetFamily::amdgcn) return max_group_size;
  constexpr std::uint32_t register_file = 65536, four_warps = 128;
  return std::min<std::uint32_t>(max_group_size,
                                 align_down(register_file / kernel.module->registers, four_warps));
}

void check_shape(const Launch& launch, const Kernel& kernel) {
  std::uint64_t items = 1;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const std::uint64_t block = launch.block[axis];
    const std::uint64_t grid = launch.grid[axis];
    demand(block >= 1 && block <= model.max_block[axis] && grid >= 1 &&
               grid <= model.max_grid[axis] && grid * block <= model.max_launch_items,
           "{} groups of {} along axis {}", grid, block, axis);
    items *= block;
  }
  demand(items <= largest_group(kernel), "a group of {} work-items", items);
  demand(launch.dynamic_local_size <= kernel.allowed_dynamic_size,
         "{} bytes of dynamic local memory, where the function is allowed {}",
         launch.dynamic_local_size, kernel.allowed_dynamic_size);
  demand(launch.dynamic_local_size >= kernel.info->reserved_local_size,
         "no room for the kernel's own local variables");
}

/// The block as the CPU build takes it, which always has the arguments themselves.
std::vector<std::byte> parameters_of(const LateStream& stream, const Launch& launch,
                                     const KernelInfo& kernel) {
  const auto key = [&](int index) { return reinterpret_cast<std::uintptr_t>(launch.extra[index]); };
  demand(launch.extra && key(0) == 1 && key(2) == 2 && key(4) == launch.end_key,
         "`extra` is not a buffer, its size and the end");
  const auto* bytes = static_cast<const std::byte*>(launch.extra[1]);
  const std::size_t size = *static_cast<const std::size_t*>(launch.extra[3]);
  const std::size_t expected = kernel.hidden_offset() + sizeof(HiddenArguments);
  const bool takes_large = model.family == TargetFamily::nvptx && reported_version() >= 12010;
  demand(
      size == expected && size <= (takes_large ? max_large_parameter_block : max_parameter_block),
      "{} bytes of parameters, not {}", size, expected);
  if (!kernel.arguments_in_memory) return {bytes, bytes + size};

  Address address = 0;
  std::memcpy(&address, bytes, sizeof address);
  const std::byte* arguments = reach_from_device(stream, address).data();
  std::vector<std::byte> block(arguments, arguments + kernel.arguments_size);
  block.insert(block.end(), bytes + kernel.hidden_offset(), bytes + size);
  return block;
}

/// A part of a launch, for the CPU build.
struct Part {
  std::array<std::uint32_t, 3> grid;
  std::array<std::uint32_t, 3> block;
  HiddenArguments hidden;
};

/// The CPU build takes any range, but the GPU's code would have gone wrong.
void check_fast_variant(const Part& launch, const KernelInfo& kernel) {
  const HiddenArguments& hidden = launch.hidden;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const std::uint64_t items = std::uint64_t{launch.grid[axis]} * launch.block[axis];
    const std::uint64_t step = axis < kernel.guarded_axes ? launch.block[axis] : 1;
    demand(hidden.global_offset[axis] == 0 && hidden.group_base[axis] == 0 &&
               align_up(hidden.global_size[axis], step) == items && items <= max_fast_global_size &&
               hidden.enqueued_local_size[axis] == launch.block[axis],
           "the fast variant was given a range that needs the general one");
  }
}

/// The CPU build runs one group at a time, so it gets all the groups that a launch stands for.
void undo_interleaving(Part& whole, const Launch& launch, const KernelInfo& kernel) {
  const auto [copies, axis] = kernel.interleaving;
  if (copies == 1) return;
  const HiddenArguments& hidden = whole.hidden;
  demand(launch.grid[axis] == divide_up(hidden.interleaved_groups, copies) &&
             launch.dynamic_local_size == copies * hidden.local_stride &&
             hidden.local_stride % local_alignment == 0,
         "the launch does not fit code that runs {} groups at once", copies);
  whole.grid[axis] = hidden.interleaved_groups;
}

/// The CPU build has no guard, so the groups that reach beyond the range become smaller ones.
std::vector<Part> without_guarded_items(const Part& whole, const KernelInfo& kernel) {
  std::vector<Part> parts{whole};
  for (std::size_t axis = 0; axis < kernel.guarded_axes; ++axis) {
    const std::uint64_t last_group = whole.hidden.group_base[axis] + whole.grid[axis] - 1;
    const std::uint64_t first_item = last_group * whole.hidden.enqueued_local_size[axis];
    demand(first_item < whole.hidden.global_size[axis], "a whole group lies beyond the range");
    const std::uint64_t inside = whole.hidden.global_size[axis] - first_item;
    if (inside >= whole.block[axis]) continue;
    for (Part part : std::exchange(parts, {})) {
      if (--part.grid[axis] > 0) parts.push_back(part);
      part.grid[axis] = 1;
      part.block[axis] = inside;
      part.hidden.group_base[axis] = last_group;
      parts.push_back(part);
    }
  }
  return parts;
}

/// Turns the device addresses among the parameters into the host's. It returns the first words
/// that each leads to, which is where the stand-ins look for stored pointers.
std::vector<std::span<Address>> translate_pointers(const LateStream& stream,
                                                   const KernelInfo& kernel,
                                                   std::byte* parameters) {
  constexpr std::size_t most_words = 8192;
  std::vector<std::span<Address>> places;
  const auto translate = [&](std::size_t offset) {
    Address address = 0;
    std::memcpy(&address, parameters + offset, sizeof address);
    if (address == 0) return;
    const std::span<std::byte> bytes = reach_from_device(stream, address);
    address = reinterpret_cast<Address>(bytes.data());
    std::memcpy(parameters + offset, &address, sizeof address);
    if (address % sizeof address != 0) return;
    places.emplace_back(reinterpret_cast<Address*>(address),
                        std::min(bytes.size() / sizeof address, most_words));
  };
  for (const ArgumentInfo& argument : kernel.arguments) {
    using enum ArgumentInfo::Kind;
    if (!argument.used) continue;
    if (argument.kind == global_pointer || argument.kind == constant_pointer ||
        argument.kind == image) {
      translate(argument.offset);
    }
  }
  if (kernel.prints) translate(kernel.arguments_size + offsetof(HiddenArguments, printf_buffer));
  return places;
}

const KernelInfo& cpu_twin(const Kernel& kernel) {
  const std::vector<KernelInfo>& twins = kernel.module->cpu.kernels;
  const auto twin = std::ranges::find(twins, kernel.info->name, &KernelInfo::name);
  demand(twin != twins.end(), "{} has no CPU build; a test of GPU assembly is tagged [hardware]",
         kernel.info->name);
  demand(twin->arguments_size == kernel.info->arguments_size &&
             std::ranges::equal(twin->arguments, kernel.info->arguments, {}, &ArgumentInfo::offset,
                                &ArgumentInfo::offset),
         "the CPU and the GPU lay out the parameters of {} differently", kernel.info->name);
  return *twin;
}

}  // namespace

Result load(void** module, std::string_view image, std::string* errors,
            std::uint32_t max_registers) {
  return operate("load", [&] {
    need_some_memory();
    wait_for_whole_device();
    Module loaded{context()};
    if (const std::optional<std::string> message = read_whole(filed_path(image, rejection))) {
      *errors = *message;
      throw Refusal{invalid_ptx};
    }
    std::optional<Executable> gpu = filed_build(image, gpu_build);
    if (!gpu && image.find(surface_kernel) != std::string_view::npos) {
      gpu.emplace().target.family = TargetFamily::nvptx;
      gpu->kernels.emplace_back().symbol = surface_kernel;
    }
    if (!gpu) violate("the compiler's wrapper has not seen this image");
    demand(gpu->target.family == model.family, "the image is for {}", gpu->target.processor);
    loaded.gpu = *gpu;
    loaded.registers = setting("STANDIN_REGISTERS", 32);
    if (max_registers != 0) loaded.registers = std::min(loaded.registers, max_registers);
    if (std::optional<Executable> cpu = filed_build(image, cpu_build)) {
      loaded.code.reset(cpu::load_module(cpu->code), cpu::unload_module);
      loaded.cpu = std::move(*cpu);
    }
    *module = modules().add(std::move(loaded));
  });
}

Result load_library(std::string_view image) {
  return operate("load_library", [&] {
    if (read_whole(filed_path(image, rejection))) throw Refusal{invalid_ptx};
  });
}

Result unload_library() {
  return operate_surely([] { tally(is_holding() ? "stalls" : "unload_library"); });
}

void destroy_modules_of(int device) {
  kernels().remove_all_of(device);
  modules().remove_all_of(device);
}

Result unload(void* module) {
  return operate("unload", [&] {
    wait_for_whole_device();
    const Module& loaded = modules().own(module);
    demand(loaded.uses.known_finished(), "a stream may still be running the module's code");
    for (const auto& [symbol, function] : loaded.functions) kernels().remove(function);
    modules().remove(module);
  });
}

Result find_function(void** function, void* module, const char* symbol) {
  return operate("find_function", [&] {
    Module& loaded = modules().own(module);
    const auto info = std::ranges::find(loaded.gpu.kernels, symbol, &KernelInfo::symbol);
    if (info == loaded.gpu.kernels.end()) throw Refusal{not_found};
    if (!loaded.functions.contains(symbol)) {
      wait_for_whole_device();
      const std::uint32_t taken = std::min(info->static_local_size, model.default_local_memory);
      loaded.functions[symbol] =
          kernels().add({loaded.device, &loaded, &*info, model.default_local_memory - taken});
    }
    *function = loaded.functions[symbol];
  });
}

Result query_function(int* value, int attribute, void* function) {
  return operate("query_function", [&] {
    const Kernel& kernel = kernels().own(function);
    const std::map<int, std::uint32_t> answers{{0, largest_group(kernel)},
                                               {1, kernel.info->static_local_size},
                                               {3, private_size()},
                                               {4, kernel.module->registers}};
    demand(answers.contains(attribute), "the stand-in lacks function attribute {}", attribute);
    *value = static_cast<int>(answers.at(attribute));
  });
}

Result allow_local_memory(void* function, int dynamic_size) {
  return operate("allow_local_memory", [&] {
    Kernel& kernel = kernels().own(function);
    demand(dynamic_size >= 0 &&
               dynamic_size + kernel.info->static_local_size <= model.max_local_memory,
           "{} bytes of dynamic local memory do not fit", dynamic_size);
    kernel.allowed_dynamic_size = dynamic_size;
  });
}

Result launch(void* stream, const Launch& launch) {
  return operate("launch", [&] {
    LateStream& on = LateStream::from(stream);
    const Kernel& kernel = kernels().own(launch.function);
    check_shape(launch, kernel);
    if (kernel.info->symbol == surface_kernel) {
      on.use(kernel.module->uses);
      return launch_surface_kernel(on, launch);
    }
    tally(format("launches at priority {}", on.priority).c_str());
    if (launch.is_early) {
      demand(kernel.module->gpu.code.find("griddepcontrol.wait") != std::string::npos,
             "{} is started early, and does not wait for the kernel before it", kernel.info->name);
      tally("early launches");
    }
    if (kernel.info->name == "clutch_gate") tally("gates");
    tally("dynamic_local_bytes", launch.dynamic_local_size);
    std::vector<std::byte> parameters = parameters_of(on, launch, *kernel.info);
    const KernelInfo& twin_info = cpu_twin(kernel);
    FunctionHandle twin = cpu::find_kernel(kernel.module->code.get(), twin_info.symbol);
    const auto places = translate_pointers(on, twin_info, parameters.data());
    std::byte* hidden = &parameters[kernel.info->arguments_size];
    Part whole{launch.grid, launch.block};
    std::memcpy(&whole.hidden, hidden, sizeof whole.hidden);
    undo_interleaving(whole, launch, *kernel.info);
    if (kernel.module->gpu.variant == Variant::fast) check_fast_variant(whole, *kernel.info);
    on.use(kernel.module->uses);
    std::vector<cpu::Grid> grids;
    for (const Part& part : without_guarded_items(whole, *kernel.info)) {
      std::memcpy(hidden, &part.hidden, sizeof part.hidden);
      grids.emplace_back(
          GridLaunch{twin, part.grid, part.block, launch.dynamic_local_size, parameters});
    }
    std::size_t& stack_limit = gpu(context()).stack_limit;
    stack_limit = std::max<std::size_t>(stack_limit, private_size());
    on.enqueue([grids, places, faults = kernel_faults(), hold = take_hold()] {
      while (hold && *hold) std::this_thread::sleep_for(std::chrono::milliseconds(1));
      require(!faults, CL_OUT_OF_RESOURCES, "the kernel faults");
      const StoredPointers stored(places);
      for (const cpu::Grid& grid : grids) grid.run();
    });
  });
}

}  // namespace clutch::standin
