/* Finished logs, given in any order, as one sequence of lines from the oldest on. */
#pragma once

#include "base/source.h"
#include "logs/input/lines.h"

#define LOG_OPTION_ADVICE                                                                         \
	"start the JVM with -Xlog:gc*,safepoint:file=gc.log:time,uptimenanos (JDK 9 and later), " \
	"-Xloggc:gc.log -XX:+PrintGCDetails -XX:+PrintGCApplicationStoppedTime (JDK 8) "          \
	"or -Xverbosegclog:gc.xml (OpenJ9)"

typedef VEC(char *) log_notes;

struct log_files;

/* The sources must last. Returns 0, or a negative errno after saying why. */
int log_files_open(source_list *sources, struct log_files **opened);
/* 1 with lines, perhaps none; 0 at the end; a negative errno after saying why. */
int log_files_read(struct log_files *files, struct log_lines *lines);
/* After the end: what was wrong with single files. */
const log_notes *log_files_notes(const struct log_files *files);
/* After the end: whether one was cut short, or could not be decoded. */
bool log_files_have_unread(const struct log_files *files);
/* After the end: reports that they hold no pause, and why. Returns a negative errno. */
int log_files_fail(const struct log_files *files);
void log_files_close(struct log_files *files);
