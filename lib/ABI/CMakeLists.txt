kern_require(program KERN_FLATC flatc flatbuffers-compiler)
kern_require(file KERN_FLATBUFFERS_HEADER flatbuffers/flatbuffers.h libflatbuffers-dev)
kern_require(file KERN_XXHASH_HEADER xxhash.h libxxhash-dev)
set(schema ${PROJECT_SOURCE_DIR}/include/kern/ABI/Artifact.fbs)
set(folder ${PROJECT_BINARY_DIR}/include/kern/ABI)
add_custom_command(
  OUTPUT ${folder}/Artifact_generated.h
  COMMAND ${KERN_FLATC} --cpp --scoped-enums -o ${folder} ${schema}
  DEPENDS ${schema}
  VERBATIM)

kern_add_layer(ABI)
set_source_files_properties(Artifact.cpp PROPERTIES COMPILE_DEFINITIONS KERN_VERSION="${PROJECT_VERSION}")
target_sources(KernABI PRIVATE ${folder}/Artifact_generated.h)
