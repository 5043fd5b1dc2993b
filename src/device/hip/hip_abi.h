#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

/// The part of HIP's binary interface that Clutch uses. It is declared here, so that one build
/// needs no HIP headers and serves HIP 5.7, 6 and 7. tests/standin/hip_abi_test.cpp checks these
/// declarations against AMD's headers. HIP's enumerations are `int` here.
namespace clutch::hip {

/// Our name, HIP's name, and the value, which is the same in every version.
#define CLUTCH_HIP_CONSTANTS(X)                                                     \
  X(no_device, hipErrorNoDevice, 100)                                               \
  X(host_alloc_portable, hipHostMallocPortable, 1)                                  \
  X(host_register_portable, hipHostRegisterPortable, 1)                             \
  X(attach_global, hipMemAttachGlobal, 1)                                           \
  X(host_ordinal, hipCpuDeviceId, -1)                                               \
  X(set_read_mostly, hipMemAdviseSetReadMostly, 1)                                  \
  X(unset_read_mostly, hipMemAdviseUnsetReadMostly, 2)                              \
  X(set_preferred_location, hipMemAdviseSetPreferredLocation, 3)                    \
  X(unset_preferred_location, hipMemAdviseUnsetPreferredLocation, 4)                \
  X(stream_non_blocking, hipStreamNonBlocking, 1)                                   \
  X(stream_per_thread, hipStreamPerThread, 2)                                       \
  X(event_blocking_sync, hipEventBlockingSync, 1)                                   \
  X(event_disable_timing, hipEventDisableTiming, 2)                                 \
  X(launch_buffer_pointer, HIP_LAUNCH_PARAM_BUFFER_POINTER, 1)                      \
  X(launch_buffer_size, HIP_LAUNCH_PARAM_BUFFER_SIZE, 2)                            \
  X(launch_end, HIP_LAUNCH_PARAM_END, 3)                                            \
  X(host_to_device, hipMemcpyHostToDevice, 1)                                       \
  X(device_to_host, hipMemcpyDeviceToHost, 2)                                       \
  X(device_to_device, hipMemcpyDeviceToDevice, 3)                                   \
  X(pointer_range_start, HIP_POINTER_ATTRIBUTE_RANGE_START_ADDR, 11)                \
  X(function_max_threads, HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 0)              \
  X(function_registers, HIP_FUNC_ATTRIBUTE_NUM_REGS, 4)                             \
  X(function_private_size, HIP_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, 3)                  \
  X(device_ecc, hipDeviceAttributeEccEnabled, 0)                                    \
  X(device_clock_khz, hipDeviceAttributeClockRate, 5)                               \
  X(device_concurrent_managed, hipDeviceAttributeConcurrentManagedAccess, 9)        \
  X(device_integrated, hipDeviceAttributeIntegrated, 16)                            \
  X(device_l2_size, hipDeviceAttributeL2CacheSize, 19)                              \
  X(device_max_block_x, hipDeviceAttributeMaxBlockDimX, 26)                         \
  X(device_max_block_y, hipDeviceAttributeMaxBlockDimY, 27)                         \
  X(device_max_block_z, hipDeviceAttributeMaxBlockDimZ, 28)                         \
  X(device_max_grid_x, hipDeviceAttributeMaxGridDimX, 29)                           \
  X(device_max_grid_y, hipDeviceAttributeMaxGridDimY, 30)                           \
  X(device_max_grid_z, hipDeviceAttributeMaxGridDimZ, 31)                           \
  X(device_max_threads_per_block, hipDeviceAttributeMaxThreadsPerBlock, 56)         \
  X(device_max_threads_per_unit, hipDeviceAttributeMaxThreadsPerMultiProcessor, 57) \
  X(device_max_pitch, hipDeviceAttributeMaxPitch, 58)                               \
  X(device_memory_bus_width, hipDeviceAttributeMemoryBusWidth, 59)                  \
  X(device_units, hipDeviceAttributeMultiprocessorCount, 63)                        \
  X(device_pci_bus, hipDeviceAttributePciBusId, 67)                                 \
  X(device_pci_device, hipDeviceAttributePciDeviceId, 68)                           \
  X(device_pci_domain, hipDeviceAttributePciDomainID, 69)                           \
  X(device_shared_memory, hipDeviceAttributeMaxSharedMemoryPerBlock, 74)            \
  X(device_wave_size, hipDeviceAttributeWarpSize, 87)

/// Our name, the exported symbol, and its parameters. Each returns a hipError_t.
#define CLUTCH_HIP_FUNCTIONS(X)                                                               \
  X(init, hipInit, (unsigned))                                                                \
  X(device_get_count, hipGetDeviceCount, (int*))                                              \
  X(device_get, hipDeviceGet, (int*, int))                                                    \
  X(device_get_name, hipDeviceGetName, (char*, int, int))                                     \
  X(device_get_uuid, hipDeviceGetUuid, (Uuid*, int))                                          \
  X(device_total_mem, hipDeviceTotalMem, (std::size_t*, int))                                 \
  X(device_get_attribute, hipDeviceGetAttribute, (int*, int, int))                            \
  X(device_can_access_peer, hipDeviceCanAccessPeer, (int*, int, int))                         \
  X(device_enable_peer_access, hipDeviceEnablePeerAccess, (int, unsigned))                    \
  X(get_device, hipGetDevice, (int*))                                                         \
  X(set_device, hipSetDevice, (int))                                                          \
  X(device_synchronize, hipDeviceSynchronize, ())                                             \
  X(mem_alloc, hipMalloc, (Address*, std::size_t))                                            \
  X(mem_free, hipFree, (Address))                                                             \
  X(mem_get_info, hipMemGetInfo, (std::size_t*, std::size_t*))                                \
  X(mem_host_alloc, hipHostMalloc, (void**, std::size_t, unsigned))                           \
  X(mem_free_host, hipHostFree, (void*))                                                      \
  X(mem_host_register, hipHostRegister, (void*, std::size_t, unsigned))                       \
  X(mem_host_unregister, hipHostUnregister, (void*))                                          \
  X(mem_alloc_managed, hipMallocManaged, (Address*, std::size_t, unsigned))                   \
  X(mem_prefetch, hipMemPrefetchAsync, (const void*, std::size_t, int, Stream))               \
  X(mem_advise, hipMemAdvise, (const void*, std::size_t, int, int))                           \
  X(pointer_get_attributes, hipDrvPointerGetAttributes, (unsigned, int*, void**, Address))    \
  X(stream_create, hipStreamCreateWithFlags, (Stream*, unsigned))                             \
  X(get_priority_range, hipDeviceGetStreamPriorityRange, (int*, int*))                        \
  X(stream_create_at, hipStreamCreateWithPriority, (Stream*, unsigned, int))                  \
  X(stream_destroy, hipStreamDestroy, (Stream))                                               \
  X(stream_get_flags, hipStreamGetFlags, (Stream, unsigned*))                                 \
  X(stream_query, hipStreamQuery, (Stream))                                                   \
  X(stream_synchronize, hipStreamSynchronize, (Stream))                                       \
  X(stream_wait_event, hipStreamWaitEvent, (Stream, Event, unsigned))                         \
  X(memcpy_h_to_d, hipMemcpyHtoDAsync, (Address, void*, std::size_t, Stream))                 \
  X(memcpy_d_to_h, hipMemcpyDtoHAsync, (void*, Address, std::size_t, Stream))                 \
  X(memcpy_d_to_d, hipMemcpyDtoDAsync, (Address, Address, std::size_t, Stream))               \
  X(memcpy_2d, hipMemcpy2DAsync,                                                              \
    (void*, std::size_t, const void*, std::size_t, std::size_t, std::size_t, int, Stream))    \
  X(memcpy_peer, hipMemcpyPeerAsync, (Address, int, const void*, int, std::size_t, Stream))   \
  X(memset_8, hipMemsetD8Async, (Address, unsigned char, std::size_t, Stream))                \
  X(memset_16, hipMemsetD16Async, (Address, unsigned short, std::size_t, Stream))             \
  X(memset_32, hipMemsetD32Async, (Address, int, std::size_t, Stream))                        \
  X(launch_kernel, hipModuleLaunchKernel,                                                     \
    (Function, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Stream,  \
     void**, void**))                                                                         \
  X(graph_create, hipGraphCreate, (Graph*, unsigned))                                         \
  X(graph_destroy, hipGraphDestroy, (Graph))                                                  \
  X(graph_add_kernel_node, hipGraphAddKernelNode,                                             \
    (GraphNode*, Graph, const GraphNode*, std::size_t, const KernelNode*))                    \
  X(graph_instantiate, hipGraphInstantiateWithFlags, (GraphExec*, Graph, unsigned long long)) \
  X(graph_exec_destroy, hipGraphExecDestroy, (GraphExec))                                     \
  X(graph_exec_set_kernel_node, hipGraphExecKernelNodeSetParams,                              \
    (GraphExec, GraphNode, const KernelNode*))                                                \
  X(graph_launch, hipGraphLaunch, (GraphExec, Stream))                                        \
  X(event_create, hipEventCreateWithFlags, (Event*, unsigned))                                \
  X(event_destroy, hipEventDestroy, (Event))                                                  \
  X(event_record, hipEventRecord, (Event, Stream))                                            \
  X(event_query, hipEventQuery, (Event))                                                      \
  X(event_synchronize, hipEventSynchronize, (Event))                                          \
  X(event_elapsed_time, hipEventElapsedTime, (float*, Event, Event))                          \
  X(module_load_data, hipModuleLoadData, (Module*, const void*))                              \
  X(module_unload, hipModuleUnload, (Module))                                                 \
  X(module_get_function, hipModuleGetFunction, (Function*, Module, const char*))              \
  X(func_get_attribute, hipFuncGetAttribute, (int*, int, Function))

struct Abi {
  using Address = void*;
  using Stream = struct NativeStream*;
  using Event = struct NativeEvent*;
  using Module = struct NativeModule*;
  using Function = struct NativeFunction*;
  using Graph = struct NativeGraph*;
  using GraphNode = struct NativeGraphNode*;
  using GraphExec = struct NativeGraphExec*;
  using Uuid = std::array<std::uint8_t, 16>;

  /// hipKernelNodeParams.
  struct KernelNode {
    std::array<std::uint32_t, 3> block;
    void** extra;
    void* function;
    std::array<std::uint32_t, 3> grid;
    void** arguments;
    unsigned shared_size;
  };

#define CLUTCH_DEFINE(name, their_name, value) static constexpr int name = value;
  CLUTCH_HIP_CONSTANTS(CLUTCH_DEFINE)
#undef CLUTCH_DEFINE
};

/// The layout of hipDeviceProp_t, which differs between HIP 5 and later versions. Clutch reads only
/// the gfx name from that structure, because no attribute gives the name.
struct PropertiesLayout {
  /// The name of the function that fills the structure.
  const char* symbol;
  std::size_t size;
  std::size_t gfx_name_offset;
};

constexpr PropertiesLayout properties_of_hip5{"hipGetDeviceProperties", 792, 396};
constexpr PropertiesLayout properties_since_hip6{"hipGetDevicePropertiesR0600", 1472, 1160};

}  // namespace clutch::hip
