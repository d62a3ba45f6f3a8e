#include "kern/ABI/Artifact.h"

#include <cstring>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace kern {

const char *releaseVersion() { return KERN_VERSION; }

std::string sealArtifact(std::span<const uint8_t> module) {
  flatbuffers::FlatBufferBuilder builder;
  builder.ForceVectorAlignment(module.size(), 1, 8);
  auto body = builder.CreateVector(module.data(), module.size());
  uint64_t checksum = XXH3_64bits(module.data(), module.size());
  format::FinishArtifactBuffer(builder, format::CreateArtifact(builder, kArtifactVersion, checksum, body));
  return {reinterpret_cast<const char *>(builder.GetBufferPointer()), builder.GetSize()};
}

/// FlatBuffers' verifier looks only at the alignment of a list's length.
static bool hasAlignedLists(const format::Module &module) {
  auto isAligned = [](const flatbuffers::Vector<int64_t> *list) {
    return flatbuffers::VectorLength(list) == 0 || reinterpret_cast<uintptr_t>(list->Data()) % sizeof(int64_t) == 0;
  };
  bool all = true;
  for (const format::Entry *entry : *module.entries()) {
    all &= isAligned(entry->group_shape());
    for (const format::Parameter *parameter : *entry->parameters())
      all &= isAligned(parameter->extents()) && isAligned(parameter->strides());
  }
  return all;
}

const format::Module *openArtifact(std::span<const uint8_t> bytes, std::string &error) {
  auto refuse = [&](std::string reason) {
    error = std::move(reason);
    return nullptr;
  };
  if (bytes.size() < 8 || bytes.size() >= FLATBUFFERS_MAX_BUFFER_SIZE ||
      !format::ArtifactBufferHasIdentifier(bytes.data()))
    return refuse("it is not a kern artifact");
  flatbuffers::Verifier envelope(bytes.data(), bytes.size());
  if (!format::VerifyArtifactBuffer(envelope))
    return refuse("the artifact is damaged or cut short");

  const format::Artifact *artifact = format::GetArtifact(bytes.data());
  if (artifact->version() == 0 || artifact->version() > kArtifactVersion)
    return refuse("the artifact has format version " + std::to_string(artifact->version()) +
                  ", but this kern reads versions 1 to " + std::to_string(kArtifactVersion) +
                  "; upgrade kern, or compile it again");
  const auto *body = artifact->body();
  if (XXH3_64bits(body->data(), body->size()) != artifact->checksum())
    return refuse("the artifact is damaged: its checksum does not match");
  // By default it allows a million tables, and each place of a check takes some.
  flatbuffers::Verifier contents(body->data(), body->size(), {.max_tables = body->size()});
  bool isSound = reinterpret_cast<uintptr_t>(body->data()) % 8 == 0 && contents.VerifyBuffer<format::Module>(nullptr);
  const auto *module = isSound ? flatbuffers::GetRoot<format::Module>(body->data()) : nullptr;
  if (!module || !hasAlignedLists(*module))
    return refuse("the artifact is damaged: its contents are malformed");
  if (strverscmp(module->compiler_version()->c_str(), KERN_VERSION) > 0)
    return refuse("the artifact was made by kern " + module->compiler_version()->str() +
                  ", but this is kern " KERN_VERSION "; upgrade kern, or compile it again");
  return module;
}

} // namespace kern
