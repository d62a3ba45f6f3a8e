// The envelope of an artifact. Artifact.fbs describes the contents.
#pragma once

#include "kern/ABI/Artifact_generated.h"

#include <cstdint>
#include <span>
#include <string>

namespace kern {

/// The format that this version writes, and the newest that it reads.
inline constexpr uint32_t kArtifactVersion = 1;

/// Of kern as a whole, such as "0.1.0".
const char *releaseVersion();

/// Wraps a finished `format::Module` buffer with the version and a checksum.
std::string sealArtifact(std::span<const uint8_t> module);

/// Checks the envelope, the checksum and the structure of `bytes`, which must be aligned to 8 bytes. The result points
/// into `bytes`. It is null if the artifact is damaged or too new, and `error` then says which.
const format::Module *openArtifact(std::span<const uint8_t> bytes, std::string &error);

} // namespace kern
