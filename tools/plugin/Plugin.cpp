// The entry points of mlir-opt's --load-dialect-plugin and --load-pass-plugin.
#include "kern/ABI/Artifact.h"
#include "kern/Compiler/Pipeline.h"
#include "kern/Target/Linker.h"

#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"

using namespace mlir;

/// No pass makes machine code, so this takes the place of lld.
FailureOr<std::string> kern::linkSharedObject(Location loc, StringRef) {
  return emitError(loc) << "the plugin has no linker; use kern-translate";
}

extern "C" [[gnu::visibility("default")]] DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "Kern", kern::releaseVersion(), [](DialectRegistry *registry) {
            kern::registerAllDialects(*registry);
            kern::registerPasses();
          }};
}

extern "C" [[gnu::visibility("default")]] PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "Kern", kern::releaseVersion(), kern::registerPasses};
}
