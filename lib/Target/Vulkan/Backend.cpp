#include "kern/Target/Backend.h"
#include "kern/Transforms/Passes.h"
const kern::Backend kern::kVulkanBackend = {kern::coarsen, nullptr, nullptr};
