#pragma once

#include "VulkanInstructions.h"

namespace kern::runtime::vulkan {

/// Rewrites what lavapipe would run wrongly or slowly.
void adaptToLavapipe(Spirv &spirv);

} // namespace kern::runtime::vulkan
