#pragma once

#include <string_view>

namespace kern::fuzz {

/// Ends the process, as libFuzzer expects of a fault.
void require(bool condition, std::string_view what);

/// A valid module must come back unchanged from its text, its generic text and its bytecode.
void readModule(std::string_view bytes);

void compileModule(std::string_view bytes);

void writeHeader(std::string_view artifact);

} // namespace kern::fuzz
