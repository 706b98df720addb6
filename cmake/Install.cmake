# cmake --install, and the Debian package that scripts/package makes of the same files.

include(GNUInstallDirs)
set(share ${CMAKE_INSTALL_DATADIR})

install(TARGETS tracefin tracefin-record)
# Those that scripts/build-recorder has made. --host looks for them in this very folder.
foreach(architecture arm64 armhf x86_64)
    install(PROGRAMS ${PROJECT_BINARY_DIR}/tracefin-record-${architecture} DESTINATION libexec/tracefin OPTIONAL)
endforeach()

install(FILES packaging/tracefin.desktop DESTINATION ${share}/applications)
install(FILES packaging/tracefin.xml DESTINATION ${share}/mime/packages)
install(FILES packaging/org.tracefin.Tracefin.metainfo.xml DESTINATION ${share}/metainfo)
install(FILES resources/tracefin.svg DESTINATION ${share}/icons/hicolor/scalable/apps)
# The rules are there to copy; the program has its own.
install(DIRECTORY resources/rules DESTINATION ${share}/tracefin)
install(FILES resources/example.dat DESTINATION ${share}/tracefin)
install(FILES README.md DESTINATION ${share}/doc/tracefin)
# scripts/package writes these.
install(FILES ${PROJECT_BINARY_DIR}/third-party-notices.txt DESTINATION ${share}/doc/tracefin OPTIONAL)
install(DIRECTORY docs DESTINATION ${share}/doc/tracefin)

if(NOT TRACEFIN_SANITIZE)
    find_program(PYTHON python3 REQUIRED)
    set(help ${PROJECT_BINARY_DIR}/help)
    add_custom_command(OUTPUT ${help}/zsh/_tracefin
        COMMAND ${PYTHON} ${PROJECT_SOURCE_DIR}/packaging/from_help.py
            $<TARGET_FILE:tracefin> $<TARGET_FILE:tracefin-record> ${help}
        DEPENDS packaging/from_help.py tracefin tracefin-record
        COMMENT "Writing man pages and completions")
    add_custom_target(help-files ALL DEPENDS ${help}/zsh/_tracefin)
    install(DIRECTORY ${help}/man/ TYPE MAN)
    install(DIRECTORY ${help}/bash-completion DESTINATION ${share})
    # Debian's zsh has a folder of its own for packages. The prefix is known only at install time.
    install(CODE "set(zsh_completion ${help}/zsh/_tracefin)")
    install(CODE [[
        set(folder site-functions)
        if(CMAKE_INSTALL_PREFIX MATCHES "/usr$" AND EXISTS /etc/debian_version)
            set(folder vendor-completions)
        endif()
        file(INSTALL ${zsh_completion} DESTINATION ${CMAKE_INSTALL_PREFIX}/share/zsh/${folder})
    ]])
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME tracefin)
set(CPACK_PACKAGE_CONTACT "The Tracefin maintainers" CACHE STRING "The package's Maintainer field")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "viewer for Linux traces that names the cause of latency spikes")
set(CPACK_PACKAGE_DESCRIPTION "Tracefin opens trace.dat, ftrace and perf text, uftrace recordings, and
Perfetto and Chrome traces. Its recorder runs on this machine, or on an ARM
or x86 board over ssh.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# What is loaded at run time, where dpkg-shlibdeps cannot see it.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "qt6-qpa-plugins, qt6-wayland, qt6-svg-plugins | libqt6svg6 (<< 6.5), fonts-dejavu-core")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "openssh-client, pkexec, shared-mime-info")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "uftrace, linux-perf, libexpected-dev")
include(CPack)
