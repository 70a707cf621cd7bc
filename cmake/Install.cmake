include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/palettize)
install(TARGETS palettize EXPORT palettizeTargets)
install(DIRECTORY lib/include/palettize TYPE INCLUDE)
install(EXPORT palettizeTargets NAMESPACE palettize:: DESTINATION ${package_dir})
configure_package_config_file(cmake/palettizeConfig.cmake.in palettizeConfig.cmake INSTALL_DESTINATION ${package_dir})
# The SONAME changes with the minor version.
write_basic_package_version_file(palettizeConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/FindOpenCVModules.cmake ${PROJECT_BINARY_DIR}/palettizeConfig.cmake
  ${PROJECT_BINARY_DIR}/palettizeConfigVersion.cmake DESTINATION ${package_dir})
install(FILES LICENSE CHANGELOG.md README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

# A compiler from outside the system, such as conda-forge's, has a C++ runtime that no package can
# supply. That goes beside the format modules, where the run paths find it.
foreach(name libstdc++.so.6 libgcc_s.so.1)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=${name} OUTPUT_VARIABLE path
    OUTPUT_STRIP_TRAILING_WHITESPACE)
  file(REAL_PATH ${path} path)
  if(PROJECT_IS_TOP_LEVEL AND EXISTS ${path} AND NOT path MATCHES "^(/usr)?/lib")
    set(stripped ${PROJECT_BINARY_DIR}/runtime/${name})
    file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/runtime)
    execute_process(COMMAND ${CMAKE_STRIP} -o ${stripped} ${path} COMMAND_ERROR_IS_FATAL ANY)
    install(FILES ${stripped} DESTINATION ${PALETTIZE_MODULE_DIR})
    install(FILES packaging/gcc-runtime.txt TYPE DOC)
  endif()
endforeach()

if(PALETTIZE_BUILD_APP)
  install(TARGETS palettize_app)
  install(FILES packaging/completion.bash RENAME palettize DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
  # The man page is the command's own help, so the two cannot drift apart.
  add_custom_command(OUTPUT palettize.1
    COMMAND ${CMAKE_COMMAND} -DCOMMAND=$<TARGET_FILE:palettize_app> -DVERSION=${PROJECT_VERSION}
      -DOUTPUT=palettize.1 -P ${PROJECT_SOURCE_DIR}/packaging/man_page.cmake
    DEPENDS palettize_app packaging/man_page.cmake packaging/palettize.1.in)
  add_custom_target(palettize_man_page ALL DEPENDS palettize.1)
  install(FILES ${PROJECT_BINARY_DIR}/palettize.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The palettize maintainers")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION graphics)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS libopencv-core-dev)
  include(CPack)
endif()
