// Opening, describing and refusing artifacts.
#include "Support.h"

namespace kern::test {
namespace {

Spec example() {
  Spec spec = singleLaunch(2, {{Scalar::F32}, {Scalar::U16, true, 2, 2, {-1, 3}, {}, true, true}});
  spec.sites = {{{"a ", ""}, {Scalar::I32}}};
  return spec;
}

kern_status open(std::string_view bytes) {
  kern_artifact *artifact = nullptr;
  kern_status status = kern_artifact_open(bytes.data(), bytes.size(), &artifact);
  kern_artifact_destroy(artifact);
  return status;
}

TEST(Artifact, DescribesItsEntriesFromUnalignedBytesThatAreThenGone) {
  std::string bytes = "x" + example().build();
  kern_artifact *artifact = nullptr;
  must(kern_artifact_open(bytes.data() + 1, bytes.size() - 1, &artifact));
  std::ranges::fill(bytes, 0);

  EXPECT_STREQ(kern_artifact_kind(artifact), "cpu");
  EXPECT_STREQ(kern_artifact_target(artifact), "x86-64-v2");
  const kern_entry_info &entry = *kern_artifact_entry(artifact, 0);
  EXPECT_STREQ(entry.name, "k");
  EXPECT_EQ(entry.rank, 2U);
  EXPECT_EQ(entry.parameter_count, 2U);
  EXPECT_FALSE(kern_artifact_parameter(artifact, 0, 0)->is_view);
  const kern_parameter_info &array = *kern_artifact_parameter(artifact, 0, 1);
  EXPECT_STREQ(array.name, "p1");
  EXPECT_TRUE(array.is_view && array.written && array.scalar == KERN_U16 && array.rank == 2 && array.element_size == 2);
  EXPECT_EQ(kern_artifact_entry(artifact, 1), nullptr);
  EXPECT_EQ(kern_artifact_parameter(artifact, 0, 2), nullptr);
  EXPECT_EQ(kern_artifact_parameter(artifact, 1, 0), nullptr);

  size_t index = 9;
  EXPECT_TRUE(failsWith(kern_artifact_find(artifact, "q", &index), KERN_ERROR_LAUNCH, "called 'q'; it has 'k'"));
  must(kern_artifact_find(artifact, "k", &index));
  EXPECT_EQ(index, 0U);
  kern_artifact_destroy(artifact);
}

TEST(Artifact, RefusesOtherBytes) {
  EXPECT_TRUE(failsWith(open({}), KERN_ERROR_ARTIFACT, "not a kern artifact"));
  EXPECT_TRUE(failsWith(open("kern.kernel @k"), KERN_ERROR_ARTIFACT, "not a kern artifact"));
}

TEST(Artifact, RefusesEveryTruncationAndEveryChangedByteOfItsBody) {
  Spec spec = example();
  spec.code = "short";
  std::string bytes = spec.build();
  const auto *body = format::GetArtifact(bytes.data())->body();
  size_t begin = reinterpret_cast<const char *>(body->data()) - bytes.data();
  size_t end = begin + body->size();
  for (size_t size = 8; size < end; ++size)
    ASSERT_TRUE(failsWith(open(bytes.substr(0, size)), KERN_ERROR_ARTIFACT, "damaged")) << size;
  for (size_t place = begin; place < end; ++place) {
    std::string changed = bytes;
    changed[place] ^= 0x10;
    ASSERT_TRUE(failsWith(open(changed), KERN_ERROR_ARTIFACT, "checksum")) << place;
  }
}

TEST(Artifact, RefusesAListThatIsNotAligned) {
  Spec spec = example();
  spec.parameters[1].extents = {1, 1};
  std::string bytes = spec.build();
  const auto *sealed = format::GetArtifact(bytes.data())->body();
  std::vector<uint8_t> body(sealed->begin(), sealed->end());
  const auto *parameter = flatbuffers::GetRoot<format::Module>(body.data())->entries()->Get(0)->parameters()->Get(1);
  // Four bytes on, the first extent reads as the length of a list.
  body[reinterpret_cast<const flatbuffers::Table *>(parameter)->GetAddressOf(format::Parameter::VT_EXTENTS) -
       body.data()] += 4;
  EXPECT_TRUE(failsWith(open(sealArtifact(body)), KERN_ERROR_ARTIFACT, "malformed"));
}

TEST(Artifact, NamesBothVersions) {
  flatbuffers::FlatBufferBuilder builder;
  std::vector<uint8_t> body(8);
  format::FinishArtifactBuffer(builder, format::CreateArtifactDirect(builder, 99, 0, &body));
  EXPECT_TRUE(failsWith(open({reinterpret_cast<char *>(builder.GetBufferPointer()), builder.GetSize()}),
                        KERN_ERROR_ARTIFACT, "version 99, but this kern reads versions 1 to"));
}

TEST(Artifact, RefusesWhateverALaunchWouldFollowOutOfBounds) {
  const std::vector<std::pair<std::string, void (*)(Spec &)>> faults = {
      {"uses register 64 of 64", [](Spec &s) { s.steps = {constant(64, 0)}; }},
      {"uses register 65", [](Spec &s) { s.steps = {{Opcode::Copy, 0, 65, 0, 0}}; }},
      {"uses register 66", [](Spec &s) { s.steps = {{Opcode::Equal, 0, 0, 66, 0}}; }},
      {"uses register 67", [](Spec &s) { s.steps = {{Opcode::Select, 0, 0, 0, 67}}; }},
      {"uses register 68", [](Spec &s) { s.steps = {{Opcode::If, 0, 68, 0, 0}}; }},
      {"uses register 69", [](Spec &s) { s.steps = {{Opcode::For, 69, 0, 0, 0}}; }},
      {"uses register 70", [](Spec &s) { s.launches[0].words[0] = 70; }},
      {"uses register 71", [](Spec &s) { s.launches[0].extents[1] = 71; }},
      {"uses register 72", [](Spec &s) { s.steps = {{Opcode::If, 0, 0, 0, 1}, constant(72, 0)}; }},
      {"unknown step", [](Spec &s) { s.steps = {{Opcode{200}, 0, 0, 0, 0}}; }},
      {"runs past its end", [](Spec &s) { s.steps = {{Opcode::If, 0, 0, 1, UINT32_MAX}, constant(0, 0)}; }},
      {"runs past its end",
       [](Spec &s) { s.steps = {{Opcode::For, 0, 0, 1, 0}, {Opcode::For, 0, 0, 1, 0}, constant(0, 0)}; }},
      {"nested too deeply",
       [](Spec &s) {
         for (uint32_t length = 100000; length-- > 0;)
           s.steps.emplace_back(Opcode::If, 0, 0, length, 0);
       }},
      {"launch that does not exist", [](Spec &s) { s.steps = {{Opcode::Launch, 0, 1, 0, 0}}; }},
      {"kernel that does not exist", [](Spec &s) { s.launches[0].kernel = 1; }},
      {"wrong number of extents or words", [](Spec &s) { s.launches[0].words.pop_back(); }},
      {"wrong number of extents or words", [](Spec &s) { s.launches[0].extents.pop_back(); }},
      {"bad number of registers", [](Spec &s) { s.registerCount = 11; }},
      {"bad number of registers", [](Spec &s) { s.registerCount = UINT32_MAX; }},
      {"'k' has a bad rank", [](Spec &s) { s.rank = 4; }},
      {"'callBack' has a bad rank", [](Spec &s) { s.kernels[0].rank = 0; }},
      {"width or group size of 0", [](Spec &s) { s.kernels[0].width = 0; }},
      {"'p0' has a bad type", [](Spec &s) { s.parameters[0].scalar = Scalar::Record; }},
      {"'p1' has a bad type", [](Spec &s) { s.parameters[1].scalar = Scalar{40}; }},
      {"bad element size", [](Spec &s) { s.parameters[1].elementSize = 4; }},
      {"bad alignment", [](Spec &s) { s.parameters[1].alignment = 3; }},
      {"'p1' has a bad rank", [](Spec &s) { s.parameters[1].extents.resize(9); }},
      {"'p1' has a bad rank", [](Spec &s) { s.parameters[1].strides.resize(20); }},
      {"bad extent", [](Spec &s) { s.parameters[1].extents[0] = -2; }},
      {"does not match its values", [](Spec &s) { s.sites[0].pieces.pop_back(); }},
      {"unknown type", [](Spec &s) { s.sites[0].values[0] = Scalar::Record; }},
  };
  ASSERT_EQ(tryLoad(example(), nullptr), KERN_OK);
  for (const auto &[message, damage] : faults) {
    Spec spec = example();
    damage(spec);
    EXPECT_TRUE(failsWith(tryLoad(spec, nullptr), KERN_ERROR_ARTIFACT, message)) << message;
  }
}

TEST(Artifact, NamesBothTargets) {
  std::string host = kern_device_target(findDevice("cpu"));
  Spec spec = example();
  spec.architecture = "x86-64-v9";
  EXPECT_TRUE(
      failsWith(tryLoad(spec, "cpu"), KERN_ERROR_ARTIFACT, "cpu (x86-64-v9), but the device is cpu:0 (" + host));
  spec.kind = "cuda";
  spec.architecture = "sm_90";
  EXPECT_TRUE(failsWith(tryLoad(spec, "cpu"), KERN_ERROR_ARTIFACT, "cuda (sm_90), but the device is cpu:0 (" + host));
}

TEST(Artifact, RefusesCodeThatDoesNotLoad) {
  Spec spec = example();
  spec.kernels[0].symbol = "absent";
  EXPECT_TRUE(failsWith(tryLoad(spec, "cpu"), KERN_ERROR_ARTIFACT, "no kernel 'absent'"));
  spec.code = std::string(200, 'x');
  EXPECT_TRUE(failsWith(tryLoad(spec, "cpu"), KERN_ERROR_ARTIFACT, "cannot be loaded: invalid ELF header"));
}

TEST(Artifact, OneFromALaterReleaseNamesBothVersions) {
  Spec spec = singleLaunch(1);
  spec.version = "0.0.9";
  EXPECT_EQ(tryLoad(spec, "cpu"), KERN_OK);
  spec.version = "100.2.0";
  EXPECT_TRUE(failsWith(tryLoad(spec, "cpu"), KERN_ERROR_ARTIFACT,
                        std::string("made by kern 100.2.0, but this is kern ") + kern_runtime_version()));
}

} // namespace
} // namespace kern::test
