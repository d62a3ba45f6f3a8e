// The code that is embedded in the compiler: kern's own library as IR text, and NVIDIA's libdevice.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace kern::library {

/// The IR text of one entry, or nothing if there is none of that name.
///
/// An entry is either a function, named `FILE.FUNCTION` after its source (`trigonometry.sin`, `libclc.asin_f32`), or
/// all the `kern.remap` rules for one op (`rules.kern.sin`). It refers to other entries as symbols of the same names.
/// If the environment variable KERN_LIBRARY_DIR names a folder that holds `NAME.mlir`, that file is read instead.
std::optional<std::string> find(std::string_view name);

/// The bitcode of libdevice, aligned to 4 bytes and never freed. Empty if kern was built without it.
std::string_view libdevice();

} // namespace kern::library
