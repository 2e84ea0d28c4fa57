// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <time.h>

#include "base.h"
#include "output/times.h"

uint64_t date_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

const char *date_text(uint64_t ns, bool zone, char text[TIME_SIZE])
{
	time_t seconds = ns / NS_PER_SECOND;
	struct tm date = { };

	localtime_r(&seconds, &date);
	strftime(text, TIME_SIZE, zone ? "%FT%T%z" : "%FT%T", &date);
	return text;
}

const char *span_text(uint64_t ns, char text[TIME_SIZE])
{
	unsigned long long seconds = (ns + NS_PER_SECOND / 2) / NS_PER_SECOND;
	unsigned long long minutes = (seconds + 30) / 60;

	if (seconds < 60)
		snprintf(text, TIME_SIZE, "%.1fs", (double)ns / NS_PER_SECOND);
	else if (seconds < 3600)
		snprintf(text, TIME_SIZE, "%llum%02llus", seconds / 60, seconds % 60);
	else
		snprintf(text, TIME_SIZE, "%lluh%02llum", minutes / 60, minutes % 60);
	return text;
}
