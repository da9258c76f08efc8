/* For code of the bundled MPI that refuses by ending the job: here it jumps to `vs_job_ended`. */
#ifndef VS_TESTS_FUZZ_ENDING_H
#define VS_TESTS_FUZZ_ENDING_H

#include "transport/boot/boot.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

static jmp_buf vs_job_ended;
struct vs_boot vs_boot;

void vs_complain(const char *format, ...)
{
	char text[1024];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
}

void vs_end_job(int status)
{
	longjmp(vs_job_ended, 1);
}

#endif
