bin_PROGRAMS += oshdiff
oshdiff_SOURCES = \
	src/tools/oshdiff/call.h src/tools/oshdiff/main.c \
	src/tools/oshdiff/compare.c src/tools/oshdiff/compare.h \
	src/tools/oshdiff/distance.c src/tools/oshdiff/distance.h \
	src/tools/oshdiff/marks.c src/tools/oshdiff/marks.h \
	src/tools/oshdiff/pairing.c src/tools/oshdiff/pairing.h \
	src/tools/oshdiff/reader.c src/tools/oshdiff/reader.h \
	src/tools/oshdiff/report.c src/tools/oshdiff/report.h \
	src/tools/oshdiff/report_survey.c src/tools/oshdiff/report_survey.h \
	src/tools/oshdiff/report_values.c src/tools/oshdiff/report_values.h \
	src/tools/oshdiff/run.c src/tools/oshdiff/run.h \
	src/tools/oshdiff/sites.c src/tools/oshdiff/sites.h \
	src/tools/oshdiff/source_line.c src/tools/oshdiff/source_line.h \
	src/tools/oshdiff/survey.c src/tools/oshdiff/survey.h \
	src/tools/oshdiff/text.c src/tools/oshdiff/text.h
oshdiff_LDADD = -lm
dist_man_MANS += man/man1/oshdiff.1
