// An artifact's SPIR-V, as one device needs it.
#pragma once

#include "VulkanAdapter.h"

namespace kern::runtime::vulkan {

/// Throws unless the device can take the code, since a driver may crash on what it cannot.
std::vector<uint32_t> prepareSpirv(const Adapter &adapter, const Artifact &artifact);

} // namespace kern::runtime::vulkan
