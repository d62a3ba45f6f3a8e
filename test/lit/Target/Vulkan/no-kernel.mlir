// A module without an entry point is invalid.
// RUN: kern-translate %s --to-spirv -o %t.spv && spirv-val --target-env vulkan1.1 %t.spv
kern.program @idle(%n: si64) {
  kern.return
}
