find_program(KERN_FLATC flatc REQUIRED)
set(schema ${PROJECT_SOURCE_DIR}/include/kern/ABI/Artifact.fbs)
set(folder ${PROJECT_BINARY_DIR}/include/kern/ABI)
add_custom_command(
  OUTPUT ${folder}/Artifact_generated.h
  COMMAND ${KERN_FLATC} --cpp --scoped-enums -o ${folder} ${schema}
  DEPENDS ${schema}
  VERBATIM)

kern_add_layer(ABI)
target_sources(KernABI PRIVATE ${folder}/Artifact_generated.h)
