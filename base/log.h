/* Assertions and the debug log, for the programs that read traces. */
#ifndef VS_BASE_LOG_H
#define VS_BASE_LOG_H

#include "base/text.h"

/* For what no trace can bring about, however damaged. It is never compiled out. */
#define VS_ASSERT(condition) \
	(__builtin_expect(!(condition), 0) ? vs_assertion_failed(#condition, __FILE__, __LINE__) \
					   : (void)0)
__attribute__((noreturn)) void vs_assertion_failed(const char *condition, const char *file,
						   int line);

/* A line on standard error, if VERBSCOPE_LOG lists the topic or is "all". */
#define VS_LOG(topic, ...) (vs_logs(topic) ? vs_log(topic, __VA_ARGS__) : (void)0)
bool vs_logs(const char *topic);
VS_PRINTF(2) void vs_log(const char *topic, const char *format, ...);

#endif
