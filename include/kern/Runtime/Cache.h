// The disk cache. runtime.h describes it.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace kern::runtime {

/// Where libkern-compiler is, if it is installed: beside this library.
const std::filesystem::path &compilerPath();

std::optional<std::string> findInCache(std::string_view key);
void storeInCache(std::string_view key, std::string_view value);

/// Puts a shared object in the cache's folder, where profilers and debuggers can read it, and gives its path.
std::filesystem::path keepCodeInCache(std::string_view code);

} // namespace kern::runtime
