# Headers, a CMake package, a pkg-config file and a CPack archive. None of them holds an absolute path.
include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_DATADIR}/cmake/actmath)
install(DIRECTORY include/actmath TYPE INCLUDE)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/actmath)
install(TARGETS actmath EXPORT actmath)
install(EXPORT actmath NAMESPACE actmath:: FILE actmathTargets.cmake DESTINATION ${package_dir})
write_basic_package_version_file(actmathConfigVersion.cmake COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(FILES cmake/actmathConfig.cmake ${PROJECT_BINARY_DIR}/actmathConfigVersion.cmake DESTINATION ${package_dir})

file(RELATIVE_PATH include_from_pc ${CMAKE_INSTALL_FULL_DATADIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/actmath.pc.in actmath.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/actmath.pc DESTINATION ${CMAKE_INSTALL_DATADIR}/pkgconfig)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME actmath-${PROJECT_VERSION})
  include(CPack)
endif()
