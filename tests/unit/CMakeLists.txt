pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
file(GLOB tests CONFIGURE_DEPENDS test_*.c)
foreach(source IN LISTS tests)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE core PkgConfig::CMOCKA)
  add_test(NAME ${name} COMMAND ${name})
endforeach()

add_executable(gateway_driver ../drivers/gateway_driver.c)
target_link_libraries(gateway_driver PRIVATE core)

if(NOT APPLE)
  foreach(name settable_clock poll_like_macos)
    add_library(${name} MODULE ../drivers/${name}.c)
    # It is loaded before a sanitizer's runtime, and into programs that have none. Its poll() would
    # clash with the fortified one.
    set_target_properties(${name} PROPERTIES COMPILE_OPTIONS "${warnings}" LINK_OPTIONS "")
    target_compile_options(${name} PRIVATE -U_FORTIFY_SOURCE $<$<BOOL:${AWS_MCP_WERROR}>:-Werror>)
    target_compile_definitions(${name} PRIVATE _GNU_SOURCE)
  endforeach()
endif()
