include(GNUInstallDirs)
install(TARGETS aws-mcp)
install(FILES docs/aws-mcp.1 TYPE MAN RENAME man1/aws-mcp.1)
install(FILES README.md SECURITY.md TYPE DOC)
install(FILES LICENSE TYPE DOC RENAME copyright)
install(DIRECTORY docs TYPE DOC PATTERN aws-mcp.1 EXCLUDE)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The aws-mcp maintainers")
set(CPACK_PACKAGE_DESCRIPTION
    "Lets an AI assistant run AWS CLI pipelines and bash scripts over the Model\nContext Protocol, confined by Landlock or bubblewrap.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# It is loaded at run time, so dpkg-shlibdeps does not see it.
set(CPACK_DEBIAN_PACKAGE_DEPENDS libssl${libssl_version})
# Most people have the CLI from AWS's own installer, which dpkg does not know of.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "jq, bubblewrap")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "awscli (>= 2)")
include(CPack)
