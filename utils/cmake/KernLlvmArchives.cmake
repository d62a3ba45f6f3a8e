# Sets KERN_LLVM_ARCHIVES, for the build and for MLIR-based embedders.
#
# LLVM is linked statically: a shared one clashes with the copies that OpenCL and Vulkan drivers bring. The packages'
# CMake targets lead to the shared libLLVM, so the archives are named here, and the linker takes what is used.
file(GLOB KERN_LLVM_ARCHIVES ${LLVM_LIBRARY_DIR}/libMLIR*.a ${LLVM_LIBRARY_DIR}/libLLVM*.a
     ${LLVM_LIBRARY_DIR}/liblldELF.a ${LLVM_LIBRARY_DIR}/liblldCommon.a)
list(FILTER KERN_LLVM_ARCHIVES EXCLUDE REGEX "/lib[^/]*(Test|CAPI|Tblgen|MlirOptMain|TableGen|Exegesis)[^/]*$")
