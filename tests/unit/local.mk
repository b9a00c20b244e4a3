# Tests of the library's parts, which need no launcher.
UNIT_TESTS = tests/unit/allocator tests/unit/choices tests/unit/isa tests/unit/placements \
	tests/unit/schedules tests/unit/settings
check_PROGRAMS += $(UNIT_TESTS)
TESTS += $(UNIT_TESTS)

tests_unit_allocator_SOURCES = tests/unit/allocator.c tests/unit/random.h
tests_unit_allocator_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_unit_allocator_LDADD = libcore.la $(TEST_LIBS)

tests_unit_choices_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_unit_choices_LDADD = libcore.la $(TEST_LIBS)

tests_unit_isa_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_unit_isa_LDADD = libcore.la $(TEST_LIBS)

tests_unit_placements_SOURCES = tests/unit/leaders.c tests/unit/leaders.h tests/unit/placements.c
tests_unit_placements_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_unit_placements_LDADD = libcore.la $(TEST_LIBS)

tests_unit_schedules_SOURCES = tests/unit/schedules.c tests/unit/simulator.c \
	tests/unit/simulator.h tests/unit/symbols.h
tests_unit_schedules_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_unit_schedules_LDADD = libcore.la $(TEST_LIBS)

tests_unit_settings_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_unit_settings_LDADD = libcore.la $(TEST_LIBS)
