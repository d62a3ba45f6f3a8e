# What utils/wheel gives scikit-build-core in place of the project: it builds nothing, and installs from KERN_TREE.
cmake_minimum_required(VERSION 3.25)
project(KernPrebuilt NONE)
install(SCRIPT ${KERN_TREE}/cmake_install.cmake COMPONENT python)
