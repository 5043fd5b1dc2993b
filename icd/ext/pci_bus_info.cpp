#include <CL/cl_ext.h>

#include "ext/extension.h"

namespace clutch::api {
namespace {

void answer_device(Device& device, cl_device_info name, const InfoReply& reply) {
  if (name != CL_DEVICE_PCI_BUS_INFO_KHR) return;
  const PciAddress pci = device.properties().pci.value_or(PciAddress{});
  reply.value<cl_device_pci_bus_info_khr>({pci.domain, pci.bus, pci.device, pci.function});
}

}  // namespace

const Extension extensions::pci_bus_info{
    .name = "cl_khr_pci_bus_info",
    .available = [](const DeviceProperties& device) { return device.pci.has_value(); },
    .device_queries = answer_device,
};

}  // namespace clutch::api
