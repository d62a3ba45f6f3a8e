# Usage: . utils/drivers.sh
#
# Shows the OpenCL loader Debian's PoCL 3.1, which takes OpenCL C, and the Vulkan loader lavapipe 26.2, and hides every
# other driver. `utils/install drivers` installs them. Each of these functions runs a command in other company:
#
#   with_pocl7 COMMAND...       OpenCL is PoCL 7.1, which takes SPIR-V
#   with_oclgrind COMMAND...    OpenCL is Oclgrind, which checks calls, accesses and barriers, and looks for races
#                               unless OCLGRIND_DATA_RACES is 0
#   with_validation COMMAND...  Vulkan runs under the validation layers, with synchronization validation
#
# The last two print what the checker said in any process of COMMAND, and fail if it said anything.
# shellcheck shell=bash

kern_build=$(cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.." && pwd)/build

# The validation layers need a newer C++ library than Debian's.
kern_cxx_library=$kern_build/lavapipe/lib/libstdc++.so.6

export OCL_ICD_VENDORS=/etc/OpenCL/vendors/pocl.icd
export VK_DRIVER_FILES=$kern_build/lavapipe/share/vulkan/icd.d/lvp_icd.x86_64.json
export POCL_CACHE_DIR=$kern_build/driver-caches/pocl3 MESA_SHADER_CACHE_DIR=$kern_build/driver-caches/mesa
mkdir -p "$MESA_SHADER_CACHE_DIR"

with_pocl7() {
  OCL_ICD_VENDORS=$kern_build/pocl/etc/OpenCL/vendors/pocl.icd POCL_CACHE_DIR=$kern_build/driver-caches/pocl7 "$@"
}

# Oclgrind cannot run some of the intrinsics that its own optimizer makes.
with_oclgrind() {
  OCL_ICD_VENDORS=/usr/lib/oclgrind/liboclgrind-rt-icd.so OCLGRIND_BUILD_OPTIONS=-cl-opt-disable OCLGRIND_CHECK_API=1 \
    OCLGRIND_DATA_RACES=${OCLGRIND_DATA_RACES:-1} with_empty_log OCLGRIND_LOG log_wrong_calls "$@"
}

# Oclgrind tells of these on stderr alone.
log_wrong_calls() (
  set -o pipefail
  { "$@" 2>&1 >&7 7>&- | awk '{ print } /^Oclgrind - |^OCLGRIND / { print >ENVIRON["OCLGRIND_LOG"] }' >&2; } 7>&1
)

with_validation() {
  LD_PRELOAD="${LD_PRELOAD:-} $kern_cxx_library" \
    VK_LAYER_PATH=$kern_build/lavapipe/share/vulkan/explicit_layer.d VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation \
    VK_LAYER_VALIDATE_SYNC=1 VK_LAYER_CHECK_SHADERS_CACHING=0 VK_LAYER_REPORT_FLAGS=error,warn \
    VK_LAYER_DEBUG_ACTION=VK_DBG_LAYER_ACTION_LOG_MSG with_empty_log VK_LAYER_LOG_FILENAME "$@"
}

# with_empty_log VARIABLE COMMAND... names a log in VARIABLE, and fails if COMMAND does or writes to the log. The
# log is a pipe, because each process would empty a file.
with_empty_log() (
  folder=$(mktemp -d) && mkfifo "$folder/pipe" || exit
  trap 'rm -rf "$folder"' EXIT
  cat "$folder/pipe" >"$folder/log" &
  exec 8>"$folder/pipe"
  export "$1=$folder/pipe"
  status=0
  "${@:2}" 8>&- || status=$?
  exec 8>&-
  wait $!
  [ -s "$folder/log" ] || exit $status
  echo "The checker said:" >&2
  head -n 200 "$folder/log" >&2
  exit 1
)
