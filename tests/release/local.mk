# These build the library twice more, so `make check` leaves them out.
EXTRA_DIST += tests/release/CMakeLists.txt tests/release/bits.c tests/release/release.test
CLEANFILES += tests/release/release.log tests/release/release.trs

.PHONY: check-release
check-release:
	@$(MAKE) $(AM_MAKEFLAGS) check-TESTS TESTS=tests/release/release.test \
	    check_PROGRAMS= check_LTLIBRARIES=
