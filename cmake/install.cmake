# The relocatable package that find_package(jointdiag CONFIG) reads.
include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_DATADIR}/cmake/jointdiag)
write_basic_package_version_file(jointdiagConfigVersion.cmake COMPATIBILITY SameMinorVersion
                                 ARCH_INDEPENDENT)
install(TARGETS jointdiag EXPORT jointdiagTargets)
install(EXPORT jointdiagTargets NAMESPACE jointdiag:: DESTINATION ${package_dir})
install(DIRECTORY cpp/include/ TYPE INCLUDE)
install(FILES cmake/jointdiagConfig.cmake ${PROJECT_BINARY_DIR}/jointdiagConfigVersion.cmake
        DESTINATION ${package_dir})
